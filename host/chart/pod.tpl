{{/* The pod of a hook. */}}

{{/*
Puts the Job's pod template `into` a dict. It meets the `restricted` standard and names no uid, which OpenShift assigns.
Takes the `hook`, the `settings`, the container's `args`, and the `items` of the Secret.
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
  {{- $given := concat .settings.resources (list .hook.defaults.written.resources .hook.written.resources) | compact -}}
  {{- range $layer := $given -}}
    {{- include "windlass/merge" (list $resources $layer) -}}
  {{- end -}}
  {{- include "windlass/fit-resources" (dict "resources" $resources "given" $given) -}}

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
  {{- /* With `OnFailure`, the Job controller kills the last attempt as it starts, and deletes the pod with its log. */ -}}
  {{- $_ := set .into "spec" (dict
    "serviceAccountName" (default .hook.objectName .hook.account)
    "restartPolicy" "Never"
    "securityContext" $identity
    "containers" (list $container)
    "volumes" (list (dict "name" "input" "secret" (dict "secretName" .hook.objectName "items" .items)))
  ) -}}

  {{- $layers := concat .settings.pod (list .hook.defaults.written.pod .hook.written.pod) | compact -}}
  {{- $followed := dict -}}
  {{- range $key, $value := .settings.followed -}}
    {{- $isSet := false -}}
    {{- range $layer := $layers -}}
      {{- $isSet = or $isSet (hasKey (default dict $layer.spec) $key) -}}
    {{- end -}}
    {{- if and $value (not $isSet) -}}
      {{- $_ := set $followed $key $value -}}
    {{- end -}}
  {{- end -}}
  {{- with .settings.globalPullSecrets -}}
    {{- $_ := set $.into.spec "imagePullSecrets" (deepCopy .) -}}
  {{- end -}}
  {{- $own := dict "metadata" (dict "labels" (dict "windlass.dev/job" .hook.objectName)) -}}
  {{- range $layer := concat (list (dict "spec" $followed)) $layers (list $own) -}}
    {{- $layer = deepCopy $layer -}}
    {{- with ($layer.spec).imagePullSecrets -}}
      {{- $_ := set $layer.spec "imagePullSecrets" (include "windlass/pull-secrets" (list .) | fromJsonArray) -}}
    {{- end -}}
    {{- include "windlass/merge" (list $.into $layer) -}}
  {{- end -}}
  {{- range $map := compact (list .into.metadata.labels .into.metadata.annotations .into.spec.nodeSelector) -}}
    {{- include "windlass/make-texts" $map -}}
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
    {{- range $given := $.given -}}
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
