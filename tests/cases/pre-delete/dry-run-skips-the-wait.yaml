about: A dry run does not wait for a child that was terminating before it began.
source: design
command: [run, kubernetes, pre-delete, --release, demo, -n, tenant-a, --dry-run]
before:
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: demo-cilium
    namespace: tenant-a
    labels: {cozystack.io/target-cluster-name: demo}
    finalizers: [finalizers.fluxcd.io]
    deletionTimestamp: set
  spec: {interval: 5m, suspend: true}
- apiVersion: v1
  kind: Secret
  metadata:
    name: demo-datastore-config
    namespace: tenant-a
    finalizers: [finalizer.kamaji.clastix.io/datastore-secret]
  stringData: {DB_PASSWORD: fake-db-password}
expect:
  exit: 0
  changes: {}
  writes: none
  mentions: [demo-datastore-config]
  within: 20
