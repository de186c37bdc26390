about: A file with an object that has no name is refused before any step runs.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - delete: {resource: configmaps, name: a}
  - apply:
      files: [a.yaml]
files:
  a.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: a}
    data: {k: new}
    ---
    apiVersion: v1
    kind: ConfigMap
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a
    namespace: tenant-a
    labels: {app: shop}
  data: {k: old}
expect:
  exit: 2
  changes: {}
  writes: none
  mentions: [step 2, a.yaml, metadata.name]
