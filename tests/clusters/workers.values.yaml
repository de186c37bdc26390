_namespace: {etcd: tenant-root}
nodeGroups:
  web:
    minReplicas: 2
    maxReplicas: 6
    instanceType: u1.large
    diskSize: 20Gi
    roles: [ingress-nginx]
  batch: {minReplicas: 0, maxReplicas: 3, instanceType: u1.medium, diskSize: 20Gi}
  training:
    minReplicas: 0
    maxReplicas: 3
    instanceType: ''
    diskSize: 20Gi
    resources: {cpu: 8, memory: 32Gi}
    gpus:
    - {name: nvidia.com/AD102GL_L40S}
