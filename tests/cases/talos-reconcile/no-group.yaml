about: Without a group the call is wrong.
source: design
command: [run, kubernetes, talos-reconcile, --release, demo, -n, tenant-a]
expect:
  exit: 2
  changes: {}
  writes: none
  mentions: [group]
