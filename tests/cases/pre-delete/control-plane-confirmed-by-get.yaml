about: When the wait is refused but the TenantControlPlane is then seen to be gone, its Secret is freed.
source: design
command: [run, kubernetes, pre-delete, --release, demo, -n, tenant-a, --wait-timeout, 1s]
faults:
- verbs: [list, watch]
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
expect:
  exit: 0
  changes:
    TenantControlPlane tenant-a/demo: deleted
    Secret tenant-a/demo-datastore-config:
      metadata: {finalizers: null}
