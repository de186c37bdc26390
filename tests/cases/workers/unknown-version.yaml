about: A Kubernetes version that has no patch release is refused.
source: design
command: [render, kubernetes, workers, --release, kubernetes-demo, -n, tenant-demo]
values:
  _namespace: {etcd: tenant-root}
  nodeGroups:
    web: {minReplicas: 0, maxReplicas: 3, instanceType: '', diskSize: 20Gi}
  version: v1.30
expect:
  exit: 1
  changes: {}
  writes: none
  mentions: [version, v1.30]
