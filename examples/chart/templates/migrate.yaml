apiVersion: windlass.dev/v1
kind: Migrate
metadata:
  name: migrate
  namespace: {{ .Release.Namespace | quote }}
spec:
  guest: {{ .Values.guest | quote }}
  to: {{ .Values.schema }}
  release: {{ .Release.Name | quote }}
  image: {{ .Values.image | default nil | toJson }}
