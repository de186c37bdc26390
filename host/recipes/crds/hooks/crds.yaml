{{- $paths := list }}
{{- range $path, $_ := .Files.Glob "files/crds/**.{yaml,yml,json,gz,xz}" }}
{{- $paths = append $paths $path }}
{{- end }}
# A rollback leaves the CRDs as they are, since an older schema would drop the fields that it does not know.
phases: [pre-install, pre-upgrade]
# Other hooks may need these kinds.
weight: -10
script: scripts/crds.star
files: ["files/crds/**.{yaml,yml,json,gz,xz}"]
values:
  paths: {{ toJson $paths }}
allow:
- {resource: customresourcedefinitions.apiextensions.k8s.io, clusterWide: true, verbs: [get, watch, create, patch]}
