about: A template with the same spec lends its name when the child release holds it, too.
source: design
command: [render, kubernetes, workers, --release, kubernetes-demo, -n, tenant-demo]
values:
  _namespace: {etcd: tenant-root}
  nodeGroups:
    web:
      minReplicas: 2
      maxReplicas: 6
      instanceType: u1.large
      diskSize: 20Gi
      roles: [ingress-nginx]
before:
- apiVersion: instancetype.kubevirt.io/v1beta1
  kind: VirtualMachineClusterInstancetype
  metadata: {name: u1.large}
  spec:
    cpu: {guest: 2}
    memory: {guest: 8Gi}
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Cluster
  metadata: {name: kubernetes-demo, namespace: tenant-demo}
- apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
  kind: KubevirtMachineTemplate
  metadata:
    name: kubernetes-demo-web-798ed2
    namespace: tenant-demo
    labels: {app.kubernetes.io/managed-by: Helm}
    annotations: {meta.helm.sh/release-name: kubernetes-demo-workers}
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: kubernetes-demo}
  spec:
    template:
      spec:
        virtualMachineBootstrapCheck: {checkStrategy: none}
        virtualMachineTemplate:
          metadata:
            namespace: tenant-demo
            labels: {node-role.kubernetes.io/ingress-nginx: ''}
          spec:
            instancetype: {kind: VirtualMachineClusterInstancetype, name: u1.large}
            runStrategy: Always
            dataVolumeTemplates:
            - metadata:
                name: disk-system
                annotations: {cdi.kubevirt.io/storage.usePopulator: 'false'}
              spec:
                source:
                  http: {url: 'https://factory.talos.dev/image/ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515/v1.13.6/openstack-amd64.raw.xz'}
                storage:
                  resources:
                    requests: {storage: 20Gi}
                  storageClassName: replicated
            template:
              metadata:
                annotations: {kubevirt.io/allow-pod-bridge-network-live-migration: 'true'}
                labels: {apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: Kubernetes,
                  apps.cozystack.io/application.name: demo, node-role.kubernetes.io/ingress-nginx: '', cluster.x-k8s.io/deployment-name: kubernetes-demo-web}
              spec:
                domain:
                  devices:
                    disks:
                    - name: system
                      disk: {bus: virtio, pciAddress: '0000:07:00.0'}
                      blockSize:
                        custom: {logical: 512, physical: 4096}
                    interfaces:
                    - name: default
                      bridge: {}
                  resources:
                    limits: {ephemeral-storage: 2Gi}
                    requests: {ephemeral-storage: '53687091'}
                evictionStrategy: External
                volumes:
                - name: system
                  dataVolume: {name: disk-system}
                networks:
                - name: default
                  pod: {}
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineSet
  metadata: {name: kubernetes-demo-web-x7k2p, namespace: tenant-demo}
  spec:
    template:
      spec:
        infrastructureRef: {kind: KubevirtMachineTemplate, name: kubernetes-demo-web-798ed2}
expect:
  exit: 0
  changes: {}
  writes: none
  mentions: [kubernetes-demo-web-798ed2]
  objects:
  - apiVersion: cluster.x-k8s.io/v1beta1
    kind: MachineDeployment
    metadata:
      name: kubernetes-demo-web
      namespace: tenant-demo
      annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '2', cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '6',
        cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime: 30m, capacity.cluster-autoscaler.kubernetes.io/memory: 6800Mi,
        capacity.cluster-autoscaler.kubernetes.io/cpu: 1800m}
    spec:
      clusterName: kubernetes-demo
      strategy:
        rollingUpdate: {maxSurge: 6, maxUnavailable: 1}
        type: RollingUpdate
      selector:
        matchLabels: {cluster.x-k8s.io/cluster-name: kubernetes-demo, cluster.x-k8s.io/deployment-name: kubernetes-demo-web}
      template:
        metadata:
          labels: {cluster.x-k8s.io/cluster-name: kubernetes-demo, cluster.x-k8s.io/deployment-name: kubernetes-demo-web,
            node-role.kubernetes.io/ingress-nginx: ''}
        spec:
          bootstrap:
            configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3, kind: TalosConfigTemplate, name: kubernetes-demo-web,
              namespace: tenant-demo}
          clusterName: kubernetes-demo
          infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: KubevirtMachineTemplate,
            name: kubernetes-demo-web-HASH, namespace: tenant-demo}
          version: v1.35.6
  names:
    KubevirtMachineTemplate: [kubernetes-demo-web-HASH]
    MachineHealthCheck: [kubernetes-demo-web]
    WorkloadMonitor: [kubernetes-demo-web]
