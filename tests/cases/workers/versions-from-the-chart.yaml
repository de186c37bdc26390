about: The values give the chart's version to the monitor, and the patch release to the MachineDeployment and the Job.
source: design
command: [render, kubernetes, workers, --release, kubernetes-demo, -n, tenant-demo]
values:
  _namespace: {etcd: tenant-root}
  nodeGroups:
    web: {minReplicas: 0, maxReplicas: 3, instanceType: '', diskSize: 20Gi}
  _chartVersion: 1.7.0
  _patchReleases: {v1.35: v1.35.99}
expect:
  exit: 0
  changes: {}
  writes: none
  mentions: ['version: v1.35.99']
  hides: [v1.35.6]
  objects:
  - apiVersion: cozystack.io/v1alpha1
    kind: WorkloadMonitor
    metadata: {name: kubernetes-demo-web, namespace: tenant-demo}
    spec:
      minReplicas: 0
      kind: kubernetes
      type: worker
      selector:
        cluster.x-k8s.io/cluster-name: kubernetes-demo
        cluster.x-k8s.io/deployment-name: kubernetes-demo-web
        cluster.x-k8s.io/role: worker
      version: 1.7.0
