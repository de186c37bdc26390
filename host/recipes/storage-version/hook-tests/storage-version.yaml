about: An upgrade leaves only the new stored version, and a rollback only the old one.
cluster: [storage-version-old.dump]
play:
- do: install
- do: upgrade
  cluster: [storage-version-new.dump]
  expect:
    objects: [{kind: CustomResourceDefinition, metadata: {name: queues.shop.example.org}, status: {storedVersions: [v1]}}]
- do: rollback
  cluster: [storage-version-old.dump]
  expect:
    objects: [{kind: CustomResourceDefinition, metadata: {name: queues.shop.example.org}, status: {storedVersions: [v1alpha1]}}]
---
about: An object that cannot be stored again keeps the old version on the list. The hook takes over from a kubectl Job.
cluster: [storage-version-old.dump]
play:
- {do: install, chart: storage-version-before}
- do: upgrade
  cluster: [storage-version-new.dump]
  faults: [{verb: patch, resource: queues.shop.example.org, answer: forbidden}]
  expect:
    fails: orders
    objects: [{kind: CustomResourceDefinition, metadata: {name: queues.shop.example.org}, status: {storedVersions: [v1alpha1, v1]}}]
- do: upgrade
  expect:
    objects: [{kind: CustomResourceDefinition, metadata: {name: queues.shop.example.org}, status: {storedVersions: [v1]}}]
---
about: The second of two syncs moves the objects.
cluster: [storage-version-old.dump]
play:
- do: sync
- do: sync
  cluster: [storage-version-new.dump]
  expect:
    objects: [{kind: CustomResourceDefinition, metadata: {name: queues.shop.example.org}, status: {storedVersions: [v1]}}]
