about: A wait that is refused forces nothing. The child is residue, and the teardown goes on.
source: design
command: [run, kubernetes, pre-delete, --release, demo, -n, tenant-a, --wait-timeout, 1s]
faults:
- verbs: [watch]
  resource: helmreleases
  answer: 403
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
- apiVersion: cdi.kubevirt.io/v1beta1
  kind: DataVolume
  metadata:
    name: demo-disk
    namespace: tenant-a
    labels: {cluster.x-k8s.io/cluster-name: demo}
expect:
  exit: 0
  mentions: [demo-cilium]
  changes: {DataVolume tenant-a/demo-disk: deleted}
