about: A conflict is not taken for a replaced object while the old one is still there.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - delete: {resource: configmaps, selector: app=shop}
faults:
- verbs: [delete]
  resource: configmaps
  answer: 409
  times: 1
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a
    namespace: tenant-a
    labels: {app: shop}
  data: {k: old}
expect:
  exit: 0
  changes: {ConfigMap tenant-a/a: deleted}
