about: A wait whose read is refused is not met.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - wait: {resource: configmaps, name: lost, until: absent, optional: true}
faults:
- verbs: [read]
  resource: configmaps
  answer: 403
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a
    namespace: tenant-a
    labels: {app: shop}
  data: {k: old}
expect:
  exit: 1
  changes: {}
  mentions: [forbidden]
