about: A name that yields an invalid label key is a warning, and the other namespaces are labelled.
source: design
command: [migrate, platform, --to, '50', -n, cozy-system]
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
  metadata: {name: tenant-a--b}
- apiVersion: v1
  kind: Namespace
  metadata: {name: tenant-c}
expect:
  exit: 0
  mentions: [tenant-a--b]
  changes:
    ConfigMap cozy-system/cozystack-version:
      data: {version: '50'}
    Namespace tenant-c:
      metadata:
        labels: {tenant.cozystack.io/tenant-root: '', tenant.cozystack.io/tenant-c: ''}
