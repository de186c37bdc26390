about: A condition from an earlier generation does not count.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - wait:
      resource: helmreleases.helm.toolkit.fluxcd.io
      name: shop
      until: {condition: Ready}
before:
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata: {name: shop, namespace: tenant-a}
  status:
    conditions:
    - {type: Ready, status: 'True', observedGeneration: 0}
expect:
  exit: 1
  changes: {}
  mentions: [Ready]
