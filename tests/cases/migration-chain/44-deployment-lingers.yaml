about: A Deployment that is still there when the wait ends is a failure. Its finalizer is left alone.
source: design
command: [migrate, platform, --to, '45', -n, cozy-system, --wait-timeout, 1s]
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: cozystack-version
    namespace: cozy-system
    labels: {platform.cozystack.io/no-delete: 'true'}
  data: {version: '44'}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: flux-tenants
    namespace: cozy-fluxcd
    finalizers: [example.org/hold]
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
  exit: 1
  mentions: [cozy-fluxcd/flux-tenants]
  changes:
    Deployment cozy-fluxcd/flux-tenants:
      metadata: {deletionTimestamp: set}
