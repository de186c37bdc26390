# The old chart held the workers itself, so the upgrade from it would prune them. This marks them
# `keep`, and the child release takes them over.
#
# A mark comes off only once its object is no longer needed, so that the child prunes it. Any sooner
# is unsafe: after a failed upgrade, Helm compares the next one with the old chart again.
{{- $release := .Release.Name }}
{{- $namespace := .Release.Namespace }}
{{- $label := "cozystack.io/handed-over" }}

{{- /* The names of the groups' objects, and of the templates in use. */}}
{{- $needed := list }}
{{- range include "kubernetes.nodeGroups" . | fromYaml | keys }}
  {{- $needed = append $needed (printf "%s-%s" $release .) }}
{{- end }}
{{- range list "MachineDeployment" "MachineSet" }}
  {{- range (lookup "cluster.x-k8s.io/v1beta1" . $namespace "").items }}
    {{- $needed = append $needed .spec.template.spec.infrastructureRef.name }}
  {{- end }}
{{- end }}

{{- $toMark := list }}
{{- $toUnmark := list }}
{{- range $kind, $apiVersion := dict
  "KubevirtMachineTemplate" "infrastructure.cluster.x-k8s.io/v1alpha1"
  "MachineDeployment" "cluster.x-k8s.io/v1beta1"
  "MachineHealthCheck" "cluster.x-k8s.io/v1beta1"
  "WorkloadMonitor" "cozystack.io/v1alpha1"
}}
  {{- $resource := printf "%ss.%s" (lower $kind) (dir $apiVersion) }}
  {{- range (lookup $apiVersion $kind $namespace "").items }}
    {{- $isOurs := eq (dig "annotations" "meta.helm.sh/release-name" "" .metadata) $release }}
    {{- $isMarked := eq (dig "labels" $label "" .metadata) $release }}
    {{- $isNeeded := has .metadata.name $needed }}
    {{- $object := dict "resource" $resource "name" .metadata.name }}
    {{- if and $isOurs $isNeeded (not $isMarked) }}
      {{- $toMark = append $toMark $object }}
    {{- else if and $isMarked (not $isNeeded) }}
      {{- $toUnmark = append $toUnmark $object }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if or $toMark $toUnmark }}
phases: [pre-upgrade]
# Before workers.yaml, whose result sets the child release off.
weight: -1
steps:
{{- range $toMark }}
- patch:
    resource: {{ .resource }}
    name: {{ toJson .name }}
    merge:
      metadata:
        labels: { {{ $label }}: {{ toJson $release }} }
        annotations: {helm.sh/resource-policy: keep}
{{- end }}
{{- range $toUnmark }}
- patch:
    resource: {{ .resource }}
    name: {{ toJson .name }}
    merge:
      metadata:
        labels: { {{ $label }}: null }
        annotations: {helm.sh/resource-policy: null}
{{- end }}
pod:
  metadata:
    labels: {policy.cozystack.io/allow-to-apiserver: "true"}
{{- end }}
