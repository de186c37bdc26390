phases: [pre-install, pre-upgrade]
script: scripts/backends.star
into: {configMap: {{ print .Release.Name "-backends" | toJson }}}
allow:
- {resource: services, selector: shop.example.org/role=backend, verbs: [list]}
