about: The record is the numerically highest revision, even a failed one, and the others are not decoded. Lists count as their
  items.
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
  spec: {interval: 5m, targetNamespace: apps, storageNamespace: cozy-store}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.apps-shop.v9
    namespace: cozy-store
    labels: {owner: helm, name: apps-shop, version: '9', status: deployed}
  type: helm.sh/release.v1
  # Not a record.
  data: {release: Y25WaVltbHphQT09}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.apps-shop.v10
    namespace: cozy-store
    labels: {owner: helm, name: apps-shop, version: '10', status: failed}
  type: helm.sh/release.v1
  # Manifest: List of ConfigMap listed (kept), ConfigMap never-made. Hooks: [{"kind": "Job", "name": "wipe", "events":
  # ["pre-delete"]}, {"kind": "Job", "name": "seed", "events": ["post-install"]}]
  data: {release: SDRzSUFBQUFBQUFDQTVXUU1VL0VNQXlGLzRxVitRTGNtcFVOd2NwQ2J6Q05qMGFYMmxIdE8zUlUvZThrcldBNGlZSFJ6Ky96Uzk3c0dFZHlBUnlXb2w0SEtXNEhxNmdGKzNYVHk5ZlZxOGxFYlhXaFNaTndYZXdmNmpnaXB5T3BOYVAzdm1NczZYV3pCTGpzT3o0bGpnR2VrMXJISXhsR05Bd3dMeDBubzFGRHh4NXVHWUNOZWhRK3BvOFhMRTM2aGRzQTBKNFlJTmU3RkRjRm1jWFE2aFd0QVFQbDhVNkgrNGxVemxOUHZraE8vVFhBaWFncy8wK0ZlVXRrcWczNEVTUFZJNjJRUWVTazlmdHZzMnQ4SytKSjNuOWFiT05uS210MWxXUmJyYTVNNUNObE1uS0haUWQvb2tvVWIxRlI4NG5WTU9jS0g1WnZuUWUzZE1RQkFBQT0=}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: listed, namespace: cozy-store}
expect:
  exit: 0
  writes: none
  value:
    package: cozystack.shop
    installed: true
    disablingDeletes: false
    releases:
    - release: cozy-shop/shop
      revision: 10
      deletes: [ConfigMap cozy-store/listed]
      keeps: []
      keptButLost: []
      hooks: [Job wipe]
    crds: []
    namespaces: []
    blockers: []
  changes: {}
