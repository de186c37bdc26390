apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-proxy
data:
  backends: {{ (lookup "v1" "Service" .Release.Namespace "").items | default list | len | quote }}
