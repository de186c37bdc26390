about: A Secret that cannot be read is residue, and is not patched blindly.
source: design
command: [run, kubernetes, pre-delete, --release, demo, -n, tenant-a, --wait-timeout, 1s]
faults:
- verbs: [read]
  resource: secrets
  answer: 403
before:
- apiVersion: v1
  kind: Secret
  metadata:
    name: demo-datastore-config
    namespace: tenant-a
    finalizers: [finalizer.kamaji.clastix.io/datastore-secret]
  stringData: {DB_PASSWORD: fake-db-password}
- apiVersion: cdi.kubevirt.io/v1beta1
  kind: DataVolume
  metadata:
    name: demo-disk
    namespace: tenant-a
    labels: {cluster.x-k8s.io/cluster-name: demo}
expect:
  exit: 0
  mentions: [demo-datastore-config, unknown]
  changes: {DataVolume tenant-a/demo-disk: deleted}
