about: With their overrides, a suspended release is resumed and a protected Package unlabelled, and both go.
source: design
command: [run, platform, remove-package, --set, package=cozystack.shop, --set, resumeSuspended=true, --set, liftProtection=true,
  --wait-timeout, 1s]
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
  exit: 0
  order: [patch helmreleases, patch packages, delete packages, delete helmreleases]
  changes: {Package cozystack.shop: deleted, HelmRelease cozy-shop/shop: deleted}
