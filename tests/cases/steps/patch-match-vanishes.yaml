about: A match that is gone by the time of its patch is fine.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - patch:
      resource: configmaps
      selector: app=shop
      merge:
        data: {k: new}
faults:
- verbs: [patch]
  resource: configmaps
  name: b
  answer: 404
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
