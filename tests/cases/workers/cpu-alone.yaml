about: A group with no type and one resource gets the capacity that is known, and quoted digits become a count of cores.
source: design
command: [render, kubernetes, workers, --release, kubernetes-demo, -n, tenant-demo]
values:
  _namespace: {etcd: tenant-root}
  nodeGroups:
    web:
      minReplicas: 0
      maxReplicas: 3
      instanceType: ''
      diskSize: 20Gi
      resources: {cpu: '4'}
expect:
  exit: 0
  changes: {}
  writes: none
  mentions: ['cores: 4', 3600m]
  hides: [capacity.cluster-autoscaler.kubernetes.io/memory]
