# One Job for each node group, which writes the Talos configuration that the group's nodes boot from.
{{- $release := .Release.Name }}
{{- $cluster := .Values._cluster | default dict }}
{{- range $name, $group := include "kubernetes.nodeGroups" . | fromYaml }}
---
name: {{ printf "talos-reconcile-%s" $name | toJson }}
# The inputs appear only once the release is applied, and a post-install hook would wait for
# add-ons that wait for these nodes. So it is an ordinary Job.
phases: []
timeout: 12m
retries: 30
# The next upgrade can make a failed Job again only once it has gone.
ttl: 10m
guest: kubernetes
task: talos-reconcile
values:
  # Each upgrade puts the chart's own certSANs back, so each needs a new Job, which any change here makes.
  _revision: {{ $.Release.Revision }}
  group: {{ toJson $name }}
  nodeGroups: {{ dict $name (pick $group "instanceType" "resources" "kubelet" "gpus") | toJson }}
  version: {{ toJson $.Values.version }}
  talos: {{ toJson $.Values.talos }}
  _cluster: {{ pick $cluster "cluster-domain" | toJson }}
  _patchReleases: {{ $.Files.Get "files/versions.yaml" | fromYaml | toJson }}
allow:
- {resource: services, name: {{ toJson $release }}, verbs: [watch]}
- {resource: services, namespace: kube-system, name: kube-dns, verbs: [watch]}
{{- range list "talos-secrets" "talos-ca" "ca" }}
- {resource: secrets, name: {{ printf "%s-%s" $release . | toJson }}, verbs: [watch]}
{{- end }}
- resource: kamajicontrolplanes.controlplane.cluster.x-k8s.io
  name: {{ toJson $release }}
  verbs: [get, patch]
- resource: talosconfigtemplates.bootstrap.cluster.x-k8s.io
  name: {{ printf "%s-%s" $release $name | toJson }}
  verbs: [get, create, patch]
{{- with $group.instanceType }}
- resource: virtualmachineclusterinstancetypes.instancetype.kubevirt.io
  clusterWide: true
  name: {{ toJson . }}
  verbs: [get]
{{- end }}
pod:
  metadata:
    labels: {policy.cozystack.io/allow-to-apiserver: "true"}
{{- end }}
