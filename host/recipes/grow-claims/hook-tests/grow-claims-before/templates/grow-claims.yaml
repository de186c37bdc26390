apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-kubectl
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: kubectl
        image: example.org/kubectl
        command: [sh, -c, kubectl delete statefulset demo-db --cascade=orphan]
