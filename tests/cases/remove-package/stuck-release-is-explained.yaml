about: A release that stays is named with its Ready message and its finalizers.
source: design
command: [run, platform, remove-package, --set, package=cozystack.shop, --wait-timeout, 1s]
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
    finalizers: [finalizers.fluxcd.io]
  spec: {interval: 5m}
  status:
    conditions:
    - {type: Ready, status: 'False', message: 'uninstall failed: hook timed out'}
expect:
  exit: 1
  mentions: [HelmRelease cozy-shop/shop, hook timed out, finalizers.fluxcd.io]
  changes:
    Package cozystack.shop: deleted
    HelmRelease cozy-shop/shop:
      metadata: {deletionTimestamp: set}
