about: A label selector and a field selector must both match, in every namespace under clusterWide.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - delete: {resource: configmaps, selector: 'app in (shop, blog)', fieldSelector: metadata.name!=b, clusterWide: true}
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
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: c, namespace: tenant-a}
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a
    namespace: tenant-b
    labels: {app: shop}
expect:
  exit: 0
  changes: {ConfigMap tenant-a/a: deleted, ConfigMap tenant-b/a: deleted}
