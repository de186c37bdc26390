{{/* A hook that also runs between deployments, as a CronJob. */}}

{{/*
If a hook has a `schedule`, adds its twin to its `added`. The twin has the same task, and ordinary objects under a name
of their own, since Helm removes those of a hook.
*/}}
{{- define "windlass/add-schedule" -}}
  {{- with $schedule := .written.schedule -}}
    {{- $pattern := `^(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([-,*/?0-9a-zA-Z]+ +){4}[-,*/?0-9a-zA-Z]+)$` -}}
    {{- include "windlass/check-pattern" (list $.at "schedule" $schedule $pattern "five fields as in a crontab, or a word such as @daily") -}}
    {{- $twin := omit $ "added" -}}
    {{- /* A CronJob's name may have 52 characters. */ -}}
    {{- $name := include "windlass/hashed-name" (list (list (trunc 34 (print $.chart.Release.Name "-" $.name)) "schedule") $.objectName) -}}
    {{- $run := dict "name" $name "phases" list "flags" list "rules" list "waits" 0 -}}
    {{- $_ := set (set (set $twin "objectName" $name) "phases" list) "runs" (dict "schedule" $run) -}}
    {{- $_ = set $ "added" (append $.added $twin) -}}
  {{- end -}}
{{- end -}}

{{/* As `windlass/job`, for that twin. A run that is still under way holds up the next. */}}
{{- define "windlass/cron-job" -}}
  {{- include "windlass/job-spec" . -}}
  {{- range $map := list .metadata.labels .metadata.annotations -}}
    {{- include "windlass/make-texts" $map -}}
  {{- end -}}
  {{- $template := dict "metadata" (omit .metadata "name") "spec" .spec -}}
  {{- $spec := dict "schedule" .hook.written.schedule "concurrencyPolicy" "Forbid" "jobTemplate" $template -}}
  {{- $_ := set . "object" (dict "apiVersion" "batch/v1" "kind" "CronJob" "metadata" dict "spec" $spec) -}}
{{- end -}}
