about: A deletion that may have happened is not followed by an undo, and the changes that remain are named.
source: design
command: [run, platform, remove-package, --set, package=cozystack.shop, --set, resumeSuspended=true, --set, liftProtection=true,
  --wait-timeout, 1s]
faults:
- verbs: [delete]
  resource: packages
  answer: 500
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
  mentions: ['remains: HelmRelease cozy-shop/shop', 'remains: Package cozystack.shop']
  changes:
    Package cozystack.shop:
      metadata: {labels: null}
    HelmRelease cozy-shop/shop:
      spec: {suspend: false}
