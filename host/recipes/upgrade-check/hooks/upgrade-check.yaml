phases: [pre-upgrade]
script: scripts/upgrade-check.star
allow:
- {resource: configmaps, selector: shop.example.org/role=queue, verbs: [list]}
