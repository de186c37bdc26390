about: A refused deletion puts the label and the suspension back.
source: design
command: [run, platform, remove-package, --set, package=cozystack.shop, --set, resumeSuspended=true, --set, liftProtection=true,
  --wait-timeout, 1s]
faults:
- verbs: [delete]
  resource: packages
  answer: 403
before:
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata:
    name: cozystack.shop
    labels: {platform.cozystack.io/no-delete: 'true'}
  spec: {variant: default}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: shop
    namespace: cozy-shop
    labels: {cozystack.io/package: cozystack.shop}
  spec: {interval: 5m, suspend: true}
expect:
  exit: 1
  order: [patch helmreleases, patch packages, delete packages]
  requests: {patch helmreleases: 2, patch packages: 2}
  mentions: [Package cozystack.shop]
  hides: [remains]
  changes: {}
