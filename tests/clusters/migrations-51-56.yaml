# windlass migrate platform --to 56 -n cozy-system
apiVersion: v1
kind: ConfigMap
metadata:
  name: cozystack-version
  namespace: cozy-system
  labels: {platform.cozystack.io/no-delete: 'true'}
data: {version: '51'}
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VMCluster
metadata: {name: shortterm, namespace: tenant-a}
spec:
  managedMetadata:
    labels: {apps.cozystack.io/application.name: monitoring}
---
apiVersion: operator.victoriametrics.com/v1beta1
kind: VLCluster
metadata: {name: generic, namespace: tenant-a}
spec:
  managedMetadata:
    labels: {apps.cozystack.io/application.name: monitoring}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: vmstorage-db-vmstorage-shortterm-0, namespace: tenant-a}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: vlstorage-db-vlstorage-generic-0, namespace: tenant-a}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: linstor-scheduler-admission, namespace: cozy-linstor}
spec:
  selector:
    matchLabels: {app: x}
  template:
    metadata:
      labels: {app: x}
    spec:
      containers:
      - {name: x, image: x}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: seaweedfs-db
  namespace: tenant-a
  annotations: {meta.helm.sh/release-name: media-system}
spec: {instances: 2}
---
apiVersion: databases.spotahome.com/v1
kind: RedisFailover
metadata: {name: redis-cache, namespace: tenant-a}
spec:
  redis: {replicas: 2}
  sentinel: {image: 'redis:7.4'}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: prod-fluxcd
  namespace: tenant-a
  finalizers: [finalizers.fluxcd.io]
spec:
  chartRef: {kind: ExternalArtifact, name: cozystack-kubernetes-application-kubevirt-kubernetes-fluxcd}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: prod-cilium
  namespace: tenant-a
  finalizers: [finalizers.fluxcd.io]
spec:
  chartRef: {kind: ExternalArtifact, name: cozystack-kubernetes-application-kubevirt-kubernetes-cilium}
