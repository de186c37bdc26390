about: An install makes what is missing, an upgrade changes nothing, and the tests pass while the Services answer.
cluster:
- certificates.dump
- {apiVersion: v1, kind: Secret, metadata: {name: postgresql}, stringData: {password: as-the-database-has-it}}
- {apiVersion: windlass.dev/v1, kind: Answer, metadata: {name: gatekeeper}, service: gatekeeper-webhook-service, path: /v1/admitlabel, status: 400}
- {apiVersion: windlass.dev/v1, kind: Answer, metadata: {name: vault}, service: vault, path: /v1/sys/seal-status, body: '{"sealed":true}'}
- {apiVersion: windlass.dev/v1, kind: Answer, metadata: {name: grafana}, service: grafana, path: /api/health}
play:
- do: install
  expect:
    objects:
    - {kind: Secret, metadata: {name: postgresql}, stringData: {password: as-the-database-has-it}}
    - {kind: Secret, metadata: {name: hubble-relay-client-certs}, type: kubernetes.io/tls}
- {do: upgrade, expect: {writes: 0}}
- {do: test, expect: {hooks: [grafana-test, vault-test]}}
