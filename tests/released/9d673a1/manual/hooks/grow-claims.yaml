{{- $name := print .Release.Name "-db" }}
phases: [pre-upgrade]
script: scripts/grow-claims.star
values:
  statefulSet: {{ toJson $name }}
  size: {{ toJson .Values.size }}
allow:
- {resource: statefulsets.apps, name: {{ toJson $name }}, verbs: [get, delete, list, watch]}
- {resource: persistentvolumeclaims, verbs: [list, patch], fields: [/spec/resources/requests/storage]}
