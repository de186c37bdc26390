about: Only an uninstall takes the finalizer off, and it leaves the others.
cluster:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: orders, finalizers: [shop.example.org/cleanup, example.org/backup]}}
play:
- do: install
- do: upgrade
- do: rollback
  expect:
    objects: [{kind: ConfigMap, metadata: {name: orders, finalizers: [shop.example.org/cleanup, example.org/backup]}}]
- do: uninstall
  expect:
    objects: [{kind: ConfigMap, metadata: {name: orders, finalizers: [example.org/backup]}}]
---
about: Two syncs leave the finalizer. The hook takes over from a kubectl Job.
cluster:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: orders, finalizers: [shop.example.org/cleanup, example.org/backup]}}
play:
- {do: sync, chart: finalizer-before}
- do: sync
- do: sync
  expect:
    objects: [{kind: ConfigMap, metadata: {name: orders, finalizers: [shop.example.org/cleanup, example.org/backup]}}]
