about: The CRDs are installed, and stay through an upgrade, a rollback and an uninstall.
play:
- do: install
- do: upgrade
- do: rollback
- do: uninstall
  expect:
    objects: [{kind: CustomResourceDefinition, metadata: {name: queues.shop.example.org}}]
---
about: Two syncs keep the CRDs.
play:
- do: sync
- do: sync
  expect:
    objects: [{kind: CustomResourceDefinition, metadata: {name: queues.shop.example.org}}]
---
about: A CRD that moves out of the templates is upgraded, and keeps its objects.
play:
- {do: install, chart: crds-before}
- do: upgrade
  cluster: [{apiVersion: shop.example.org/v1, kind: Queue, metadata: {name: orders}}]
  expect:
    objects:
    - {kind: Queue, metadata: {name: orders}}
    - kind: CustomResourceDefinition
      metadata: {name: queues.shop.example.org}
      spec: {versions: [{schema: {openAPIV3Schema: {description: A queue of orders}}}]}
