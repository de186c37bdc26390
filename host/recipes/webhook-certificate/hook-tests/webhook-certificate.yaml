about: The certificate is made once, and stays through an upgrade and a rollback.
cluster: [webhook-certificate-caller.dump]
play:
- do: install
  expect:
    objects: [{kind: Secret, metadata: {name: demo-tls}, type: kubernetes.io/tls}]
- {do: upgrade, expect: {writes: 0}}
- {do: rollback, expect: {writes: 0}}
---
about: A second sync changes nothing.
cluster: [webhook-certificate-caller.dump]
play:
- do: sync
- {do: sync, expect: {writes: 0}}
---
about: A certificate from a template, for another name, is renewed, and the old one is served until the new one is trusted.
cluster: [webhook-certificate-caller.dump]
play:
- {do: install, chart: webhook-certificate-before}
- do: upgrade
  faults: [{verb: patch, resource: validatingwebhookconfigurations.admissionregistration.k8s.io, answer: forbidden}]
  expect: {fails: validatingwebhookconfigurations}
- do: upgrade
  expect:
    objects: [{kind: Secret, metadata: {name: demo-tls}, data: {next.crt: null}}]
- {do: upgrade, expect: {writes: 0}}
---
about: A certificate that nothing trusts is a warning.
release: other
play:
- {do: install, expect: {warns: nothing trusts its certificate}}
