# hooks/cleanup.yaml
{{- $ours := printf "app.kubernetes.io/instance=%s" .Release.Name }}
phases: [pre-delete]
steps:
- patch:
    resource: deployments.apps
    name: {{ include "shop.fullname" . | toJson }}
    merge: {spec: {replicas: 0}}
    optional: true
- wait: {resource: pods, selector: {{ toJson $ours }}, until: absent}
{{- if .Values.deleteData }}
- delete: {resource: persistentvolumeclaims, selector: {{ toJson $ours }}}
{{- end }}
