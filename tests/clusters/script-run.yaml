# windlass run script run --release demo -n shop -f tests/clusters/script-run.values.yaml --files tests
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: demo}
webhooks:
- name: orders.shop.example.org
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: demo, namespace: shop}
