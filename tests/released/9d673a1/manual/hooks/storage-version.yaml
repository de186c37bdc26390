phases: [post-upgrade]
script: scripts/storage-version.star
values: {resource: queues.shop.example.org}
allow:
- {resource: queues.shop.example.org, clusterWide: true, verbs: [list, patch]}
- resource: customresourcedefinitions.apiextensions.k8s.io
  clusterWide: true
  name: queues.shop.example.org
  subresource: status
  verbs: [get, patch]
