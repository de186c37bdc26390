about: Every name must pass where to be present.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - wait:
      resource: configmaps
      name: [a, b]
      where:
      - field: [data, k]
        in: [old]
      until: present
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
  mentions: [tenant-a/b]
