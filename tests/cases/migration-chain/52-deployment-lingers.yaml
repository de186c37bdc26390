about: A Deployment that is still there when the wait ends is a failure. Its finalizer is left alone.
source: design
command: [migrate, platform, --to, '53', -n, cozy-system, --wait-timeout, 1s]
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: cozystack-version
    namespace: cozy-system
    labels: {platform.cozystack.io/no-delete: 'true'}
  data: {version: '52'}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: linstor-scheduler-admission
    namespace: cozy-linstor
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
  mentions: [cozy-linstor/linstor-scheduler-admission]
  changes:
    Deployment cozy-linstor/linstor-scheduler-admission:
      metadata: {deletionTimestamp: set}
