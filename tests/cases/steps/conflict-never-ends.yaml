about: An object that conflicts every time fails the step.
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
  exit: 1
  changes: {}
  mentions: [tenant-a/a, conflict]
