{{/* A helper's result: where it is stored, and what removes it. */}}

{{/* Makes the hook a helper, whose result is stored. Adds `result`: the `resource`, `name` and `key` that hold it. */}}
{{- define "windlass/read-into" -}}
  {{- $into := .written.into -}}
  {{- include "windlass/check-keys" (list .at "`into`" $into (list "configMap" "secret" "key" "labels")) -}}
  {{- $holder := include "windlass/one-of" (list .at "`into`" $into (list "configMap" "secret")) -}}
  {{- $name := get $into $holder -}}
  {{- include "windlass/check-object-name" (list .at (print "into." $holder) $name) -}}
  {{- $flags := list "--into" (printf "%s/%s" (lower $holder) $name) -}}
  {{- if hasKey $into "key" -}}
    {{- include "windlass/check-pattern" (list .at "into.key" $into.key `^[-._a-zA-Z0-9]{1,100}$` "a key, such as values.yaml") -}}
    {{- $flags = append $flags (print "--into-key=" $into.key) -}}
  {{- end -}}
  {{- if hasKey $into "labels" -}}
    {{- include "windlass/check-kind" (list .at "into.labels" $into.labels "map") -}}
    {{- range $key, $value := $into.labels -}}
      {{- include "windlass/check-pattern" (list $.at "into.labels" $key `^[a-zA-Z0-9][-._/a-zA-Z0-9]*$` "a map with label keys") -}}
      {{- include "windlass/check-pattern" (list $.at (print "into.labels." $key) $value `^[-._a-zA-Z0-9]{1,63}$` "a label's value") -}}
      {{- $flags = concat $flags (list "--into-label" (printf "%s=%s" $key $value)) -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set . "flags" (concat .flags $flags) -}}
  {{- $_ := set . "result" (dict "resource" (print (lower $holder) "s") "name" $name "key" (default "values.yaml" $into.key)) -}}

  {{- /* The result is applied, and an apply has the name in its URL, so even its `create` can be limited by name. */ -}}
  {{- $rule := dict "resource" .result.resource "namespace" .namespace "names" (list $name) "verbs" (list "create" "patch") "isApplied" true -}}
  {{- $_ := set . "rules" (append .rules $rule) -}}

  {{- /* A rollback runs the hooks of the revision that it returns to, and so brings back that one's result. A
  result that only an install makes is the same in every revision, and must not be made anew. */ -}}
  {{- range $when := list "pre" "post" -}}
    {{- if has (print $when "-upgrade") $.phases -}}
      {{- $_ := set $ "phases" (uniq (append $.phases (print $when "-rollback"))) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/*
If the `hook` is a helper, adds its result to the chart's `results`, and adds a hook that removes it after an
uninstall. That takes a Job, since the object may hold other people's keys.
*/}}
{{- define "windlass/add-remover" -}}
  {{- with $result := .hook.result -}}
    {{- $place := printf "the key %s of %s/%s" $result.key $result.resource $result.name -}}
    {{- if ne $.hook.namespace $.hook.chart.Release.Namespace -}}
      {{- $place = printf "%s in %s" $place $.hook.namespace -}}
    {{- end -}}
    {{- with get $.results $place -}}
      {{- fail (printf "%s: the hook %s stores its result under %s, as %s in %s does; give one another `into.key`" $.hook.at $.hook.name $place .name .at) -}}
    {{- end -}}
    {{- $_ := set $.results $place (pick $.hook "name" "at") -}}
    {{- $written := dict
      "phases" (list "post-delete") "weight" (add1 (max 0 $.hook.weight))
      "guest" "steps" "task" "remove-result" "values" $result
      "allow" (list (dict "resource" $result.resource "name" $result.name "verbs" (list "get" "patch" "delete")))
    -}}
    {{- /* An existing account may be the chart's own, which has gone by then. So this is the last that happens before. */ -}}
    {{- if $.hook.account -}}
      {{- $written = merge (dict "phases" (list "pre-delete") "weight" 999999999) $written -}}
    {{- end -}}
    {{- include "windlass/add-hook" (list $.hook "remove-result" $written) -}}
  {{- end -}}
{{- end -}}
