about: An upgrade grows the StatefulSet's claims and no others, and a rollback leaves them so.
values: {size: 1Gi}
cluster: [grow-claims.dump]
play:
- do: install
- do: upgrade
  values: {size: 2Gi}
  expect:
    absent: [{kind: StatefulSet, name: demo-db}]
    objects:
    - {kind: PersistentVolumeClaim, metadata: {name: data-demo-db-0}, spec: {resources: {requests: {storage: 2Gi}}}}
    - {kind: PersistentVolumeClaim, metadata: {name: data-demo-db-backup-0}, spec: {resources: {requests: {storage: 1Gi}}}}
- do: rollback
  expect:
    objects: [{kind: PersistentVolumeClaim, metadata: {name: data-demo-db-0}, spec: {resources: {requests: {storage: 2Gi}}}}]
---
about: The StatefulSet stays if a claim cannot grow. The hook takes over from a kubectl Job.
values: {size: 2Gi}
cluster: [grow-claims.dump]
play:
- {do: install, chart: grow-claims-before}
- do: upgrade
  faults: [{verb: patch, resource: persistentvolumeclaims, answer: forbidden}]
  expect:
    fails: data-demo-db-0
    objects: [{kind: StatefulSet, metadata: {name: demo-db}}]
---
about: Only the sync that changes the size touches the StatefulSet.
values: {size: 1Gi}
cluster: [grow-claims.dump]
play:
- do: sync
  expect:
    objects: [{kind: StatefulSet, metadata: {name: demo-db}}]
- do: sync
  values: {size: 2Gi}
  expect:
    objects: [{kind: PersistentVolumeClaim, metadata: {name: data-demo-db-0}, spec: {resources: {requests: {storage: 2Gi}}}}]
