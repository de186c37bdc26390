about: Without the Package, a record whose HelmRelease has gone blocks.
source: design
command: [render, platform, removal-plan, --set, package=cozystack.shop]
before:
- apiVersion: cozystack.io/v1alpha1
  kind: PackageSource
  metadata: {name: cozystack.shop}
  spec:
    variants:
    - name: default
      components:
      - name: shop
        install: {namespace: cozy-shop}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.shop.v1
    namespace: cozy-shop
    labels: {owner: helm, name: shop, version: '1', status: deployed}
  type: helm.sh/release.v1
  # Manifest: empty.
  data: {release: SDRzSUFBQUFBQUFDQTZ0V3lrdk1UVld5VWxBcXpzZ3ZVTkpSQVBPTEN4S1R3WUxKK1ZXVnVqQ1pzdFNpNHN6OFBLQzRJWkNYbTVpWG1aWmFYQUpTcGxRTEFJQ2luOEZJQUFBQQ==}
expect:
  exit: 0
  writes: none
  value:
    package: cozystack.shop
    installed: false
    disablingDeletes: false
    releases: []
    crds: []
    namespaces: []
    blockers:
    - {code: abandoned, object: Secret cozy-shop/sh.helm.release.v1.shop.v1, override: null}
  changes: {}
