about: An instance type that cannot be read fails the render, and is not reported as missing.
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
faults:
- verbs: [read]
  resource: virtualmachineclusterinstancetypes
  answer: 403
before:
- apiVersion: instancetype.kubevirt.io/v1beta1
  kind: VirtualMachineClusterInstancetype
  metadata: {name: u1.large}
  spec:
    cpu: {guest: 2}
    memory: {guest: 8Gi}
expect:
  exit: 1
  changes: {}
  writes: none
  mentions: [web, instanceType, could not be read]
