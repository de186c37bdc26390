about: A kind that Helm is to delete, and that is not served, blocks whatever the overrides.
source: design
command: [run, platform, remove-package, --set, package=cozystack.shop, --set, resumeSuspended=true, --set, liftProtection=true,
  --set, acceptResourceLoss=true, --set, acceptNamespaceLoss=true, --wait-timeout, 1s]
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
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.shop.v1
    namespace: cozy-shop
    labels: {owner: helm, name: shop, version: '1', status: deployed}
  type: helm.sh/release.v1
  # Manifest: Widget w.
  data: {release: SDRzSUFBQUFBQUFDQXpXTlN3N0NNQXdGcjJKNVRZcTY5VUhvSmh1ck1jV0NPRkVUbFVMVnU5T1BXTTY4a2Q2Q3hsR1FBTXNqWmJ6QXdTVnpmOGcrZlQvdXYwd3lGazIyK1hhanlLWjNLWFhQbkhQZU9PdnRMQWhrNXBoZjBxUnh1RTZ0dDZkYUlPZzBERks5UmFrY3VETEJzcjhSdkZkdnVQNEF1UnVrL0l3QUFBQT0=}
expect:
  exit: 1
  writes: none
  mentions: [unserved-kind, HelmRelease cozy-shop/shop]
  changes: {}
