apiVersion: windlass.dev/v1
kind: Hook
metadata:
  name: cleanup
  namespace: {{ .Release.Namespace | quote }}
spec:
  guest: steps
  task: run
  hooks: [pre-delete]
  release: {{ .Release.Name | quote }}
  image: {{ .Values.image | default nil | toJson }}
  values:
    steps:
    - delete:
        resource: persistentvolumeclaims
        all: true
        where: [{field: [metadata, name], numbered: 'data-${release}-'}]
        wait: false
