about: Spread constraints of another shape are refused.
source: design
command: [render, kubernetes, workers, --release, kubernetes-demo, -n, tenant-demo]
values:
  _namespace: {etcd: tenant-root}
  nodeGroups:
    web: {minReplicas: 0, maxReplicas: 3, instanceType: '', diskSize: 20Gi}
  _cluster:
    scheduling: {globalAppTopologySpreadConstraints: 'topologySpreadConstraints: zone'}
expect:
  exit: 1
  changes: {}
  writes: none
  mentions: [globalAppTopologySpreadConstraints]
