apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-kubectl
  annotations: {helm.sh/hook: post-upgrade, helm.sh/hook-delete-policy: hook-succeeded}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: kubectl
        image: example.org/kubectl
        command: [sh, -c, kubectl get queues -A -o json | kubectl replace -f -]
