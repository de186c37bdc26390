about: A template that lacks only its owner gains it. Other groups, and fields that the task does not read, may be invalid.
source: design
command: [run, kubernetes, talos-reconcile, --release, demo, -n, tenant-a, --set, group=md0]
values:
  nodeGroups:
    md0:
      instanceType: ''
      resources: {cpu: 2, memory: 4Gi}
      minReplicas: many
    broken: null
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
- apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3
  kind: TalosConfigTemplate
  metadata: {name: demo-md0, namespace: tenant-a}
  spec:
    template:
      spec: {generateType: none, talosVersion: v1.13.6, data: '{version: v1alpha1, persist: true, machine: {type: worker,
          token: fake00.talostoken000000, network: {nameservers: [10.96.0.10], searchDomains: [svc.cozy.local, cozy.local,
          svc.cluster.local, cluster.local], extraHostEntries: [{ip: 10.96.0.50, aliases: [demo.tenant-a.svc, demo.tenant-a.svc.cluster.local]}]},
          ca: {crt: ZmFrZS10YWxvcy1jYQ==}, kubelet: {image: ''ghcr.io/siderolabs/kubelet:v1.35.6'', extraConfig: {systemReserved:
          {cpu: 100m, memory: 256Mi}, kubeReserved: {cpu: 100m, memory: 256Mi}, evictionHard: {memory.available: 7%, nodefs.available:
          10%, imagefs.available: 15%, nodefs.inodesFree: 5%}, evictionSoft: {memory.available: 10%, nodefs.available:
          15%, imagefs.available: 20%}, evictionSoftGracePeriod: {memory.available: 1m30s, nodefs.available: 1m30s, imagefs.available:
          1m30s}, evictionMinimumReclaim: {memory.available: 256Mi}}}, install: {disk: /dev/vda, image: ''factory.talos.dev/installer/ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515:v1.13.6'',
          wipe: false}, features: {rbac: true, kubePrism: {enabled: false}}}, cluster: {id: fake-cluster-id, secret: fake-cluster-secret,
          controlPlane: {endpoint: ''https://demo.tenant-a.svc:6443''}, clusterName: demo, network: {dnsDomain: cluster.local,
          podSubnets: [10.243.0.0/16], serviceSubnets: [10.95.0.0/16]}, token: fake11.bootstraptoken00, ca: {crt: ZmFrZS1rdWJlLWNh},
          discovery: {enabled: true, registries: {kubernetes: {disabled: true}, service: {disabled: true}}}}}'}
expect:
  exit: 0
  changes:
    TalosConfigTemplate tenant-a/demo-md0:
      metadata:
        ownerReferences:
        - {apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: KamajiControlPlane,
          name: demo, uid: KamajiControlPlane tenant-a/demo}
