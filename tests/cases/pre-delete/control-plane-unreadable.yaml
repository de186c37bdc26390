about: An unreadable TenantControlPlane is deleted all the same, but its Secret is not freed.
source: design
command: [run, kubernetes, pre-delete, --release, demo, -n, tenant-a, --wait-timeout, 1s]
faults:
- verbs: [read]
  resource: tenantcontrolplanes
  answer: 403
before:
- apiVersion: kamaji.clastix.io/v1alpha1
  kind: TenantControlPlane
  metadata: {name: demo, namespace: tenant-a}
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
  changes: {TenantControlPlane tenant-a/demo: deleted, DataVolume tenant-a/demo-disk: deleted}
