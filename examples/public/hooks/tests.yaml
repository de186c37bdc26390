name: vault-test
phases: [test]
steps:
- probe: {service: vault, port: 8200, path: /v1/sys/seal-status, contains: '"sealed":', timeout: 50s}
---
name: grafana-test
phases: [test]
steps:
- probe: {service: grafana, port: 80, path: /api/health, status: 200, timeout: 90s}
