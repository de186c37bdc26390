about: force takes over a field that another manager owns.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - apply:
      files: [a.yaml]
      force: true
files:
  a.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: a}
    data: {k: new}
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a
    namespace: tenant-a
    labels: {app: shop}
  data: {k: old}
expect:
  exit: 0
  changes:
    ConfigMap tenant-a/a:
      data: {k: new}
