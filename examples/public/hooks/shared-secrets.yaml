phases: [pre-install, pre-upgrade]
script: scripts/shared-secrets.star
allow:
- {resource: secrets, name: [postgresql, kas, rails, registry], verbs: [get, create, patch]}
