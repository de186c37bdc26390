about: A resource that is not served is absent only under optional.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - wait: {resource: widgets.example.org, all: true, until: absent, optional: true}
  - delete: {resource: configmaps, name: a}
  - wait: {resource: gadgets.example.org, all: true, until: absent}
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a
    namespace: tenant-a
    labels: {app: shop}
  data: {k: old}
expect:
  exit: 1
  changes: {ConfigMap tenant-a/a: deleted}
  mentions: [does not serve gadgets.example.org]
