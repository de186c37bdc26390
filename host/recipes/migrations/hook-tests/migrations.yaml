about: Old data is migrated, once the hook has taken over from a kubectl Job. A refused write loses nothing.
cluster:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {shop.example.org/role: settings}}, data: {colour: blue}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: mail}, data: {token: the-only-copy, host: mx}}
play:
- {do: install, chart: migrations-before}
- do: upgrade
  faults: [{verb: create, resource: secrets, name: mail, answer: forbidden}]
  expect:
    fails: mail
    objects:
    - {kind: ConfigMap, metadata: {name: demo-version}, data: {version: "2"}}
    - {kind: ConfigMap, metadata: {name: mail}, data: {token: the-only-copy}}
- do: upgrade
  expect:
    objects:
    - {kind: ConfigMap, metadata: {name: demo-version}, data: {version: "3"}}
    - {kind: ConfigMap, metadata: {name: web}, data: {theme: blue, colour: null}}
    - {kind: ConfigMap, metadata: {name: mail}, data: {host: mx, token: null}}
    - {kind: Secret, metadata: {name: mail}, stringData: {token: the-only-copy}}
---
about: A rollback works until a later migration has run.
play:
- do: install
- do: upgrade
- do: rollback
- do: rollback
  cluster: [{apiVersion: v1, kind: ConfigMap, metadata: {name: demo-version}, data: {version: "99"}}]
  expect: {fails: migration 98 has run}
---
about: A second sync migrates nothing again.
cluster:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {shop.example.org/role: settings}}, data: {colour: blue}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: mail}, data: {token: the-only-copy, host: mx}}
play:
- do: sync
- do: sync
  cluster:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {shop.example.org/role: settings}}, data: {colour: red}}
  expect:
    objects: [{kind: ConfigMap, metadata: {name: web}, data: {colour: red}}]
