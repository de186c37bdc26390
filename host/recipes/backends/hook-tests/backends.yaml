about: The result stands through an upgrade from the template and a rollback, and goes with the release.
cluster:
- {apiVersion: v1, kind: Service, metadata: {name: orders, labels: {shop.example.org/role: backend}}, spec: {ports: [{port: 8080}]}}
play:
- {do: install, chart: backends-before}
- do: upgrade
- do: upgrade
- do: rollback
  expect:
    objects:
    - kind: ConfigMap
      metadata: {name: demo-backends}
      data: {values.yaml: {objects: [{data: {proxy.yaml: {backends: ["orders.default.svc:8080"]}}}]}}
- do: uninstall
  expect:
    absent: [{kind: ConfigMap, name: demo-backends}]
---
about: The result stands through two syncs.
play:
- do: sync
- do: sync
  expect:
    objects: [{kind: ConfigMap, metadata: {name: demo-backends}}]
