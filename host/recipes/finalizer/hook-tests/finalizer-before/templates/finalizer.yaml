apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-kubectl
  annotations: {helm.sh/hook: post-delete, helm.sh/hook-delete-policy: hook-succeeded}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: kubectl
        image: example.org/kubectl
        command: [sh, -c, kubectl patch configmap orders -p "$NO_FINALIZERS"]
