{{/* Saving an object that moves from a template to a script's `ensure`, where the script runs too late to do so itself. */}}

{{/*
Helm prunes such an object between the `pre-upgrade` and the `post-upgrade` hooks. So if the `hook` is not among the
former, this adds one `into` a dict that marks the object `keep`. Only the hook's rules tell which objects it may ensure.
*/}}
{{- define "windlass/add-keeper" -}}
  {{- $hook := .hook -}}
  {{- $release := $hook.chart.Release -}}
  {{- $ensures := false -}}
  {{- range $path, $text := $hook.files -}}
    {{- $ensures = or $ensures (and (eq (ext $path) ".star" | or (eq $path (clean (toString $hook.written.script)))) (contains ".ensure(" $text)) -}}
  {{- end -}}
  {{- $steps := list -}}
  {{- if and $release.IsUpgrade $ensures (not (has "pre-upgrade" $hook.phases)) -}}
    {{- $verbsByObject := dict -}}
    {{- range $rule := $hook.rules -}}
      {{- if and (has $rule.resource (list "secrets" "configmaps")) (has $rule.namespace (list "" $release.Namespace)) -}}
        {{- $verbs := ternary (list "get" "create" "patch") $rule.verbs (has "*" $rule.verbs) -}}
        {{- range $name := $rule.names -}}
          {{- $object := print $rule.resource "/" $name -}}
          {{- $_ := set $verbsByObject $object (concat (dig $object list $verbsByObject) $verbs) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}

    {{- range $object, $verbs := $verbsByObject -}}
      {{- $resource := dir $object -}}{{- $name := base $object -}}
      {{- $marks := dict -}}
      {{- if and (has "get" $verbs) (has "create" $verbs) -}}
        {{- $kind := ternary "Secret" "ConfigMap" (eq $resource "secrets") -}}
        {{- $marks = lookup "v1" $kind $release.Namespace $name | dig "metadata" "annotations" dict -}}
      {{- end -}}
      {{- $isOwn := and (eq (get $marks "meta.helm.sh/release-name") $release.Name) (eq (get $marks "meta.helm.sh/release-namespace") $release.Namespace) -}}
      {{- if and $isOwn (ne (get $marks "helm.sh/resource-policy") "keep") -}}
        {{- if not (has "patch" $verbs) -}}
          {{- fail (printf "%s: %s came from a template, so Helm deletes it once the chart drops that. To mark it `helm.sh/resource-policy: keep` for `ensure` takes the rule {resource: %s, name: %q, verbs: [get, create, patch]} under `allow`" $hook.at $object $resource $name) -}}
        {{- end -}}
        {{- $keep := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) -}}
        {{- $steps = append $steps (dict "patch" (dict "resource" $resource "name" $name "merge" $keep)) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- if $steps -}}
    {{- $_ := set .into "keep" (dict "phases" (list "pre-upgrade") "steps" $steps) -}}
  {{- end -}}
{{- end -}}
