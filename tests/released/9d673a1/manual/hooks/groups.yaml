# hooks/groups.yaml
phases: [pre-install, pre-upgrade]
guest: kubernetes
task: node-groups
values: {nodeGroups: {{ toJson .Values.nodeGroups }}}
into:
  configMap: {{ printf "%s-groups" .Release.Name | toJson }}
  labels: {reconcile.fluxcd.io/watch: Enabled}
