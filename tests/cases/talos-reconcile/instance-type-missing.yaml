about: Reservations are never guessed. A missing instance type fails the run before any write.
source: design
command: [run, kubernetes, talos-reconcile, --release, demo, -n, tenant-a, --set, group=md0]
before:
- apiVersion: v1
  kind: Service
  metadata: {name: demo, namespace: tenant-a}
  spec:
    clusterIP: 10.96.0.50
    ports:
    - {port: 6443}
- apiVersion: v1
  kind: Service
  metadata: {name: kube-dns, namespace: kube-system}
  spec:
    clusterIP: 10.96.0.10
    ports:
    - {port: 53}
- apiVersion: v1
  kind: Secret
  metadata: {name: demo-talos-ca, namespace: tenant-a}
  stringData: {tls.crt: fake-talos-ca, tls.key: fake-talos-key}
- apiVersion: v1
  kind: Secret
  metadata: {name: demo-ca, namespace: tenant-a}
  stringData: {ca.crt: fake-kube-ca, ca.key: fake-kube-key}
- apiVersion: v1
  kind: Secret
  metadata: {name: demo-talos-secrets, namespace: tenant-a}
  stringData: {token: fake00.talostoken000000, clusterId: fake-cluster-id, clusterSecret: fake-cluster-secret, bootstrapToken: fake11.bootstraptoken00}
- apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
  kind: KamajiControlPlane
  metadata: {name: demo, namespace: tenant-a}
  spec:
    replicas: 2
    network:
      serviceType: ClusterIP
      certSANs: [demo.tenant-a.svc, demo.tenant-a.svc.cluster.local, 10.96.0.50]
expect:
  exit: 1
  changes: {}
  writes: none
  mentions: [md0, u1.medium]
