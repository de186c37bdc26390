about: A missing named object fails a patch, after the other names have been tried.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - patch:
      resource: configmaps
      name: [lost, a]
      merge:
        data: {k: new}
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
  changes:
    ConfigMap tenant-a/a:
      data: {k: new}
  mentions: [tenant-a/lost]
