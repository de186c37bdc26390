guest: shop.wasm
to: {{ .Values.schema }}
allow:
- {resource: configmaps, selector: shop.example.org/tenant, verbs: [list, patch]}
- {resource: configmaps, name: shop-version, verbs: [get, create, patch]}
- {resource: leases.coordination.k8s.io, name: windlass-shop-version, verbs: [get, create, patch]}
