# windlass run kubernetes talos-reconcile --release demo -n tenant-a --set group=md0
apiVersion: instancetype.kubevirt.io/v1beta1
kind: VirtualMachineClusterInstancetype
metadata: {name: u1.medium}
spec:
  cpu: {guest: 1}
  memory: {guest: 4Gi}
---
apiVersion: v1
kind: Service
metadata: {name: demo, namespace: tenant-a}
spec:
  clusterIP: 10.96.0.50
  ports:
  - {port: 6443}
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system}
spec:
  clusterIP: 10.96.0.10
  ports:
  - {port: 53}
---
apiVersion: v1
kind: Secret
metadata: {name: demo-talos-ca, namespace: tenant-a}
data: {tls.crt: ZmFrZS10YWxvcy1jYQ==, tls.key: ZmFrZS10YWxvcy1rZXk=}
---
apiVersion: v1
kind: Secret
metadata: {name: demo-ca, namespace: tenant-a}
data: {ca.crt: ZmFrZS1rdWJlLWNh, ca.key: ZmFrZS1rdWJlLWtleQ==}
---
apiVersion: v1
kind: Secret
metadata: {name: demo-talos-secrets, namespace: tenant-a}
data: {token: ZmFrZTAwLnRhbG9zdG9rZW4wMDAwMDA=, clusterId: ZmFrZS1jbHVzdGVyLWlk, clusterSecret: ZmFrZS1jbHVzdGVyLXNlY3JldA==,
  bootstrapToken: ZmFrZTExLmJvb3RzdHJhcHRva2VuMDA=}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: KamajiControlPlane
metadata: {name: demo, namespace: tenant-a}
spec:
  replicas: 2
  network:
    serviceType: ClusterIP
    certSANs: [demo.tenant-a.svc, demo.tenant-a.svc.cluster.local]
