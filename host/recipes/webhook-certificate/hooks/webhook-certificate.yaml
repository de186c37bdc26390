{{- $service := .Release.Name }}
{{- $secret := print .Release.Name "-tls" }}
{{- /* The objects that call the Service, by their resource. One that is missing is passed over. */}}
{{- $callers := dict
  "validatingwebhookconfigurations.admissionregistration.k8s.io" (list .Release.Name)
  "mutatingwebhookconfigurations.admissionregistration.k8s.io" (list .Release.Name)
  "apiservices.apiregistration.k8s.io" (list)
  "customresourcedefinitions.apiextensions.k8s.io" (list)
}}
{{- /* The certificate must stand before the server's pods start, and the callers come only with the chart's objects. */}}
{{- range $when := list "pre" "post" }}
---
{{- if eq $when "pre" }}
name: webhook-certificate
phases: [pre-install, pre-upgrade, pre-rollback]
{{- else }}
name: webhook-trust
phases: [post-install, post-upgrade, post-rollback]
schedule: 17 3 * * *
{{- end }}
script: scripts/webhook-certificate.star
values:
  service: {{ toJson $service }}
  secret: {{ toJson $secret }}
  callers: {{ toJson $callers }}
  expectsCallers: {{ eq $when "post" }}
  days: 3650
  renewDaysBefore: 30
allow:
- {resource: secrets, name: {{ toJson $secret }}, verbs: [get, create, patch]}
{{- range $resource, $names := $callers }}
{{- if $names }}
- {resource: {{ $resource }}, clusterWide: true, name: {{ toJson $names }}, verbs: [get, patch]}
{{- end }}
{{- end }}
{{- end }}
