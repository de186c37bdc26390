{{/* Saving an object that moves from a template to a script's `ensure`, where the script runs too late to do so itself. */}}

{{/*
Helm prunes such an object between the `pre-upgrade` and the `post-upgrade` hooks. So if a hook is not among the
former, this adds one that marks the object `keep`. Only the hook's rules tell which objects it may ensure.
*/}}
{{- define "windlass/add-keeper" -}}
  {{- $hook := . -}}
  {{- $release := $hook.chart.Release -}}
  {{- $ensures := false -}}
  {{- range $path, $text := $hook.files -}}
    {{- $ensures = or $ensures (and (eq (ext $path) ".star" | or (eq $path (clean (toString $hook.written.script)))) (contains ".ensure(" $text)) -}}
  {{- end -}}
  {{- $steps := list -}}
  {{- if and $release.IsUpgrade $ensures (not (has "pre-upgrade" $hook.phases)) -}}
    {{- $verbsByObject := dict -}}
    {{- range $rule := $hook.rules -}}
      {{- if and (has $rule.resource (list "secrets" "configmaps")) (has $rule.namespace (list "" $hook.namespace)) -}}
        {{- $verbs := ternary (list "get" "create" "patch") $rule.verbs (has "*" $rule.verbs) -}}
        {{- if and (not $rule.names) (has "create" $verbs) (or (has "post-upgrade" $hook.phases) (not $hook.phases)) -}}
          {{- include "windlass/check-none-to-keep" (list $hook $rule.resource) -}}
        {{- end -}}
        {{- range $name := $rule.names -}}
          {{- $object := print $rule.resource "/" $name -}}
          {{- $_ := set $verbsByObject $object (concat (dig $object list $verbsByObject) $verbs) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}

    {{- range $object, $verbs := $verbsByObject -}}
      {{- $resource := dir $object -}}{{- $name := base $object -}}
      {{- $found := dict -}}
      {{- if and (has "get" $verbs) (has "create" $verbs) -}}
        {{- $found = lookup "v1" (ternary "Secret" "ConfigMap" (eq $resource "secrets")) $hook.namespace $name -}}
      {{- end -}}
      {{- if include "windlass/may-be-pruned" (list $release $found) -}}
        {{- if not (has "patch" $verbs) -}}
          {{- fail (printf "%s: %s came from a template, so Helm deletes it once the chart drops that. To mark it `helm.sh/resource-policy: keep` for `ensure` takes the rule {resource: %s, name: %q, verbs: [get, create, patch]} under `allow`" $hook.at $object $resource $name) -}}
        {{- end -}}
        {{- $keep := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) -}}
        {{- $steps = append $steps (dict "patch" (dict "resource" $resource "name" $name "merge" $keep)) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- if $steps -}}
    {{- include "windlass/add-hook" (list $hook "keep" (dict "phases" (list "pre-upgrade") "steps" $steps)) -}}
  {{- end -}}
{{- end -}}

{{/* A rule with no name does not say which object to mark, so any that Helm may prune fails. Takes a list of the hook and the resource. */}}
{{- define "windlass/check-none-to-keep" -}}
  {{- $hook := index . 0 -}}{{- $resource := index . 1 -}}
  {{- $release := $hook.chart.Release -}}
  {{- range $found := (lookup "v1" (ternary "Secret" "ConfigMap" (eq $resource "secrets")) $hook.namespace "").items -}}
    {{- if include "windlass/may-be-pruned" (list $release $found) -}}
      {{- fail (printf "%s: Helm may delete %s/%s before this hook's `ensure` runs. Give the rule for %s the `name` of what the script ensures, or add `pre-upgrade` to `phases`" $hook.at $resource $found.metadata.name $resource) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Prints `true` if an object is the release's own, and not marked `keep`. Takes a list of the release and the object. */}}
{{- define "windlass/may-be-pruned" -}}
  {{- $release := index . 0 -}}
  {{- $marks := dig "metadata" "annotations" dict (index . 1) -}}
  {{- $isOwn := and (eq (get $marks "meta.helm.sh/release-name") $release.Name) (eq (get $marks "meta.helm.sh/release-namespace") $release.Namespace) -}}
  {{- if and $isOwn (ne (get $marks "helm.sh/resource-policy") "keep") }}true{{ end -}}
{{- end -}}
