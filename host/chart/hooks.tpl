{{/*
The windlass template library: it turns each file in hooks/ into a Job, with its account and its RBAC.

`windlass init` wrote this file, and writes it anew when it is run again, so do not edit it. Helm shares template
names among a chart and its subcharts, so each name here carries the library's version.

A template cannot return a value. Those that compute one add it to a dict that they are given. `at` is the place that
an error names.
*/}}

{{/* Prints the objects of every hook. Takes `chart` (the chart's context), and perhaps `image` and `settings`. */}}
{{- define "windlass/hooks" -}}
  {{- $chart := .chart -}}
  {{- $hooks := dict -}}
  {{- range $path, $_ := $chart.Files.Glob "hooks/*.{yaml,yml}" -}}
    {{- include "windlass/read-file" (dict "chart" $chart "path" $path "hooks" $hooks) -}}
  {{- end -}}
  {{- if $hooks -}}
    {{- $settings := dict -}}
    {{- $image := default (dict "repository" "windlass" "tag" "WINDLASS_VERSION") .image -}}
    {{- include "windlass/read-settings" (dict "chart" $chart "key" .settings "image" $image "into" $settings) -}}
    {{- $results := dict -}}
    {{- range $hook := $hooks -}}
      {{- include "windlass/read-hook" $hook -}}
      {{- include "windlass/jobs" (dict "hook" $hook "settings" $settings "results" $results) -}}
    {{- end -}}
  {{- end -}}
  {{- include "windlass/check-none-left-out" (dict "chart" $chart "hooks" $hooks) -}}
{{- end -}}

{{/*
Checks what is `written` of a hook, and adds to the hook all that its Job is made from: `command`, `flags`, `values`,
`files`, `rules`, `phases`, `weight`, `seconds`, `retries` and perhaps `ttl`.
*/}}
{{- define "windlass/read-hook" -}}
  {{- $written := .written -}}
  {{- $known := list "name" "phases" "weight" "timeout" "retries" "ttl" "steps" "script" "ledger" "migrations" "guest" "task" "from" "to" "values" "files" "secret" "allow" "into" "pod" "resources" -}}
  {{- include "windlass/check-keys" (list .at "the hook" $written $known) -}}
  {{- range $key := list "values" "pod" "resources" -}}
    {{- if hasKey $written $key -}}
      {{- include "windlass/check-kind" (list $.at $key (get $written $key) "map") -}}
    {{- end -}}
  {{- end -}}
  {{- include "windlass/check-keys" (list .at "`pod`" (default dict $written.pod) (list "metadata" "spec")) -}}
  {{- include "windlass/check-keys" (list .at "`resources`" (default dict $written.resources) (list "requests" "limits")) -}}
  {{- $_ := set . "flags" list -}}
  {{- $_ := set . "files" dict -}}
  {{- $_ := set . "rules" list -}}
  {{- include "windlass/read-globs" . -}}
  {{- include "windlass/read-task" . -}}
  {{- if hasKey $written "allow" -}}
    {{- include "windlass/read-allow" (dict "hook" . "at" .at "allow" $written.allow) -}}
  {{- end -}}
  {{- include "windlass/read-timing" . -}}
  {{- if hasKey $written "into" -}}
    {{- include "windlass/read-into" . -}}
  {{- end -}}
{{- end -}}

{{- define "windlass/read-timing" -}}
  {{- $written := .written -}}
  {{- $phases := list "pre-install" "pre-upgrade" -}}
  {{- if hasKey $written "phases" -}}
    {{- include "windlass/check-kind" (list .at "phases" $written.phases "slice") -}}
    {{- $phases = uniq $written.phases -}}
  {{- else if ne (first .command) "migrate" -}}
    {{- fail (printf "%s: `phases` is missing" .at) -}}
  {{- end -}}
  {{- $known := list "pre-install" "post-install" "pre-upgrade" "post-upgrade" "pre-delete" "post-delete" "pre-rollback" "post-rollback" "test" -}}
  {{- range $phase := $phases -}}
    {{- include "windlass/check-choice" (list $.at "phases" $phase $known) -}}
  {{- end -}}
  {{- $_ := set . "phases" $phases -}}

  {{- $_ := set . "weight" 0 -}}
  {{- if hasKey $written "weight" -}}
    {{- $_ := set . "weight" (atoi (include "windlass/whole-number" (list .at "weight" $written.weight "-?"))) -}}
  {{- end -}}
  {{- $_ := set . "retries" 0 -}}
  {{- if hasKey $written "retries" -}}
    {{- $_ := set . "retries" (atoi (include "windlass/whole-number" (list .at "retries" $written.retries ""))) -}}
  {{- end -}}

  {{- $timeout := ternary $written.timeout "5m" (hasKey $written "timeout") -}}
  {{- $_ := set . "seconds" (atoi (include "windlass/seconds" (list .at "timeout" $timeout))) -}}
  {{- if hasKey $written "ttl" -}}
    {{- $_ := set . "ttl" (atoi (include "windlass/seconds" (list .at "ttl" $written.ttl))) -}}
  {{- end -}}
{{- end -}}
