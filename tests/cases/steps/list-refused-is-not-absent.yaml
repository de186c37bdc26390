about: A list that is refused fails the step, even under optional.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - delete: {resource: configmaps, selector: app=shop, optional: true}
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
  writes: none
  mentions: [forbidden]
