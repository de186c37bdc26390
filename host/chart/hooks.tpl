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
    {{- if not (regexMatch `^hooks/_defaults\.ya?ml$` $path) -}}
      {{- include "windlass/read-file" (dict "chart" $chart "path" $path "hooks" $hooks) -}}
    {{- end -}}
  {{- end -}}
  {{- /* An upgrade in which the hook files render nothing must not prune the anchor, and the records with it. */ -}}
  {{- $anchor := include "windlass/anchor-name" $chart -}}
  {{- if or $hooks (and ($chart.Files.Glob "hooks/*.{yaml,yml}") $chart.Release.IsUpgrade (lookup "v1" "ConfigMap" $chart.Release.Namespace $anchor)) -}}
    {{- $defaults := dict -}}
    {{- include "windlass/read-defaults" (dict "chart" $chart "into" $defaults) -}}
    {{- $settings := dict "anchor" $anchor -}}
    {{- $image := default (dict "repository" "windlass" "tag" "WINDLASS_VERSION") .image -}}
    {{- include "windlass/read-settings" (dict "chart" $chart "key" .settings "image" $image "into" $settings) -}}

    {{- $all := list -}}
    {{- $results := dict -}}
    {{- range $hook := $hooks -}}
      {{- include "windlass/read-hook" (set $hook "defaults" $defaults) -}}
      {{- $_ := set $hook "added" list -}}
      {{- include "windlass/add-remover" (dict "hook" $hook "results" $results) -}}
      {{- include "windlass/add-keeper" $hook -}}
      {{- include "windlass/add-schedule" $hook -}}
      {{- $all = concat $all (list $hook) $hook.added -}}
    {{- end -}}
    {{- include "windlass/plan-turns" (dict "chart" $chart "hooks" $all "anchor" $settings.anchor) -}}

    {{- range $hook := $all -}}
      {{- include "windlass/objects" (dict "hook" $hook "settings" $settings) -}}
    {{- end -}}
    {{- if not (include "windlass/is-alone" $chart) -}}
      {{- include "windlass/anchor" (dict "chart" $chart "hooks" $hooks "defaults" $defaults "settings" $settings) -}}
    {{- end -}}
  {{- end -}}
  {{- include "windlass/check-none-left-out" (dict "chart" $chart "hooks" $hooks) -}}
{{- end -}}

{{/*
Checks what is `written` of a hook, and adds to the hook all that its objects are made from: `namespace`, `command`,
`flags`, `values`, `files`, `rules`, `phases`, `weight`, `seconds`, `retries`, `objectName`, `runs`, and perhaps `account`
and `ttl`.
*/}}
{{- define "windlass/read-hook" -}}
  {{- $written := .written -}}
  {{- $known := list "name" "phases" "weight" "timeout" "retries" "ttl" "steps" "script" "ledger" "migrations" "guest" "task" "from" "to" "values" "files" "secret" "allow" "into" "pod" "resources" "labels" "annotations" "namespace" "serviceAccount" "record" "schedule" -}}
  {{- include "windlass/check-keys" (list .at "the hook" $written $known) -}}
  {{- if hasKey $written "values" -}}
    {{- include "windlass/check-kind" (list .at "values" $written.values "map") -}}
  {{- end -}}
  {{- include "windlass/apply-defaults" . -}}
  {{- include "windlass/check-pod" . -}}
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
  {{- include "windlass/add-reads-before-patch" . -}}
  {{- $_ := set . "objectName" (include "windlass/object-name" .) -}}
  {{- include "windlass/plan-runs" . -}}
{{- end -}}

{{/*
Reads a hook that the library makes for one of the chart's, and appends it to that one's `added`. Takes a list of the
chart's hook, a word for the purpose, and what is written of the new one.
*/}}
{{- define "windlass/add-hook" -}}
  {{- $hook := index . 0 -}}
  {{- /* What lets the hook's own pod reach the apiserver, or pass a quota or a policy, is needed here too. */ -}}
  {{- $shared := pick $hook.written "pod" "resources" "timeout" "retries" "labels" "annotations" -}}
  {{- $written := merge (index . 2) (deepCopy $shared) (dict "namespace" $hook.namespace) -}}
  {{- $_ := set $written "serviceAccount" $hook.account -}}
  {{- /* An account that only the pod names has the hook's rights, and not these. */ -}}
  {{- $_ = unset (default dict ($written.pod).spec) "serviceAccountName" -}}
  {{- $added := dict "name" (print $hook.name "/" (index . 1)) "written" $written "isAdded" true -}}
  {{- range $key := list "chart" "at" "defaults" -}}
    {{- $_ := set $added $key (get $hook $key) -}}
  {{- end -}}
  {{- include "windlass/read-hook" $added -}}
  {{- $_ = set $hook "added" (append $hook.added $added) -}}
{{- end -}}

{{- define "windlass/read-timing" -}}
  {{- $written := .written -}}
  {{- $phases := list "pre-install" "pre-upgrade" -}}
  {{- if hasKey $written "phases" -}}
    {{- include "windlass/check-kind" (list .at "phases" $written.phases "slice") -}}
    {{- $phases = uniq $written.phases -}}
  {{- else if and (ne (first .command) "migrate") $written.schedule -}}
    {{- $phases = list -}}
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
