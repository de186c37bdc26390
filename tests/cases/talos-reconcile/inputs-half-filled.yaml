about: A headless Service, an empty token and a refused read are all "not yet", and each is named when the wait expires.
source: design
command: [run, kubernetes, talos-reconcile, --release, demo, -n, tenant-a, --set, group=md0, --wait-timeout, 1s]
values:
  nodeGroups:
    md0:
      minReplicas: 0
      maxReplicas: 3
      diskSize: 20Gi
      instanceType: ''
      resources: {cpu: 2, memory: 4Gi}
faults:
- verbs: [read]
  resource: services
  namespace: tenant-a
  answer: 403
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
    clusterIP: None
    ports:
    - {port: 53}
- apiVersion: v1
  kind: Secret
  metadata: {name: demo-ca, namespace: tenant-a}
  stringData: {ca.crt: fake-kube-ca, ca.key: fake-kube-key}
- apiVersion: v1
  kind: Secret
  metadata: {name: demo-talos-secrets, namespace: tenant-a}
  stringData: {token: fake00.talostoken000000, clusterId: '', clusterSecret: fake-cluster-secret, bootstrapToken: fake11.bootstraptoken00}
- apiVersion: v1
  kind: Secret
  metadata: {name: demo-talos-ca, namespace: tenant-a}
  stringData: {tls.crt: fake-talos-ca, tls.key: fake-talos-key}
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
  mentions: [kube-dns, demo-talos-secrets, 'tenant-a/demo: forbidden']
  hides: [fake00.talostoken000000, ZmFrZTAwLnRhbG9zdG9rZW4wMDAwMDA=, fake-cluster-id, ZmFrZS1jbHVzdGVyLWlk, fake-cluster-secret,
    ZmFrZS1jbHVzdGVyLXNlY3JldA==, fake11.bootstraptoken00, ZmFrZTExLmJvb3RzdHJhcHRva2VuMDA=, fake-talos-key, ZmFrZS10YWxvcy1rZXk=,
    fake-kube-key, ZmFrZS1rdWJlLWtleQ==]
  within: 20
