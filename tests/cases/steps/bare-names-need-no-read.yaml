about: A patch by name, and a delete by name that does not wait, read nothing.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - patch:
      resource: configmaps
      name: a
      merge:
        data: {k: new}
  - delete: {resource: configmaps, name: b, wait: false}
faults:
- verbs: [read]
  resource: configmaps
  answer: 403
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a
    namespace: tenant-a
    labels: {app: shop}
  data: {k: old}
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: b
    namespace: tenant-a
    labels: {app: shop}
  data: {k: other}
expect:
  exit: 0
  changes:
    ConfigMap tenant-a/a:
      data: {k: new}
    ConfigMap tenant-a/b: deleted
