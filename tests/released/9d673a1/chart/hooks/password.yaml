phases: [pre-install, pre-upgrade]
script: scripts/password.star
values:
  secret: {{ print .Release.Name "-db" | toJson }}
allow:
- {resource: secrets, name: {{ print .Release.Name "-db" | toJson }}, verbs: [get, create]}
