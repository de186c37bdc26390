{{/* The pod, and what the chart's values may say of it. */}}

{{/*
Reads `image`, `pullPolicy`, `resources` and `pod` from the values `into` a dict. `image` is the default. With a `key`,
only that key of the values is read, and `global` is not.
*/}}
{{- define "windlass/read-settings" -}}
  {{- $key := default "windlass" .key -}}
  {{- $at := printf "the values of %s" .chart.Chart.Name -}}
  {{- $given := default dict (get .chart.Values $key) -}}
  {{- $global := ternary dict (default dict .chart.Values.global) (not (empty .key)) -}}
  {{- include "windlass/check-keys" (list $at (printf "`%s`" $key) $given (list "image" "resources" "pod")) -}}

  {{- $image := default dict $given.image -}}
  {{- include "windlass/check-keys" (list $at (printf "`%s.image`" $key) $image (list "registry" "repository" "tag" "digest" "pullPolicy")) -}}
  {{- $registry := coalesce $global.imageRegistry $image.registry .image.registry | default "" | toString | trimSuffix "/" -}}
  {{- $reference := join "/" (compact (list $registry (default .image.repository $image.repository))) -}}
  {{- with default .image.tag $image.tag -}}
    {{- $reference = printf "%s:%s" $reference (trimAll `"` (toJson .)) -}}
  {{- end -}}
  {{- /* The default's digest would win over a tag that the values give. */ -}}
  {{- with default (ternary .image.digest "" (empty $image.tag)) $image.digest -}}
    {{- $reference = printf "%s@%v" $reference . -}}
  {{- end -}}
  {{- include "windlass/check-pattern" (list $at (print $key ".image") $reference `^[a-zA-Z0-9\[][-._:/@\]a-zA-Z0-9]*$` "the parts of an image's reference") -}}
  {{- /* A tag is its owner's choice, so only one that names an older release says anything. The Job checks the rest. */ -}}
  {{- if regexMatch `:v?0\.1\.[0-9]+(@|$)` $reference -}}
    {{- fail (printf "%s: the image %s is older than the chart's library, windlass WINDLASS_VERSION; set `%s.image.tag`, or run `windlass init --image` with a newer one" $at $reference $key) -}}
  {{- end -}}
  {{- with $image.pullPolicy -}}
    {{- include "windlass/check-choice" (list $at (print $key ".image.pullPolicy") . (list "Always" "IfNotPresent" "Never")) -}}
  {{- end -}}

  {{- /* Anything else, such as an account, a volume or a command, would hand the Job's rights to whoever sets values. */ -}}
  {{- $pod := deepCopy (default dict $given.pod) -}}
  {{- include "windlass/check-keys" (list $at (printf "`%s.pod`" $key) $pod (list "metadata" "spec")) -}}
  {{- $allowed := dict
    "metadata" (list "labels" "annotations")
    "spec" (list "nodeSelector" "nodeName" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" "schedulerName" "imagePullSecrets")
  -}}
  {{- range $part, $keys := $allowed -}}
    {{- $_ := set $pod $part (default dict (get $pod $part)) -}}
    {{- include "windlass/check-keys" (list $at (printf "`%s.pod.%s`" $key $part) (get $pod $part) $keys) -}}
  {{- end -}}
  {{- $pullSecrets := list -}}
  {{- range $secret := concat (default list $global.imagePullSecrets) (default list $pod.spec.imagePullSecrets) -}}
    {{- $pullSecrets = append $pullSecrets (ternary $secret (dict "name" $secret) (kindIs "map" $secret)) -}}
  {{- end -}}
  {{- if $pullSecrets -}}
    {{- $_ := set $pod.spec "imagePullSecrets" (uniq $pullSecrets) -}}
  {{- end -}}

  {{- $resources := default dict $given.resources -}}
  {{- include "windlass/check-keys" (list $at (printf "`%s.resources`" $key) $resources (list "requests" "limits")) -}}
  {{- $_ := set .into "image" $reference -}}
  {{- $_ := set .into "pullPolicy" $image.pullPolicy -}}
  {{- $_ := set .into "resources" $resources -}}
  {{- $_ := set .into "pod" $pod -}}
{{- end -}}

{{/*
Puts the Job's pod template `into` a dict. It meets the `restricted` standard and names no uid, which OpenShift assigns.
Takes the `hook`, the `settings`, the Job's `name`, the container's `args`, and the `items` of the Secret.
*/}}
{{- define "windlass/pod" -}}
  {{- $identity := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") -}}
  {{- $confinement := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}

  {{- /* Parsing a large file takes many times its size, and a compressed one may be large. */ -}}
  {{- $memory := "128Mi" -}}
  {{- range $path, $contents := .hook.files -}}
    {{- if or (gt (len $contents) 262144) (has (ext $path) (list ".gz" ".xz")) -}}
      {{- $memory = "512Mi" -}}
    {{- end -}}
  {{- end -}}
  {{- $resources := dict "requests" (dict "cpu" "10m" "memory" "64Mi") "limits" (dict "cpu" "200m" "memory" $memory) -}}
  {{- include "windlass/merge" (list $resources .settings.resources) -}}
  {{- include "windlass/merge" (list $resources (default dict .hook.written.resources)) -}}
  {{- include "windlass/fit-resources" (dict "resources" $resources "given" (list .settings.resources .hook.written.resources)) -}}

  {{- $container := dict
    "name" "windlass"
    "image" .settings.image
    "command" (list "windlass")
    "args" .args
    "resources" $resources
    "securityContext" $confinement
    "terminationMessagePolicy" "FallbackToLogsOnError"
    "volumeMounts" (list (dict "name" "input" "mountPath" "/etc/windlass" "readOnly" true))
  -}}
  {{- with .settings.pullPolicy -}}
    {{- $_ := set $container "imagePullPolicy" . -}}
  {{- end -}}
  {{- $_ := set .into "spec" (dict
    "serviceAccountName" .name
    "restartPolicy" (ternary "Never" "OnFailure" (eq .hook.retries 0))
    "securityContext" $identity
    "containers" (list $container)
    "volumes" (list (dict "name" "input" "secret" (dict "secretName" .name "items" .items)))
  ) -}}
  {{- include "windlass/merge" (list .into .settings.pod) -}}
  {{- include "windlass/merge" (list .into (default dict .hook.written.pod)) -}}
  {{- include "windlass/merge" (list .into (dict "metadata" (dict "labels" (dict "windlass.dev/job" .name)))) -}}

  {{- /* These take only strings, and `--set inject=false` gives a boolean. */ -}}
  {{- range $map := compact (list .into.metadata.labels .into.metadata.annotations .into.spec.nodeSelector) -}}
    {{- range $key, $value := $map -}}
      {{- if kindIs "invalid" $value -}}
        {{- $_ := unset $map $key -}}
      {{- else if not (kindIs "string" $value) -}}
        {{- $_ := set $map $key (toJson $value) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/*
The server refuses a request that is above its limit. So where only one of the two is among the `given` resources, the
default for the other gives way to it in `resources`.
*/}}
{{- define "windlass/fit-resources" -}}
  {{- $requests := default dict .resources.requests -}}
  {{- $limits := default dict .resources.limits -}}
  {{- range $name := list "cpu" "memory" -}}
    {{- $isGiven := dict -}}
    {{- range $given := compact $.given -}}
      {{- range $part, $amounts := $given -}}
        {{- if hasKey (default dict $amounts) $name -}}
          {{- $_ := set $isGiven $part true -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
    {{- $request := get $requests $name -}}
    {{- $limit := get $limits $name -}}
    {{- if and $limit (gt (float64 (include "windlass/quantity" $request)) (float64 (include "windlass/quantity" $limit))) -}}
      {{- if not $isGiven.limits -}}
        {{- $_ := set $limits $name $request -}}
      {{- else if not $isGiven.requests -}}
        {{- $_ := set $requests $name $limit -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Prints a quantity, such as 200m or 1Gi, as a plain number. */}}
{{- define "windlass/quantity" -}}
  {{- $unit := regexFind `[a-zA-Z]*$` (toString .) -}}
  {{- $factors := dict "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
  {{- mulf (trimSuffix $unit (toString .) | float64) (dig $unit 1 $factors) -}}
{{- end -}}

{{/*
Merges the second of two maps into the first. Maps are merged, null removes a key, and a list replaces the old one,
except for those whose items have names. An item of `containers` with no name is windlass's own.
*/}}
{{- define "windlass/merge" -}}
  {{- $base := index . 0 -}}
  {{- range $key, $value := deepCopy (index . 1) -}}
    {{- $old := get $base $key -}}
    {{- if kindIs "invalid" $value -}}
      {{- $_ := unset $base $key -}}
    {{- else if and (kindIs "map" $old) (kindIs "map" $value) -}}
      {{- include "windlass/merge" (list $old $value) -}}
    {{- else if and (kindIs "slice" $old) (kindIs "slice" $value) (has $key (list "containers" "volumes" "volumeMounts" "env" "imagePullSecrets")) -}}
      {{- range $item := $value -}}
        {{- $namesake := dict -}}
        {{- range $oldItem := $old -}}
          {{- if eq $oldItem.name (default "windlass" $item.name) -}}
            {{- $namesake = $oldItem -}}
          {{- end -}}
        {{- end -}}
        {{- if $namesake -}}
          {{- include "windlass/merge" (list $namesake $item) -}}
        {{- else -}}
          {{- $_ := set $base $key (append (get $base $key) $item) -}}
        {{- end -}}
      {{- end -}}
    {{- else -}}
      {{- $_ := set $base $key $value -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
