about: After a conflict, a match is read and tested again, and then patched.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - patch:
      resource: configmaps
      selector: app=shop
      where:
      - field: [data, k]
        in: [old]
      merge:
        data: {k: new}
faults:
- verbs: [patch]
  resource: configmaps
  answer: 409
  times: 2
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
