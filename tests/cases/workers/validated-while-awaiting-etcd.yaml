about: Groups are validated even while nothing would be printed.
source: design
command: [render, kubernetes, workers, --release, kubernetes-demo, -n, tenant-demo]
values:
  nodeGroups:
    web: {minReplicas: 0, maxReplicas: 3, instanceType: '', diskSize: 20Gi, ephemeralStorage: 20Gi}
expect:
  exit: 1
  changes: {}
  writes: none
  mentions: [web, ephemeralStorage]
