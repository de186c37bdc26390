apiVersion: windlass.dev/v1
kind: Helper
metadata:
  name: layout
  namespace: {{ .Release.Namespace | quote }}
spec:
  guest: {{ .Values.guest | quote }}
  task: layout
  release: {{ .Release.Name | quote }}
  values: {{ pick .Values "shards" | toJson }}
