about: A Secret is patched without its data being shown. $${ is a literal.
source: design
command: [run, steps, run, --release, shop, -n, tenant-a, --wait-timeout, 1s]
values:
  steps:
  - patch:
      resource: secrets
      name: a
      merge:
        stringData: {k: hunter2}
        metadata:
          annotations: {note: '$${release} is ${release}'}
before:
- apiVersion: v1
  kind: Secret
  metadata: {name: a, namespace: tenant-a}
expect:
  exit: 0
  changes:
    Secret tenant-a/a:
      data: {k: aHVudGVyMg==}
      metadata:
        annotations: {note: '${release} is shop'}
  hides: [hunter2, aHVudGVyMg]
