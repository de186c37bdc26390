about: A cluster-scoped resource without clusterWide fails the step.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - delete: {resource: packages.cozystack.io, name: p}
before:
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata: {name: p}
expect:
  exit: 1
  changes: {}
  writes: none
  mentions: [clusterWide]
