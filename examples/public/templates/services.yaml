{{- range $name, $port := dict "gatekeeper-webhook-service" 443 "vault" 8200 "grafana" 80 }}
---
{apiVersion: v1, kind: Service, metadata: {name: {{ $name }}}, spec: {ports: [{port: {{ $port }}}]}}
{{- end }}
