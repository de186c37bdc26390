{{- $resource := "queues.shop.example.org" }}
# A rollback may move the storage version back.
phases: [post-upgrade, post-rollback]
script: scripts/storage-version.star
values:
  resource: {{ toJson $resource }}
allow:
- {resource: {{ toJson $resource }}, clusterWide: true, verbs: [list, patch]}
- {resource: customresourcedefinitions.apiextensions.k8s.io, clusterWide: true, name: {{ toJson $resource }}, verbs: [get]}
- resource: customresourcedefinitions.apiextensions.k8s.io
  clusterWide: true
  name: {{ toJson $resource }}
  subresource: status
  verbs: [get, patch]
