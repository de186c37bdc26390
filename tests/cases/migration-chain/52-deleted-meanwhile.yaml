about: A Deployment that is gone by the time of its deletion is skipped, and not waited for.
source: design
command: [migrate, platform, --to, '53', -n, cozy-system, --wait-timeout, 1s]
faults:
- verbs: [delete]
  resource: deployments
  answer: 404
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
  metadata: {name: linstor-scheduler-admission, namespace: cozy-linstor}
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
  changes:
    ConfigMap cozy-system/cozystack-version:
      data: {version: '53'}
