about: A cluster-scoped object is deleted by name under clusterWide.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - delete: {resource: packages.cozystack.io, name: p, clusterWide: true}
before:
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata: {name: p}
expect:
  exit: 0
  changes: {Package p: deleted}
