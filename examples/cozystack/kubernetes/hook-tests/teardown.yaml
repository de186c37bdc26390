about: pre-delete ends within its timeout past stuck finalizers, and names the disk that it left.
namespace: tenant-a
cluster: [tenant.dump]
values:
  _namespace: {etcd: tenant-root}
play:
- do: install
- do: uninstall
  cluster:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      name: demo-cilium
      labels: {cozystack.io/target-cluster-name: demo}
      finalizers: [finalizers.fluxcd.io]
  - apiVersion: cdi.kubevirt.io/v1beta1
    kind: DataVolume
    metadata:
      name: demo-disk
      namespace: tenant-a
      labels: {cluster.x-k8s.io/cluster-name: demo}
      finalizers: [example.org/hold]
  # Flux never lets go of the child. The hook's waits must fit its timeout, or the step fails.
  faults: [{verb: watch, resource: helmreleases.helm.toolkit.fluxcd.io, answer: wait-expired}]
  expect:
    warns: "left behind: DataVolume tenant-a/demo-disk"
    absent: [{kind: HelmRelease, name: demo-cilium}, {kind: KamajiControlPlane, name: demo}]
    objects: [{kind: DataVolume, metadata: {name: demo-disk, finalizers: [example.org/hold]}}]
