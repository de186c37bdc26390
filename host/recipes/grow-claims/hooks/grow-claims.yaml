{{- $name := print .Release.Name "-db" }}
# A rollback changes the claim template too.
phases: [pre-upgrade, pre-rollback]
script: scripts/grow-claims.star
values:
  statefulSet: {{ toJson $name }}
  # Which claim template has that size, if there are several.
  template: data
  size: {{ toJson .Values.size }}
allow:
- {resource: statefulsets.apps, name: {{ toJson $name }}, verbs: [get, delete, list, watch]}
- {resource: persistentvolumeclaims, verbs: [list, patch], fields: [/spec/resources/requests/storage]}
