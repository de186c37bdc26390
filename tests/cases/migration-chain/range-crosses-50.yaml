about: A range that holds migration 50 is refused before the ones below it run.
source: design
command: [migrate, platform, --to, '52', -n, cozy-system]
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: cozystack-version
    namespace: cozy-system
    labels: {platform.cozystack.io/no-delete: 'true'}
  data: {version: '49'}
- apiVersion: v1
  kind: Namespace
  metadata: {name: tenant-a}
expect:
  exit: 2
  writes: none
  mentions: [shell runner]
  changes: {}
