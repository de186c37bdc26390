about: A resource that is not served is waited for, and optional does not make it present.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - wait: {resource: widgets.example.org, all: true, until: present, optional: true}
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
  changes: {}
  mentions: [widgets.example.org, expired]
