about: A repeated key is refused, where Helm would let the last one win.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values: |
  steps:
  - delete: {resource: configmaps, name: a}
  - delete: {resource: configmaps, name: a, name: b}
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a
    namespace: tenant-a
    labels: {app: shop}
  data: {k: old}
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: b
    namespace: tenant-a
    labels: {app: shop}
  data: {k: other}
expect:
  exit: 2
  changes: {}
  writes: none
  mentions: [step 2, delete.name]
