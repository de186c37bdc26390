about: A patch that the server rejects is not shown.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - patch:
      resource: configmaps
      name: a
      merge:
        metadata:
          labels: {k: hunter2 hunter2}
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
  hides: [hunter2]
  mentions: [tenant-a/a]
