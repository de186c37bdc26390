{{/*
The anchor: one ordinary ConfigMap for a chart that has hooks, in the release's namespace. It stands for as long as the
release does, so it owns the hooks' records, and tells an install hook that its time has passed.
*/}}

{{/* Prints the name of a chart's anchor, which stays the same whatever the top chart is called. */}}
{{- define "windlass/anchor-name" -}}
  {{- $subchart := splitList "/" .Template.BasePath | rest | initial -}}
  {{- $words := list (trunc 30 .Release.Name) (last $subchart) "windlass" -}}
  {{- include "windlass/hashed-name" (list $words (list .Release.Name $subchart)) -}}
{{- end -}}

{{/* Prints the anchor of a `chart`, given its `hooks`, `defaults` and `settings`. */}}
{{- define "windlass/anchor" -}}
  {{- /* Argo CD starts no sync for a commit that changes only hooks, so this object changes with them. Anyone who may
  read it could test a guess against its digest, so that leaves out all that may hold a secret value. */ -}}
  {{- $public := list "windlass/" .settings.image -}}
  {{- range $path, $contents := .chart.Files.Glob "hooks/*.{yaml,yml}" -}}
    {{- $public = append $public (sha256sum (toString $contents)) -}}
  {{- end -}}
  {{- $beforeInstall := list -}}
  {{- $afterInstall := 0 -}}
  {{- range $hook := .hooks -}}
    {{- $public = append $public (pick $hook "name" "namespace" "command" "flags" "phases" "weight" "rules") -}}
    {{- range $contents := $hook.files -}}
      {{- $public = append $public (sha256sum $contents) -}}
    {{- end -}}
    {{- if hasKey $hook.runs "preinst" -}}
      {{- $beforeInstall = append $beforeInstall $hook.name -}}
    {{- end -}}
    {{- if ($hook.runs.postinst).isOfFirstInstall -}}
      {{- $afterInstall = add1 $afterInstall -}}
    {{- end -}}
  {{- end -}}
  {{- $data := dict "digest" (toJson $public | sha256sum) -}}
  {{- with $beforeInstall -}}
    {{- $_ := set $data "beforeInstall" (toJson .) -}}
  {{- end -}}
  {{- with $afterInstall -}}
    {{- $_ := set $data "afterInstall" (toString .) -}}
  {{- end -}}

  {{- $metadata := deepCopy .settings.metadata -}}
  {{- include "windlass/add-metadata" (dict "at" .defaults.at "given" .defaults.written "into" $metadata) -}}
  {{- /* A replace would wipe the marks of the `post-install` hooks that have run. So would a prune, while a value
  turns all hooks off. */ -}}
  {{- $forArgo := dict "argocd.argoproj.io/sync-options" "Replace=false,Prune=false" "argocd.argoproj.io/compare-options" "IgnoreExtraneous" -}}
  {{- $own := dict
    "name" .settings.anchor "namespace" .chart.Release.Namespace
    "labels" (dict "windlass.dev/anchor" "true")
    "annotations" $forArgo
  -}}
  {{- include "windlass/print" (list (dict "apiVersion" "v1" "kind" "ConfigMap" "metadata" $own "data" $data) $metadata) -}}
{{- end -}}

{{/*
Prints `true` for the chart that `windlass job` makes around one hook. Its objects go into somebody else's release, or
into none, so they come with no anchor and no labels of that chart, and wait for no turn.
*/}}
{{- define "windlass/is-alone" -}}
  {{- if index .Chart.Annotations "windlass.dev/alone" }}true{{ end -}}
{{- end -}}
