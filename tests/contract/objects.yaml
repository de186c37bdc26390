apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.contract.test}
spec:
  group: contract.test
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
---
apiVersion: contract.test/v1
kind: Widget
metadata: {name: w, namespace: shop}
spec: {replicas: 2, colour: red}
status: {replicas: 1}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a, namespace: shop, labels: {app: web, tier: "1"}}
data: {k: "1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: b, namespace: shop, labels: {app: db}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a, namespace: other, labels: {app: web}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: held, namespace: shop, finalizers: [contract.test/hold]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: child-of-held
  namespace: shop
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: held}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: child-of-b
  namespace: shop
  finalizers: [contract.test/hold]
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: b, blockOwnerDeletion: true}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: child-of-w
  namespace: shop
  ownerReferences: [{apiVersion: contract.test/v1, kind: Widget, name: w}]
