about: A claim belongs to the matching keeper with the longest name, and one unreadable namespace spoils no other.
source: design
command: [migrate, platform, --to, '49', -n, cozy-system]
faults:
- verbs: [read]
  resource: persistentvolumeclaims
  namespace: tenant-b
  answer: 403
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: cozystack-version
    namespace: cozy-system
    labels: {platform.cozystack.io/no-delete: 'true'}
  data: {version: '48'}
- apiVersion: clickhouse-keeper.altinity.com/v1
  kind: ClickHouseKeeperInstallation
  metadata: {name: logs-keeper, namespace: tenant-a}
- apiVersion: clickhouse-keeper.altinity.com/v1
  kind: ClickHouseKeeperInstallation
  metadata: {name: logs, namespace: tenant-a}
- apiVersion: clickhouse-keeper.altinity.com/v1
  kind: ClickHouseKeeperInstallation
  metadata: {name: logs-keeper-b-keeper, namespace: tenant-a}
- apiVersion: clickhouse-keeper.altinity.com/v1
  kind: ClickHouseKeeperInstallation
  metadata: {name: logs, namespace: tenant-b}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: default-chk-logs-keeper-b-keeper-0, namespace: tenant-a}
  spec:
    accessModes: [ReadWriteOnce]
    resources:
      requests: {storage: 1Gi}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: default-chk-logs-0, namespace: tenant-b}
  spec:
    accessModes: [ReadWriteOnce]
    resources:
      requests: {storage: 1Gi}
expect:
  exit: 0
  mentions: [tenant-b]
  changes:
    ConfigMap cozy-system/cozystack-version:
      data: {version: '49'}
    PersistentVolumeClaim tenant-a/default-chk-logs-keeper-b-keeper-0:
      metadata:
        labels: {app.kubernetes.io/instance: logs-keeper-b}
