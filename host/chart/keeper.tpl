{{/* Saving an object that moves from a template to a script's `ensure`, where the script runs too late to do so itself. */}}

{{/*
Helm and Argo CD prune such an object between the `pre-upgrade` and the `post-upgrade` hooks. So if a hook is not among
the former, this adds one that marks the object to be kept. Only the hook's rules tell which objects it may ensure.
*/}}
{{- define "windlass/add-keeper" -}}
  {{- $hook := . -}}
  {{- $ensures := false -}}
  {{- range $path, $text := $hook.files -}}
    {{- $ensures = or $ensures (and (eq (ext $path) ".star" | or (eq $path (clean (toString $hook.written.script)))) (contains ".ensure(" $text)) -}}
  {{- end -}}
  {{- $keeper := dict "hook" $hook "steps" list -}}
  {{- if and $ensures (not (has "pre-upgrade" $hook.phases)) -}}
    {{- $verbsByObject := dict -}}
    {{- range $rule := $hook.rules -}}
      {{- if has $rule.resource (list "secrets" "configmaps") -}}
        {{- $namespace := default $hook.namespace $rule.namespace -}}
        {{- $verbs := ternary (list "get" "create" "patch") $rule.verbs (has "*" $rule.verbs) -}}
        {{- if and $hook.chart.Release.IsUpgrade (not $rule.names) (has "create" $verbs) (or (has "post-upgrade" $hook.phases) (not $hook.phases)) -}}
          {{- include "windlass/check-none-to-keep" (list $hook $rule.resource $namespace) -}}
        {{- end -}}
        {{- range $name := $rule.names -}}
          {{- $object := toJson (dict "resource" $rule.resource "namespace" $namespace "name" $name) -}}
          {{- $_ := set $verbsByObject $object (concat (dig $object list $verbsByObject) $verbs) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}

    {{- /* Argo CD renders every sync as an install, and runs its upgrade hooks too. Helm does not run those of an install. */ -}}
    {{- $addStep := ternary "windlass/keep-from-helm" "windlass/keep-from-argo" $hook.chart.Release.IsUpgrade -}}
    {{- range $object, $verbs := $verbsByObject -}}
      {{- if and (has "get" $verbs) (has "create" $verbs) -}}
        {{- include $addStep (list $keeper (fromJson $object) (has "patch" $verbs)) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- with $keeper.steps -}}
    {{- include "windlass/add-hook" (list $hook "keep" (dict "phases" (list "pre-upgrade") "steps" .)) -}}
  {{- end -}}
{{- end -}}

{{/* Adds a step to the keeper if Helm may prune the object. Takes a list of the keeper, the object, and whether it may be patched. */}}
{{- define "windlass/keep-from-helm" -}}
  {{- $keeper := index . 0 -}}{{- $object := index . 1 -}}
  {{- $found := lookup "v1" (ternary "Secret" "ConfigMap" (eq $object.resource "secrets")) $object.namespace $object.name -}}
  {{- if include "windlass/may-be-pruned" (list $keeper.hook.chart.Release $found) -}}
    {{- if not (index . 2) -}}
      {{- fail (printf "%s: %s/%s came from a template, so Helm deletes it once the chart drops that. To mark it `helm.sh/resource-policy: keep` for `ensure` takes the rule {resource: %s, name: %q, verbs: [get, create, patch]} under `allow`" $keeper.hook.at $object.resource $object.name $object.resource $object.name) -}}
    {{- end -}}
    {{- $_ := set $object "merge" (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) -}}
    {{- $_ = set $keeper "steps" (append $keeper.steps (dict "patch" $object)) -}}
  {{- end -}}
{{- end -}}

{{/*
Takes the same. Argo CD has no `lookup`, so the step itself looks. It runs before a first sync too, when an account or a
namespace from the chart's templates is still missing, so a hook that may need one gets no step.
*/}}
{{- define "windlass/keep-from-argo" -}}
  {{- $keeper := index . 0 -}}{{- $object := index . 1 -}}
  {{- $hook := $keeper.hook -}}
  {{- $namespaces := uniq (list $hook.chart.Release.Namespace $hook.namespace $object.namespace) -}}
  {{- if and (index . 2) (not $hook.account) (eq (len $namespaces) 1) (not (include "windlass/is-alone" $hook.chart)) -}}
    {{- $marks := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false" "argocd.argoproj.io/compare-options" "IgnoreExtraneous" -}}
    {{- $isUnmarked := dict "field" (list "metadata" "annotations" "argocd.argoproj.io/compare-options") "notIn" (list "IgnoreExtraneous") -}}
    {{- $step := merge $object (dict "optional" true "where" (list $isUnmarked) "merge" (dict "metadata" (dict "annotations" $marks))) -}}
    {{- $_ := set $keeper "steps" (append $keeper.steps (dict "patch" $step)) -}}
  {{- end -}}
{{- end -}}

{{/*
A rule with no name does not say which object to mark, so any that Helm may prune fails, unless the library made it.
Takes a list of the hook, the resource and the namespace.
*/}}
{{- define "windlass/check-none-to-keep" -}}
  {{- $hook := index . 0 -}}{{- $resource := index . 1 -}}
  {{- range $found := (lookup "v1" (ternary "Secret" "ConfigMap" (eq $resource "secrets")) (index . 2) "").items -}}
    {{- $isLibrarys := pick (default dict $found.metadata.labels) "windlass.dev/anchor" "windlass.dev/job" -}}
    {{- if and (not $isLibrarys) (include "windlass/may-be-pruned" (list $hook.chart.Release $found)) -}}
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
