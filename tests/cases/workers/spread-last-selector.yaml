about: Only the last spread constraint has its selector replaced.
source: design
command: [render, kubernetes, workers, --release, kubernetes-demo, -n, tenant-demo]
values:
  _namespace: {etcd: tenant-root}
  nodeGroups:
    web: {minReplicas: 0, maxReplicas: 3, instanceType: '', diskSize: 20Gi}
  _cluster:
    scheduling: {globalAppTopologySpreadConstraints: 'topologySpreadConstraints: [{labelSelector: {matchLabels: {a: first-selector}}},
        {labelSelector: {matchLabels: {a: last-selector}}}]'}
expect:
  exit: 0
  changes: {}
  writes: none
  mentions: [first-selector]
  hides: [last-selector]
