about: A clean run of migration 47 pins md0, and stamps.
namespace: cozy-system
cluster: [at-47.dump]
values: {migrations: {enabled: true, targetVersion: 56}}
play:
- do: install
  expect:
    objects:
    - {kind: ConfigMap, metadata: {name: cozystack-version}, data: {version: "56"}}
    - {kind: Kubernetes, metadata: {name: shop, namespace: tenant-a}, spec: {nodeGroups: {md0: {instanceType: u1.medium}}}}
---
about: A refused read stops migration 47 before the stamp.
namespace: cozy-system
cluster: [at-47.dump]
values: {migrations: {enabled: true, targetVersion: 56}}
play:
- do: install
  faults: [{verb: list, resource: kuberneteses.apps.cozystack.io, answer: forbidden}]
  expect:
    fails: forbidden
    objects:
    - {kind: ConfigMap, metadata: {name: cozystack-version}, data: {version: "47"}}
    - {kind: Kubernetes, metadata: {name: shop, namespace: tenant-a}, spec: {nodeGroups: {md0: null}}}
---
about: A refused patch stops migration 47 before the stamp.
namespace: cozy-system
cluster: [at-47.dump]
values: {migrations: {enabled: true, targetVersion: 56}}
play:
- do: install
  faults: [{verb: patch, resource: kuberneteses.apps.cozystack.io, answer: forbidden}]
  expect:
    fails: forbidden
    objects:
    - {kind: ConfigMap, metadata: {name: cozystack-version}, data: {version: "47"}}
    - {kind: Kubernetes, metadata: {name: shop, namespace: tenant-a}, spec: {nodeGroups: {md0: null}}}
