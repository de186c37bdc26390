about: A failed list of the load balancers is fatal.
source: design
command: [run, kubernetes, pre-delete, --release, demo, -n, tenant-a, --wait-timeout, 1s]
faults:
- verbs: [read]
  resource: services
  answer: 403
before:
- apiVersion: cdi.kubevirt.io/v1beta1
  kind: DataVolume
  metadata:
    name: demo-disk
    namespace: tenant-a
    labels: {cluster.x-k8s.io/cluster-name: demo}
- apiVersion: v1
  kind: Service
  metadata:
    name: demo-lb
    namespace: tenant-a
    labels: {cluster.x-k8s.io/cluster-name: demo}
  spec:
    type: LoadBalancer
    ports:
    - {port: 80}
expect:
  exit: 1
  mentions: [services]
  changes: {DataVolume tenant-a/demo-disk: deleted}
