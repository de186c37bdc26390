about: A template of a removed group is kept while it is in use. One of another release, without the owner, or named under
  another kind is not.
source: design
command: [render, kubernetes, workers, --release, kubernetes-demo, -n, tenant-demo]
values:
  _namespace: {etcd: tenant-root}
  nodeGroups:
    web:
      minReplicas: 2
      maxReplicas: 6
      instanceType: u1.large
      diskSize: 20Gi
      roles: [ingress-nginx]
before:
- apiVersion: instancetype.kubevirt.io/v1beta1
  kind: VirtualMachineClusterInstancetype
  metadata: {name: u1.large}
  spec:
    cpu: {guest: 2}
    memory: {guest: 8Gi}
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Cluster
  metadata: {name: kubernetes-demo, namespace: tenant-demo}
- apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
  kind: KubevirtMachineTemplate
  metadata:
    name: kubernetes-demo-gone-aaaaaa
    namespace: tenant-demo
    annotations: {meta.helm.sh/release-name: kubernetes-demo}
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: kubernetes-demo}
  spec:
    template:
      spec:
        virtualMachineTemplate:
          spec: {runStrategy: Halted}
- apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
  kind: KubevirtMachineTemplate
  metadata:
    name: kubernetes-demo-gone-bbbbbb
    namespace: tenant-demo
    annotations: {meta.helm.sh/release-name: other}
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: kubernetes-demo}
  spec:
    template:
      spec:
        virtualMachineTemplate:
          spec: {runStrategy: Halted}
- apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
  kind: KubevirtMachineTemplate
  metadata:
    name: kubernetes-demo-gone-cccccc
    namespace: tenant-demo
    annotations: {meta.helm.sh/release-name: kubernetes-demo}
  spec:
    template:
      spec:
        virtualMachineTemplate:
          spec: {runStrategy: Halted}
- apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
  kind: KubevirtMachineTemplate
  metadata:
    name: kubernetes-demo-gone-dddddd
    namespace: tenant-demo
    annotations: {meta.helm.sh/release-name: kubernetes-demo}
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: kubernetes-demo}
  spec:
    template:
      spec:
        virtualMachineTemplate:
          spec: {runStrategy: Halted}
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineSet
  metadata: {name: kubernetes-demo-a, namespace: tenant-demo}
  spec:
    template:
      spec:
        infrastructureRef: {kind: KubevirtMachineTemplate, name: kubernetes-demo-gone-aaaaaa}
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineSet
  metadata: {name: kubernetes-demo-b, namespace: tenant-demo}
  spec:
    template:
      spec:
        infrastructureRef: {kind: KubevirtMachineTemplate, name: kubernetes-demo-gone-bbbbbb}
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineSet
  metadata: {name: kubernetes-demo-c, namespace: tenant-demo}
  spec:
    template:
      spec:
        infrastructureRef: {kind: KubevirtMachineTemplate, name: kubernetes-demo-gone-cccccc}
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineSet
  metadata: {name: kubernetes-demo-d, namespace: tenant-demo}
  spec:
    template:
      spec:
        infrastructureRef: {kind: OtherTemplate, name: kubernetes-demo-gone-dddddd}
expect:
  exit: 0
  changes: {}
  writes: none
  mentions: [gone-aaaaaa]
  hides: [gone-bbbbbb, gone-cccccc, gone-dddddd]
