about: Under optional a missing name is skipped, and a selector may always match nothing.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - patch:
      resource: configmaps
      name: [lost, a]
      where:
      - field: [data, k]
        in: [old]
      merge:
        data: {k: new}
      optional: true
  - patch:
      resource: configmaps
      selector: app=none
      merge:
        data: {k: x}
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
