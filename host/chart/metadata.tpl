{{/* The labels and annotations that a chart gives to the objects of its hooks. */}}

{{/* Adds `metadata` to the settings: Helm's standard labels, and over them what the values give. */}}
{{- define "windlass/read-metadata-settings" -}}
  {{- $chart := .chart.Chart -}}
  {{- $standard := dict
    "app.kubernetes.io/name" (ternary (default $chart.Name .values.nameOverride) $chart.Name (kindIs "string" .values.nameOverride))
    "app.kubernetes.io/instance" .chart.Release.Name
    "app.kubernetes.io/version" $chart.AppVersion
    "app.kubernetes.io/managed-by" .chart.Release.Service
    "helm.sh/chart" (print $chart.Name "-" $chart.Version)
  -}}
  {{- $metadata := dict "labels" dict "annotations" dict -}}
  {{- range $key, $value := ternary dict $standard (not (empty (include "windlass/is-alone" .chart))) -}}
    {{- with regexReplaceAll `[^-._a-zA-Z0-9]` $value "_" | trunc 63 | trimAll "-._" -}}
      {{- $_ := set $metadata.labels $key . -}}
    {{- end -}}
  {{- end -}}

  {{- range $part, $common := dict "labels" "commonLabels" "annotations" "commonAnnotations" -}}
    {{- range $key, $value := include "windlass/plain-entries" (list (get $.values $common)) | fromJson -}}
      {{- if not (include "windlass/is-reserved" $key) -}}
        {{- $_ := set (get $metadata $part) $key $value -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- range $layer := .layers -}}
    {{- include "windlass/add-metadata" (dict "at" $.at "prefix" (print $layer.key ".") "given" $layer.given "into" $metadata) -}}
  {{- end -}}
  {{- $_ := set .into "metadata" $metadata -}}
{{- end -}}

{{/* Checks the `labels` and `annotations` that are `given`, and merges them `into` some metadata. A null removes one. */}}
{{- define "windlass/add-metadata" -}}
  {{- range $part := list "labels" "annotations" -}}
    {{- $place := print (default "" $.prefix) $part -}}
    {{- with $entries := get $.given $part -}}
      {{- include "windlass/check-kind" (list $.at $place $entries "map") -}}
      {{- range $key, $value := $entries -}}
        {{- if include "windlass/is-reserved" $key -}}
          {{- fail (printf "%s: `%s` cannot have the key %s, which would change when a hook runs, or how long its rights last and who has them" $.at $place $key) -}}
        {{- else if has (kindOf $value) (list "map" "slice") -}}
          {{- fail (printf "%s: `%s.%s` must be a text" $.at $place $key) -}}
        {{- end -}}
      {{- end -}}
      {{- include "windlass/merge" (list (get $.into $part) $entries) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Prints `true` for a key that only the library may set. An `aggregate-to` label would add a hook's rights to other roles. */}}
{{- define "windlass/is-reserved" -}}
  {{- $pattern := `^(helm\.sh/(hook|resource-policy)|meta\.helm\.sh/|argocd\.argoproj\.io/hook|(.*\.)?windlass\.dev/)|aggregate-to` -}}
  {{- if regexMatch $pattern . }}true{{ end -}}
{{- end -}}

{{/* Prints an object, with the chart's metadata below its own. Takes a list of the two. */}}
{{- define "windlass/print" -}}
  {{- $object := index . 0 -}}
  {{- $metadata := deepCopy (index . 1) -}}
  {{- $options := "argocd.argoproj.io/sync-options" -}}
  {{- $allOptions := compact (list (get $metadata.annotations $options) (dig "annotations" $options "" $object.metadata)) -}}
  {{- include "windlass/merge" (list $metadata $object.metadata) -}}
  {{- with $allOptions -}}
    {{- $_ := set $metadata.annotations $options (join "," .) -}}
  {{- end -}}
  {{- range $part := list "labels" "annotations" -}}
    {{- include "windlass/make-texts" (get $metadata $part) -}}
    {{- if not (get $metadata $part) -}}
      {{- $_ := unset $metadata $part -}}
    {{- end -}}
  {{- end -}}
  {{- printf "\n---\n%s" (toYaml (set $object "metadata" $metadata)) -}}
{{- end -}}

{{/* Labels and their like take only strings, and `--set inject=false` gives a boolean. This changes the map that it is given. */}}
{{- define "windlass/make-texts" -}}
  {{- range $key, $value := . -}}
    {{- if kindIs "invalid" $value -}}
      {{- $_ := unset $ $key -}}
    {{- else if not (kindIs "string" $value) -}}
      {{- $_ := set $ $key (toJson $value) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
