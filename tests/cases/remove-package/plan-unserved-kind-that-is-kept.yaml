about: A kept document need not be served, and its object is found at the version that is.
source: design
command: [render, platform, removal-plan, --set, package=cozystack.shop]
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
  # Manifest: Widget w (kept), Deployment old (kept).
  data: {release: SDRzSUFBQUFBQUFDQTVXTnV3N0NNQXhGZjhYS1RFQ3NtZmtHV0xLWTF0Q29pVzAxNFZFUS8wNWFCQXNzYlBlbGUrNkdNWkZ4WUhJbmFoWXcrNnpZekdFanQ5Ryttek1OT1FqWGZGMWRRZzRIeW1XYVdXczlvNGJ0YStHQXJwZzAwbEtHNCtxODl0d0hiaDNzUW51azRqbFJ3UllMT3M4QUU4L0JaWkxJTEFWTGZjZ083aDNGdE16ZGFxQXNwNkVocXhKRE16cm9pZlRoK1F1S3FyblM5dlg5Zzl5UVJoa1Q4VytzeFBaL3NIazhBYjlFYUs0MkFRQUE=}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: old, namespace: cozy-shop}
  spec:
    selector:
      matchLabels: {app: x}
    template:
      metadata:
        labels: {app: x}
      spec:
        containers:
        - {name: x, image: x}
expect:
  exit: 0
  writes: none
  value:
    package: cozystack.shop
    installed: true
    disablingDeletes: false
    releases:
    - release: cozy-shop/shop
      revision: 1
      deletes: []
      keeps: [Deployment cozy-shop/old]
      keptButLost: []
      hooks: []
    crds: []
    namespaces: []
    blockers: []
  changes: {}
