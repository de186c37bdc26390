apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-curl
  annotations: {helm.sh/hook: test}
spec:
  restartPolicy: Never
  containers: [{name: curl, image: example.org/curl, args: [http://demo/]}]
