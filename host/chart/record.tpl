{{/* The record of a hook's runs: one Secret, which its Jobs write and the anchor owns. It is none of the chart's objects. */}}

{{/*
Gives each run of a `hook` the flags and the rules with which it is kept, unless the hook or the `settings` turn that
off. The library's own hooks keep none, so they leave nothing behind.
*/}}
{{- define "windlass/add-record" -}}
  {{- $hook := .hook -}}
  {{- $release := $hook.chart.Release -}}
  {{- $isWanted := dig "record" true $hook.written -}}
  {{- if not (kindIs "invalid" $isWanted) -}}
    {{- include "windlass/check-kind" (list $hook.at "record" $isWanted "bool") -}}
  {{- end -}}
  {{- if and .settings.record (ne (toJson $isWanted) "false") (not $hook.isAdded) -}}
    {{- $name := print $hook.objectName "-record" -}}
    {{- $flags := list "--keep-in" $name "--anchor" .settings.anchor -}}
    {{- /* A Job with no phase is named after its content, so a revision would have it run on every upgrade. */ -}}
    {{- if and $hook.phases (not (include "windlass/is-alone" $hook.chart)) -}}
      {{- $flags = concat $flags (list "--revision" (toString $release.Revision)) -}}
    {{- end -}}
    {{- $rules := list
      (dict "resource" "secrets" "namespace" $release.Namespace "names" (list $name) "verbs" (list "get" "create" "patch" "delete") "isApplied" true)
      (dict "resource" "configmaps" "namespace" $release.Namespace "names" (list .settings.anchor) "verbs" (list "get"))
      (dict "resource" "events" "namespace" $release.Namespace "names" list "verbs" (list "create"))
    -}}
    {{- range $run := $hook.runs -}}
      {{- $_ := set $run "flags" (concat $run.flags $flags) -}}
      {{- $_ = set $run "rules" (concat $run.rules $rules) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Reads `record` from the `layers` of the values, `into` the settings. */}}
{{- define "windlass/read-record-setting" -}}
  {{- $_ := set .into "record" true -}}
  {{- range $layer := .layers -}}
    {{- if not (kindIs "invalid" $layer.given.record) -}}
      {{- include "windlass/check-kind" (list $.at (print $layer.key ".record") $layer.given.record "bool") -}}
      {{- $_ := set $.into "record" $layer.given.record -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
