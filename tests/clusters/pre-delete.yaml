# windlass run kubernetes pre-delete --release demo -n tenant-a
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: demo-cilium
  namespace: tenant-a
  labels: {cozystack.io/target-cluster-name: demo}
spec: {interval: 5m}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: demo-coredns
  namespace: tenant-a
  labels: {cozystack.io/target-cluster-name: demo}
spec: {interval: 5m, suspend: false}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: KamajiControlPlane
metadata: {name: demo, namespace: tenant-a}
---
apiVersion: kamaji.clastix.io/v1alpha1
kind: TenantControlPlane
metadata: {name: demo, namespace: tenant-a}
---
apiVersion: v1
kind: Secret
metadata:
  name: demo-datastore-config
  namespace: tenant-a
  finalizers: [finalizer.kamaji.clastix.io/datastore-secret]
data: {DB_PASSWORD: ZmFrZS1kYi1wYXNzd29yZA==}
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata:
  name: demo-disk
  namespace: tenant-a
  labels: {cluster.x-k8s.io/cluster-name: demo}
---
apiVersion: v1
kind: Service
metadata:
  name: demo-lb
  namespace: tenant-a
  labels: {cluster.x-k8s.io/cluster-name: demo}
spec:
  type: LoadBalancer
  ports:
  - {port: 80}
---
apiVersion: v1
kind: Service
metadata:
  name: demo-api
  namespace: tenant-a
  labels: {cluster.x-k8s.io/cluster-name: demo}
spec:
  type: ClusterIP
  ports:
  - {port: 80}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: demo
  namespace: tenant-a
  finalizers: [finalizers.fluxcd.io]
spec: {interval: 5m}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: demo2-cilium
  namespace: tenant-a
  labels: {cozystack.io/target-cluster-name: demo2}
spec: {interval: 5m}
