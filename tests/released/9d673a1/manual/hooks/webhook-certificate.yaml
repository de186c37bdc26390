phases: [post-install, post-upgrade]
script: scripts/webhook-certificate.star
allow:
- {resource: secrets, name: {{ print .Release.Name "-tls" | toJson }}, verbs: [get, create]}
- resource: validatingwebhookconfigurations.admissionregistration.k8s.io
  clusterWide: true
  name: {{ toJson .Release.Name }}
  verbs: [get, patch]
