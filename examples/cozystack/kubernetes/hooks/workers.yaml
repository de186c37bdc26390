# Works out the objects of every node group, and stores them for the child release in templates/workers.yaml.
{{- $cluster := .Values._cluster | default dict }}
{{- $instanceTypes := list }}
{{- range include "kubernetes.nodeGroups" . | fromYaml }}
  {{- $instanceTypes = append $instanceTypes .instanceType | compact | uniq }}
{{- end }}
phases: [pre-install, pre-upgrade]
guest: kubernetes
task: workers
values:
  nodeGroups: {{ include "kubernetes.nodeGroups" . | fromYaml | toJson }}
  version: {{ toJson .Values.version }}
  storageClass: {{ toJson .Values.storageClass }}
  maxNodeProvisionTime: {{ toJson .Values.maxNodeProvisionTime }}
  nodeHealthCheck: {{ toJson .Values.nodeHealthCheck }}
  talos: {{ toJson .Values.talos }}
  _namespace: {etcd: {{ toJson .Values._namespace.etcd }}}
  _cluster: {{ pick $cluster "scheduling" "ephemeral-storage-allocation-ratio" | toJson }}
  _chartVersion: {{ toJson .Chart.Version }}
  _patchReleases: {{ .Files.Get "files/versions.yaml" | fromYaml | toJson }}
into:
  configMap: {{ printf "%s-workers" .Release.Name | toJson }}
  labels: {reconcile.fluxcd.io/watch: Enabled}
allow:
- {resource: kubevirtmachinetemplates.infrastructure.cluster.x-k8s.io, verbs: [list]}
- {resource: machinedeployments.cluster.x-k8s.io, verbs: [list]}
- {resource: machinesets.cluster.x-k8s.io, verbs: [list]}
{{- with $instanceTypes }}
- resource: virtualmachineclusterinstancetypes.instancetype.kubevirt.io
  clusterWide: true
  name: {{ toJson . }}
  verbs: [get]
{{- end }}
pod:
  metadata:
    labels: {policy.cozystack.io/allow-to-apiserver: "true"}
