# windlass migrate platform --to 50 -n cozy-system
apiVersion: v1
kind: ConfigMap
metadata: {name: cozystack-version, namespace: cozy-system}
data: {version: '42'}
---
apiVersion: v1
kind: Namespace
metadata: {name: tenant-a}
---
apiVersion: v1
kind: Namespace
metadata: {name: tenant-a-b}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: seaweedfs-db
  namespace: tenant-a
  annotations: {meta.helm.sh/release-name: seaweedfs-system}
spec: {instances: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: flux-tenants, namespace: cozy-fluxcd}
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
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: redis-cache
  namespace: tenant-a
  labels: {sharding.fluxcd.io/key: shard0}
spec: {interval: 5m}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3
kind: KubeadmConfigTemplate
metadata:
  name: prod-md0
  namespace: tenant-a
  labels: {app.kubernetes.io/managed-by: Helm}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3
kind: KubeadmConfig
metadata:
  name: prod-md0-x7k2p
  namespace: tenant-a
  labels: {app.kubernetes.io/managed-by: Helm}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {name: prod, namespace: tenant-a}
spec:
  version: v1.30
  nodeGroups:
    gpu: {minReplicas: 1, maxReplicas: 3}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {name: dev, namespace: tenant-a-b}
spec: {version: v1.33}
---
apiVersion: clickhouse-keeper.altinity.com/v1
kind: ClickHouseKeeperInstallation
metadata: {name: clickhouse-logs-keeper, namespace: tenant-a}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: default-chk-clickhouse-logs-keeper-cluster1-0-0-0, namespace: tenant-a}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
