{{/* What the chart's values may say of its hooks. */}}

{{/*
Reads the values of a `chart` `into` a dict of settings: `image`, `pullPolicy`, `resources`, `pod`, `metadata`,
`followed` and `record`. `image` is the default. With a `key`, only that key of the values is read.
*/}}
{{- define "windlass/read-settings" -}}
  {{- $values := ternary .chart.Values dict (empty .key) -}}
  {{- $global := ternary $values.global dict (kindIs "map" $values.global) -}}
  {{- $_ := set . "at" (printf "the values of %s" .chart.Chart.Name) -}}
  {{- $_ = set . "values" $values -}}
  {{- $_ = set . "global" $global -}}

  {{- /* Each layer is the `key` of the values and what is `given` there. A later one wins. */ -}}
  {{- $layers := list -}}
  {{- if kindIs "map" $global.windlass -}}
    {{- $layers = append $layers (dict "key" "global.windlass" "given" $global.windlass) -}}
  {{- end -}}
  {{- $key := default "windlass" .key -}}
  {{- $layers = append $layers (dict "key" $key "given" (default dict (get .chart.Values $key))) -}}
  {{- range $layers -}}
    {{- include "windlass/check-keys" (list $.at (printf "`%s`" .key) .given (list "image" "resources" "pod" "labels" "annotations" "record")) -}}
  {{- end -}}
  {{- $_ = set . "layers" $layers -}}

  {{- include "windlass/read-image" . -}}
  {{- include "windlass/read-pod-settings" . -}}
  {{- include "windlass/read-metadata-settings" . -}}
  {{- include "windlass/read-record-setting" . -}}
{{- end -}}

{{- define "windlass/read-image" -}}
  {{- $image := deepCopy .image -}}
  {{- $key := (last .layers).key -}}
  {{- $globalImage := ternary .global.image dict (kindIs "map" .global.image) -}}
  {{- include "windlass/follow-registry" (list $image $globalImage.registry) -}}
  {{- range $layer := .layers -}}
    {{- $given := default dict $layer.given.image -}}
    {{- include "windlass/check-keys" (list $.at (printf "`%s.image`" $layer.key) $given (list "registry" "repository" "tag" "digest" "pullPolicy")) -}}
    {{- /* An earlier digest would win over this tag. */ -}}
    {{- if $given.tag -}}
      {{- $_ := unset $image "digest" -}}
    {{- end -}}
    {{- range $part, $value := $given -}}
      {{- $_ := set $image $part (default (get $image $part) $value) -}}
    {{- end -}}
  {{- end -}}
  {{- include "windlass/follow-registry" (list $image .global.imageRegistry) -}}

  {{- $registry := default "" $image.registry | toString | trimSuffix "/" -}}
  {{- $reference := join "/" (compact (list $registry $image.repository)) -}}
  {{- with $image.tag -}}
    {{- $reference = printf "%s:%s" $reference (trimAll `"` (toJson .)) -}}
  {{- end -}}
  {{- with $image.digest -}}
    {{- $reference = printf "%s@%v" $reference . -}}
  {{- end -}}
  {{- include "windlass/check-pattern" (list .at (print $key ".image") $reference `^[a-zA-Z0-9\[][-._:/@\]a-zA-Z0-9]*$` "the parts of an image's reference") -}}
  {{- /* A tag is its owner's choice, so only one that names an older release says anything. The Job checks the rest. */ -}}
  {{- if regexMatch `:v?0\.1\.[0-9]+(@|$)` $reference -}}
    {{- fail (printf "%s: the image %s is older than the chart's library, windlass WINDLASS_VERSION; set `%s.image.tag`, or run `windlass init --image` with a newer one" .at $reference $key) -}}
  {{- end -}}
  {{- with $image.pullPolicy -}}
    {{- include "windlass/check-choice" (list $.at (print $key ".image.pullPolicy") . (list "Always" "IfNotPresent" "Never")) -}}
  {{- end -}}
  {{- $_ := set .into "image" $reference -}}
  {{- $_ = set .into "pullPolicy" $image.pullPolicy -}}
{{- end -}}

