# As `kubectl get kuberneteses -A -o yaml` prints them. Only the first relies on the md0 that the old chart merged in.
apiVersion: v1
kind: List
items:
- apiVersion: apps.cozystack.io/v1alpha1
  kind: Kubernetes
  metadata: {name: training, namespace: tenant-research}
  spec:
    version: v1.33
    storageClass: replicated
    nodeGroups:
      gpu:
        instanceType: u1.xlarge
        minReplicas: 1
        maxReplicas: 4
        gpus: [{name: nvidia.com/AD102GL_L40S}]
- apiVersion: apps.cozystack.io/v1alpha1
  kind: Kubernetes
  metadata: {name: production, namespace: tenant-shop}
  spec:
    version: v1.34
    storageClass: replicated
    nodeGroups:
      md0: {instanceType: u1.large, minReplicas: 3, maxReplicas: 12, roles: [ingress-nginx]}
- apiVersion: apps.cozystack.io/v1alpha1
  kind: Kubernetes
  metadata: {name: staging, namespace: tenant-shop}
  spec:
    version: v1.34
