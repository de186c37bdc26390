about: An install makes the certificate.
cluster: [webhook-certificate-caller.dump]
play:
- do: install
  expect:
    objects: [{kind: Secret, metadata: {name: demo-tls}, type: kubernetes.io/tls}]
---
about: A good certificate stays and is trusted, through an upgrade, a rollback and two syncs.
cluster:
- webhook-certificate-caller.dump
- apiVersion: v1
  kind: Secret
  metadata: {name: demo-tls}
  type: kubernetes.io/tls
  data:
    # For demo.default.svc, until 2126. Its key is no part of the test.
    ca.crt: &certificate LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJkVENDQVJ1Z0F3SUJBZ0lVWVZmdWRUbU1RY1JLYnN5WkxEMGNWUWIyRlpVd0NnWUlLb1pJemowRUF3SXcKRVRFUE1BMEdBMVVFQXd3R2MyRnRjR3hsTUNBWERUSXdNREV3TVRBd01EQXdNRm9ZRHpJeE1qWXdNVEF4TURBdwpNREF3V2pBUk1ROHdEUVlEVlFRRERBWnpZVzF3YkdVd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DCkFBU1pJQ1BETnZ6V3pnbDFONXVhMkJlN2M2QWlROXVRWEZtSFI4VWQ2eEIzdFhKQmJ0SlV4SnMrNnFpS0JzWWgKcmdvWW9MTG9aMHNDaTNxU0FxWWlpMmYxbzA4d1RUQWRCZ05WSFE0RUZnUVVhTUIwSUtkRVB6Y3NHbWlTYXNJVQo2cnAvR2Vrd0R3WURWUjBUQVFIL0JBVXdBd0VCL3pBYkJnTlZIUkVFRkRBU2doQmtaVzF2TG1SbFptRjFiSFF1CmMzWmpNQW9HQ0NxR1NNNDlCQU1DQTBnQU1FVUNJRC9LYm1BVGpSRzJmeFVXSlBwbjFselNyV3hlUTVDS2p3Q2IKLytiMHFsVGdBaUVBMW5IUjIxanFsMkVvOUZIeFR3ZDJHeHpJK2x6VEJ3RXZoZnZRNXRxQUpLdz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
    tls.crt: *certificate
    tls.key: ""
play:
- do: install
  expect: &trusted
    objects:
    - {kind: Secret, metadata: {name: demo-tls}, data: {tls.crt: *certificate}}
    - {kind: ValidatingWebhookConfiguration, webhooks: [{clientConfig: {caBundle: *certificate}}]}
- {do: upgrade, expect: *trusted}
# The dump puts back a webhook with no `caBundle`, as Helm does.
- {do: rollback, cluster: [webhook-certificate-caller.dump], expect: *trusted}
- do: uninstall
- {do: sync, expect: *trusted}
- {do: sync, expect: *trusted}
---
about: A certificate that has ended is renewed, so the hook fails if it cannot write the Secret.
cluster: [webhook-certificate-caller.dump, webhook-certificate-ended.dump]
play:
- do: install
  faults: [{verb: patch, resource: secrets, name: demo-tls, answer: forbidden}]
  expect: {fails: demo-tls}
- do: upgrade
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
---
about: A certificate that nothing trusts is a warning.
release: other
play:
- {do: install, expect: {warns: nothing trusts its certificate}}
