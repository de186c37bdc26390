# hooks/password.yaml
phases: [pre-install, pre-upgrade]
script: scripts/password.star
values: {secret: db}
allow:
- {resource: secrets, name: db, verbs: [get, create]}
- {resource: configmaps, selector: role=settings, verbs: [list, patch]}
