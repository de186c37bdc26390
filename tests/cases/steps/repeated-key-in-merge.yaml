about: Inside merge, the last of a repeated key counts.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values: |
  steps:
  - patch: {resource: configmaps, name: a, merge: {data: {k: first, k: new}}}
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
