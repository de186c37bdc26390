{{- $authority := genCA "old" 3650 }}
{{- $server := genSignedCert "old" nil (list "old-name.default.svc") 3650 $authority }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-tls
type: kubernetes.io/tls
data:
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $server.Cert }}
  tls.key: {{ b64enc $server.Key }}
