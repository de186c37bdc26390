about: A null group is an invalid value, not a wrong call.
source: design
command: [render, kubernetes, workers, --release, kubernetes-demo, -n, tenant-demo]
values:
  _namespace: {etcd: tenant-root}
  nodeGroups: {web: null}
expect:
  exit: 1
  changes: {}
  writes: none
  mentions: [web]
