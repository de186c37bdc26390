about: A classic queue stops an upgrade, and neither an install nor the rollback after it.
cluster:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: orders, labels: {shop.example.org/role: queue}}, data: {engine: classic}}
play:
- do: install
- {do: upgrade, expect: {fails: "first set `engine: stream` in orders"}}
- do: rollback
- do: upgrade
  cluster:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: orders, labels: {shop.example.org/role: queue}}, data: {engine: stream}}
---
about: A check that cannot ask stops the upgrade. The hook takes over from a kubectl Job.
play:
- {do: install, chart: upgrade-check-before}
- do: upgrade
  faults: [{verb: list, resource: configmaps, answer: forbidden}]
  expect: {fails: configmaps}
---
about: A classic queue stops the second of two syncs.
play:
- do: sync
- do: sync
  cluster:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: orders, labels: {shop.example.org/role: queue}}, data: {engine: classic}}
  expect: {fails: no classic engine}
