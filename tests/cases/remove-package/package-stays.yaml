about: '"Not found" counts as deleted, but a Package that exists at the end is a failure.'
source: design
command: [run, platform, remove-package, --set, package=cozystack.shop, --wait-timeout, 1s]
faults:
- verbs: [delete]
  resource: packages
  answer: 404
before:
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata: {name: cozystack.shop}
  spec: {variant: default}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: shop
    namespace: cozy-shop
    labels: {cozystack.io/package: cozystack.shop}
  spec: {interval: 5m}
expect:
  exit: 1
  mentions: [Package cozystack.shop stayed]
  changes: {HelmRelease cozy-shop/shop: deleted}
