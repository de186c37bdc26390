{{/* What a hook's container is given: its arguments, and a Secret with its values and files. */}}

{{/* Puts the container's `args`, the `secret` that they refer to, and its `items` in the volume `into` a dict. */}}
{{- define "windlass/input" -}}
  {{- $hook := .hook -}}
  {{- $release := $hook.chart.Release -}}

  {{- /* The pod needs time to start, and the run to report a wait that has expired. */ -}}
  {{- $deadline := sub $hook.seconds (min 30 (div $hook.seconds 5)) -}}
  {{- $longestWait := sub $deadline (min 30 (div $deadline 5)) -}}
  {{- /* This flag comes first, so that it is the one that a windlass which knows too few of them names. */ -}}
  {{- $args := concat $hook.command (list "--needs-windlass=WINDLASS_VERSION") $hook.flags (list
    "--release" $release.Name "-n" $hook.namespace "--hook" (include "windlass/identity" $hook | replace "$" "$$")
    "-f" "/etc/windlass/values.json"
    "--deadline" (print $deadline "s") "--wait-timeout" (print $longestWait "s") "--retry-for" "30s"
  ) -}}
  {{- if ne $hook.namespace $release.Namespace -}}
    {{- $args = concat $args (list "--release-namespace" $release.Namespace) -}}
  {{- end -}}

  {{- /* Helm strips `<no value>` from what it renders, so a text that holds those words has them escaped. */ -}}
  {{- $texts := dict "values.json" (toRawJson $hook.values | replace "<no value>" `\u003cno value>`) -}}
  {{- if $hook.ceiling -}}
    {{- $_ := set $texts "allow.json" (toRawJson $hook.ceiling) -}}
    {{- $args = concat $args (list "--allow" "/etc/windlass/allow.json") -}}
  {{- end -}}
  {{- $items := list -}}
  {{- $bytes := 0 -}}
  {{- range $key, $text := $texts -}}
    {{- $items = append $items (dict "key" $key "path" $key) -}}
    {{- $bytes = add $bytes (len $text) -}}
  {{- end -}}
  {{- $secret := dict "apiVersion" "v1" "kind" "Secret" "metadata" (dict "namespace" $hook.namespace) "stringData" $texts -}}

  {{- if $hook.files -}}
    {{- $data := dict -}}
    {{- range $path, $contents := $hook.files -}}
      {{- $key := print "file-" (len $data) -}}
      {{- $_ := set $data $key (b64enc $contents) -}}
      {{- $items = append $items (dict "key" $key "path" (print "files/" $path)) -}}
      {{- $bytes = add $bytes (len $contents) -}}
    {{- end -}}
    {{- $_ := set $secret "data" $data -}}
    {{- $args = concat $args (list "--files" "/etc/windlass/files") -}}
  {{- end -}}
  {{- if gt $bytes 1048576 -}}
    {{- fail (printf "%s: its values and files take %d bytes, and a Secret holds 1048576; compress the files with xz, or split the hook" $hook.at $bytes) -}}
  {{- end -}}
  {{- /* A client-side apply, which is Argo CD's default, copies an object into an annotation of at most 256 KiB. */ -}}
  {{- if gt $bytes 131072 -}}
    {{- $_ := set $secret.metadata "annotations" (dict "argocd.argoproj.io/sync-options" "ServerSideApply=true") -}}
  {{- end -}}

  {{- $_ := set .into "args" $args -}}
  {{- $_ := set .into "items" $items -}}
  {{- $_ := set .into "secret" $secret -}}
{{- end -}}
