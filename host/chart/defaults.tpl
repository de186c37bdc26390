{{/* hooks/_defaults.yaml, and the keys of a hook that fit it into its chart. */}}

{{/* Prints the keys that the file may have, in JSON. */}}
{{- define "windlass/default-keys" -}}
  ["labels", "annotations", "namespace", "serviceAccount", "pod", "resources", "timeout", "retries", "ttl", "record"]
{{- end -}}

{{/* Reads the file, if the `chart` has it, `into` a dict: `at` and `written`. */}}
{{- define "windlass/read-defaults" -}}
  {{- $found := dict -}}
  {{- range $path, $_ := .chart.Files.Glob "hooks/_defaults.{yaml,yml}" -}}
    {{- include "windlass/read-file" (dict "chart" $.chart "path" $path "hooks" $found) -}}
  {{- end -}}
  {{- $_ := set .into "written" dict -}}
  {{- range $defaults := $found -}}
    {{- $known := include "windlass/default-keys" . | fromJsonArray -}}
    {{- include "windlass/check-keys" (list $defaults.at "the file" $defaults.written $known) -}}
    {{- include "windlass/check-pod" $defaults -}}
    {{- $_ := set (set $.into "at" $defaults.at) "written" $defaults.written -}}
  {{- end -}}
{{- end -}}

{{/*
Fills in what a hook leaves out from its `defaults`, and adds its `namespace` and perhaps its `account`. An empty text
is how charts leave a name unset, and a typed null sets a default aside. Maps are not filled in here: they are merged in
layers where they are used, so that a null can remove what any layer below has set.
*/}}
{{- define "windlass/apply-defaults" -}}
  {{- $written := .written -}}
  {{- range $key := list "namespace" "serviceAccount" -}}
    {{- if eq (toJson (get $written $key)) `""` -}}
      {{- $_ := unset $written $key -}}
    {{- end -}}
  {{- end -}}
  {{- $defaults := deepCopy .defaults -}}
  {{- range $key := include "windlass/default-keys" . | fromJsonArray -}}
    {{- if and (hasKey $written $key) (kindIs "invalid" (index $written $key)) -}}
      {{- $_ := unset $written $key -}}
      {{- $_ = unset $defaults.written $key -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set . "defaults" $defaults -}}
  {{- range $key, $value := omit $defaults.written "labels" "annotations" "pod" "resources" -}}
    {{- if not (hasKey $written $key) -}}
      {{- $_ := set $written $key $value -}}
    {{- end -}}
  {{- end -}}

  {{- $_ := set . "namespace" .chart.Release.Namespace -}}
  {{- if not (has (toJson $written.namespace) (list "null" `""`)) -}}
    {{- include "windlass/check-namespace" (list .at "namespace" $written.namespace) -}}
    {{- $_ := set . "namespace" $written.namespace -}}
  {{- end -}}
  {{- if not (has (toJson $written.serviceAccount) (list "null" `""`)) -}}
    {{- include "windlass/check-object-name" (list .at "serviceAccount" $written.serviceAccount) -}}
    {{- $_ := set . "account" $written.serviceAccount -}}
  {{- end -}}
{{- end -}}

{{/* Checks the `pod` and the `resources` that are `written` in a hook, or in the defaults. */}}
{{- define "windlass/check-pod" -}}
  {{- range $key, $parts := dict "pod" (list "metadata" "spec") "resources" (list "requests" "limits") -}}
    {{- if hasKey $.written $key -}}
      {{- include "windlass/check-kind" (list $.at $key (get $.written $key) "map") -}}
      {{- include "windlass/check-keys" (list $.at (printf "`%s`" $key) (get $.written $key) $parts) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
