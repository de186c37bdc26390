about: A namespaced resource cannot be named under clusterWide.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - delete: {resource: configmaps, name: a, clusterWide: true}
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
  mentions: [clusterWide]
