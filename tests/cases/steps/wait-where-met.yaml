about: One match that passes where is present, and a name that fails it is absent.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - wait:
      resource: configmaps
      selector: app=shop
      where:
      - field: [data, k]
        in: [old]
      until: present
  - wait:
      resource: configmaps
      name: b
      where:
      - field: [data, k]
        in: [old]
      until: absent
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
  changes: {}
  writes: none
