about: A condition from the current generation counts.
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
    - {type: Ready, status: 'True', observedGeneration: 1}
expect:
  exit: 0
  changes: {}
