about: A package that the platform does not render needs no entry in its values.
source: design
command: [run, platform, remove-package, --set, package=cozystack.shop, --wait-timeout, 1s]
before:
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata: {name: cozystack.cozystack-platform}
  spec:
    components:
      platform:
        values:
          bundles: {}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.cozystack-platform.v1
    namespace: cozy-system
    labels: {owner: helm, name: cozystack-platform, version: '1', status: deployed}
  type: helm.sh/release.v1
  # Manifest: Package cozystack.networking.
  data: {release: SDRzSUFBQUFBQUFDQTAyTndRN0NJQkJFZjRWd0ZrMnZmSVVuVDF3bWRGdEp5MEpnVTZOTi8xMWFrOGJqem5zenUycEdKRzJWOXVuenJnSS9tVHhEaGxTaXZxaUQxZ3gvS3FZMml3NjJVS2toY1NOZHV5STRERlJsRjQweGpwSEQ0MmRZZFk1ZlE3b3RIZWI4Uk9kNEN0eGJkVzg1Um5JY1NkQkRZTlc2Ly8ydk1ja3JsZWFQbTJPOWZRRmUvOVR4dHdBQUFBPT0=}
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
  exit: 0
  mentions: [HelmRelease cozy-shop/shop]
  changes: {Package cozystack.shop: deleted, HelmRelease cozy-shop/shop: deleted}
