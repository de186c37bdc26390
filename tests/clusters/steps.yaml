# windlass run steps run --release shop -n tenant-a -f tests/clusters/steps.values.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, namespace: tenant-a}
spec:
  replicas: 2
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec: {containers: [{name: main, image: example.org/shop}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop-db, namespace: tenant-a}
status: {conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop-settings, namespace: tenant-a, labels: {app: shop}}
data: {currency: EUR}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: blog-settings, namespace: tenant-a, labels: {app: blog}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-shop-0, namespace: tenant-a}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-shop-db-0, namespace: tenant-a}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Secret
metadata: {name: shop-tls, namespace: tenant-a}
data: {tls.key: bm90LWEtcmVhbC1rZXk=}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: solver-shop, namespace: tenant-a, labels: {acme.cert-manager.io/http01-solver: 'true'}}
spec: {rules: [{host: shop.example.org}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: solver-blog, namespace: tenant-a, labels: {acme.cert-manager.io/http01-solver: 'true'}}
spec: {rules: [{host: blog.example.org}]}
