{{- $ledger := print .Release.Name "-version" }}
ledger: {name: {{ toJson $ledger }}}
migrations:
- number: 1
  script: migrations/1-rename-colour.star
  allow:
  - {resource: configmaps, selector: shop.example.org/role=settings, verbs: [list, patch]}
- number: 2
  script: migrations/2-move-token.star
  allow:
  - {resource: configmaps, name: mail, verbs: [get, patch]}
  - {resource: secrets, name: mail, verbs: [get, create, patch]}
---
{{- $last := 0 }}
{{- range $path, $_ := .Files.Glob "migrations/*.star" }}
{{- $last = max $last (base $path | regexFind "^[0-9]+" | atoi) }}
{{- end }}
# A rollback runs the hooks of the revision that it returns to, so this knows that revision's last migration.
name: migrations-rollback
phases: [pre-rollback]
script: scripts/migrations-rollback.star
values: {ledger: {{ toJson $ledger }}, last: {{ toJson $last }}}
allow:
- {resource: configmaps, name: {{ toJson $ledger }}, verbs: [get]}
