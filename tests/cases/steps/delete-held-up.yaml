about: A named object that a finalizer holds is named when the wait expires; under warn the run goes on.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - delete: {resource: configmaps, name: held}
    onFailure: warn
  - delete: {resource: configmaps, name: a}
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
    name: held
    namespace: tenant-a
    finalizers: [example.org/hold]
expect:
  exit: 0
  changes:
    ConfigMap tenant-a/a: deleted
    ConfigMap tenant-a/held:
      metadata: {deletionTimestamp: set}
  mentions: [held, expired]