{{/*
Moves an image to the registry that a value of the chart names. Takes a list of the two. The image's `notFrom` has the
chart's own defaults: those tell where its other images are published, and name no mirror.
*/}}
{{- define "windlass/follow-registry" -}}
  {{- $image := index . 0 -}}{{- $registry := index . 1 -}}
  {{- if and (kindIs "string" $registry) $registry (not (contains "{{" $registry)) (not (has $registry (default list $image.notFrom))) -}}
    {{- $_ := set $image "registry" $registry -}}
  {{- end -}}
{{- end -}}

{{/*
`pod` and `resources` are lists of layers. `followed` has the keys of a pod's spec that the chart sets for its own pods,
for a hook that has no setting of its own. Those are not windlass's, so one of another shape is passed over.
*/}}
{{- define "windlass/read-pod-settings" -}}
  {{- /* Anything else, such as an account, a volume or a command, would hand the Job's rights to whoever sets values. */ -}}
  {{- $allowed := dict
    "metadata" (list "labels" "annotations")
    "spec" (list "nodeSelector" "nodeName" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" "schedulerName" "imagePullSecrets")
  -}}
  {{- $pods := list -}}
  {{- $resources := list -}}
  {{- range $layer := .layers -}}
    {{- $pod := deepCopy (default dict $layer.given.pod) -}}
    {{- include "windlass/check-keys" (list $.at (printf "`%s.pod`" $layer.key) $pod (list "metadata" "spec")) -}}
    {{- range $part, $keys := $allowed -}}
      {{- $_ := set $pod $part (default dict (get $pod $part)) -}}
      {{- include "windlass/check-keys" (list $.at (printf "`%s.pod.%s`" $layer.key $part) (get $pod $part) $keys) -}}
    {{- end -}}
    {{- $pods = append $pods $pod -}}
    {{- $resources = append $resources (default dict $layer.given.resources) -}}
    {{- include "windlass/check-keys" (list $.at (printf "`%s.resources`" $layer.key) (last $resources) (list "requests" "limits")) -}}
  {{- end -}}

  {{- $followed := dict "imagePullSecrets" (include "windlass/pull-secrets" (list .values.imagePullSecrets) | fromJsonArray) -}}
  {{- $tolerations := toJson .values.tolerations -}}
  {{- if and (hasPrefix "[{" $tolerations) (not (contains "{{" $tolerations)) -}}
    {{- $_ := set $followed "tolerations" .values.tolerations -}}
  {{- end -}}
  {{- $selector := include "windlass/plain-entries" (list .values.nodeSelector) | fromJson -}}
  {{- if and $selector (eq (len $selector) (len .values.nodeSelector)) -}}
    {{- $_ := set $followed "nodeSelector" $selector -}}
  {{- end -}}

  {{- $_ := set .into "pod" $pods -}}
  {{- $_ = set .into "resources" $resources -}}
  {{- $_ = set .into "followed" $followed -}}
  {{- $_ = set .into "globalPullSecrets" (include "windlass/pull-secrets" (list .global.imagePullSecrets) | fromJsonArray) -}}
{{- end -}}

{{/* Prints pull secrets as a pod has them, in JSON. Takes a list of one value: a name, `{name: …}`, or a list of either. */}}
{{- define "windlass/pull-secrets" -}}
  {{- $given := index . 0 -}}
  {{- $secrets := list -}}
  {{- range $secret := ternary $given (list $given) (kindIs "slice" $given) -}}
    {{- $name := $secret -}}
    {{- if kindIs "map" $secret -}}
      {{- $name = $secret.name -}}
    {{- end -}}
    {{- if and (kindIs "string" $name) (regexMatch `^[-.a-z0-9]+$` $name) -}}
      {{- $secrets = append $secrets (dict "name" $name) -}}
    {{- end -}}
  {{- end -}}
  {{- toJson (uniq $secrets) -}}
{{- end -}}

{{/*
Prints, in JSON, those entries of a map that can be used as they stand: scalars that are no template. Takes a list of one
value, which may be no map at all.
*/}}
{{- define "windlass/plain-entries" -}}
  {{- $given := index . 0 -}}
  {{- $entries := dict -}}
  {{- range $key, $value := ternary $given dict (kindIs "map" $given) -}}
    {{- if not (or (has (kindOf $value) (list "map" "slice" "invalid")) (contains "{{" (print $key $value))) -}}
      {{- $_ := set $entries $key $value -}}
    {{- end -}}
  {{- end -}}
  {{- toJson $entries -}}
{{- end -}}
