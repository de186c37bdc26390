{{- $secret := print .Release.Name "-db" }}
phases: [pre-install, pre-upgrade]
script: scripts/password.star
values:
  secret: {{ toJson $secret }}
allow:
# `patch` marks a Secret that comes from a template, so that neither Helm nor Argo CD prunes it.
- {resource: secrets, name: {{ toJson $secret }}, verbs: [get, create, patch]}
