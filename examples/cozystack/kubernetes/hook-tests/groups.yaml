about: No groups give exactly one md0, and one talos-reconcile Job for it.
namespace: tenant-a
cluster: [tenant.dump]
values:
  _namespace: {etcd: tenant-root}
play:
- do: install
  expect:
    hooks: [workers, talos-reconcile-md0]
    objects:
    - kind: ConfigMap
      metadata: {name: demo-workers}
      data:
        values.yaml:
          objects:
          - {kind: KubevirtMachineTemplate}
          - {kind: MachineDeployment, metadata: {name: demo-md0}}
          - {kind: MachineHealthCheck}
          - {kind: WorkloadMonitor}
    - {kind: TalosConfigTemplate, metadata: {name: demo-md0}}
---
about: Two groups give no md0, and their talos-reconcile Jobs are exactly their MachineDeployments.
namespace: tenant-a
cluster: [tenant.dump]
values:
  _namespace: {etcd: tenant-root}
  nodeGroups:
    db: {minReplicas: 1, maxReplicas: 3, instanceType: u1.medium, diskSize: 20Gi}
    web: {minReplicas: 2, maxReplicas: 9, instanceType: u1.medium, diskSize: 20Gi}
play:
- do: install
  expect:
    hooks: [workers, talos-reconcile-db, talos-reconcile-web]
    absent: [{kind: TalosConfigTemplate, name: demo-md0}]
    objects:
    - kind: ConfigMap
      metadata: {name: demo-workers}
      data:
        values.yaml:
          objects:
          - {kind: KubevirtMachineTemplate}
          - {kind: MachineDeployment, metadata: {name: demo-db}}
          - {kind: MachineHealthCheck}
          - {kind: WorkloadMonitor}
          - {kind: KubevirtMachineTemplate}
          - {kind: MachineDeployment, metadata: {name: demo-web}}
          - {kind: MachineHealthCheck}
          - {kind: WorkloadMonitor}
    - {kind: TalosConfigTemplate, metadata: {name: demo-db}}
    - {kind: TalosConfigTemplate, metadata: {name: demo-web}}
---
# With `replicas`, each upgrade would undo what the autoscaler has done.
about: No MachineDeployment sets replicas, and each has both size annotations.
namespace: tenant-a
cluster: [tenant.dump]
values:
  _namespace: {etcd: tenant-root}
  nodeGroups:
    db: {minReplicas: 1, maxReplicas: 3, instanceType: u1.medium, diskSize: 20Gi}
    web: {minReplicas: 2, maxReplicas: 9, instanceType: u1.medium, diskSize: 20Gi}
play:
- do: install
  expect:
    objects:
    - kind: ConfigMap
      metadata: {name: demo-workers}
      data:
        values.yaml:
          objects:
          - {kind: KubevirtMachineTemplate}
          - kind: MachineDeployment
            metadata:
              annotations:
                cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
                cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "3"
            spec: {replicas: null}
          - {kind: MachineHealthCheck}
          - {kind: WorkloadMonitor}
          - {kind: KubevirtMachineTemplate}
          - kind: MachineDeployment
            metadata:
              annotations:
                cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "2"
                cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "9"
            spec: {replicas: null}
          - {kind: MachineHealthCheck}
          - {kind: WorkloadMonitor}
