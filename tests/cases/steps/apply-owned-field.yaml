about: Without force, a field that another manager owns fails its object; the later objects are still applied.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - apply:
      files: [a.yaml, b.json]
files:
  a.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: a}
    data: {k: new}
  b.json: '{"apiVersion": "cozystack.io/v1alpha1", "kind": "Package", "metadata": {"name": "p"}}'
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a
    namespace: tenant-a
    labels: {app: shop}
  data: {k: old}
expect:
  exit: 1
  changes:
    Package p:
      apiVersion: cozystack.io/v1alpha1
      kind: Package
      metadata: {name: p}
  mentions: [tenant-a/a, conflict]
