# Tears the tenant cluster down before its release is uninstalled.
phases: [pre-delete]
# Flux repeats a failed uninstall, so no second pod is started, also after an eviction.
retries: 0
guest: kubernetes
task: pre-delete
allow:
- {resource: helmreleases.helm.toolkit.fluxcd.io, verbs: [list, watch, patch, delete]}
- resource: kamajicontrolplanes.controlplane.cluster.x-k8s.io
  name: {{ toJson .Release.Name }}
  verbs: [delete]
- resource: tenantcontrolplanes.kamaji.clastix.io
  name: {{ toJson .Release.Name }}
  verbs: [get, list, watch, delete]
- resource: secrets
  name: {{ printf "%s-datastore-config" .Release.Name | toJson }}
  verbs: [get, patch]
- {resource: datavolumes.cdi.kubevirt.io, verbs: [list, delete]}
- {resource: services, verbs: [list, delete]}
pod:
  metadata:
    labels: {policy.cozystack.io/allow-to-apiserver: "true"}
  spec:
    tolerations:
    - {key: CriticalAddonsOnly, operator: Exists}
    - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
