{{/* A hook's `steps`: checking them, and deriving the same rules that `windlass rbac` does. */}}

{{- define "windlass/read-steps" -}}
  {{- include "windlass/check-kind" (list .at "steps" .written.steps "slice") -}}
  {{- $_ := set . "command" (list "run" "steps" "run") -}}
  {{- $_ := set . "values" (pick .written "steps") -}}

  {{- $target := list "resource" "name" "selector" "fieldSelector" "all" "namespace" "clusterWide" "where" "optional" -}}
  {{- $keys := dict
    "delete" (concat $target (list "cascade" "wait" "timeout"))
    "patch" (concat $target (list "merge" "subresource"))
    "restart" $target
    "wait" (concat $target (list "until" "timeout"))
    "apply" (list "files" "force")
  -}}
  {{- $verbs := keys $keys | sortAlpha -}}
  {{- range $index, $step := .written.steps -}}
    {{- $at := printf "%s: step %d" $.at (add1 $index) -}}
    {{- include "windlass/check-keys" (list $at "a step" $step (append $verbs "onFailure")) -}}
    {{- $verb := include "windlass/one-of" (list $at "a step" $step $verbs) -}}
    {{- $body := get $step $verb -}}
    {{- include "windlass/check-keys" (list $at (printf "`%s`" $verb) $body (get $keys $verb)) -}}
    {{- include "windlass/check-options" (dict "at" $at "verb" $verb "options" (merge (pick $step "onFailure") $body)) -}}
    {{- if eq $verb "apply" -}}
      {{- include "windlass/check-filled-list" (list $at "files" $body.files) -}}
      {{- range $path := $body.files -}}
        {{- include "windlass/add-file" (list $ $at "files" $path) -}}
      {{- end -}}
    {{- else -}}
      {{- include "windlass/read-target" (dict "hook" $ "at" $at "verb" $verb "body" $body) -}}
    {{- end -}}
  {{- end -}}
  {{- include "windlass/add-reads-after-lost-delete" . -}}
{{- end -}}

{{/* Checks the keys of a step that have no bearing on its rules. */}}
{{- define "windlass/check-options" -}}
  {{- $options := .options -}}
  {{- $choices := dict "onFailure" (list "fail" "warn") "cascade" (list "background" "foreground" "orphan") "subresource" (list "status" "scale") -}}
  {{- range $key, $known := $choices -}}
    {{- if hasKey $options $key -}}
      {{- include "windlass/check-choice" (list $.at $key (get $options $key) $known) -}}
    {{- end -}}
  {{- end -}}
  {{- range $key := list "all" "wait" "force" -}}
    {{- if hasKey $options $key -}}
      {{- include "windlass/check-kind" (list $.at $key (get $options $key) "bool") -}}
    {{- end -}}
  {{- end -}}
  {{- if hasKey $options "timeout" -}}
    {{- $_ := include "windlass/seconds" (list .at "timeout" $options.timeout) -}}
  {{- end -}}
  {{- if eq .verb "patch" -}}
    {{- include "windlass/check-kind" (list .at "merge" $options.merge "map") -}}
  {{- else if eq .verb "restart" -}}
    {{- include "windlass/check-choice" (list .at "resource" $options.resource (list "deployments.apps" "daemonsets.apps" "statefulsets.apps")) -}}
  {{- else if and (eq .verb "wait") (kindIs "map" $options.until) -}}
    {{- include "windlass/check-keys" (list .at "`until`" $options.until (list "condition")) -}}
    {{- include "windlass/check-text" (list .at "until.condition" $options.until.condition) -}}
  {{- else if eq .verb "wait" -}}
    {{- include "windlass/check-choice" (list .at "until" $options.until (list "absent" "present" "rolledOut")) -}}
  {{- end -}}
{{- end -}}

{{/* Checks the target in a step's `body`, and adds the step's rules to the hook. */}}
{{- define "windlass/read-target" -}}
  {{- $body := .body -}}
  {{- $isNamed := hasKey $body "name" -}}
  {{- $isSelected := or (hasKey $body "selector") (hasKey $body "fieldSelector") -}}
  {{- if ne (len (compact (list $isNamed $isSelected $body.all))) 1 -}}
    {{- fail (printf "%s: it must have exactly one of `name`, `selector` or `fieldSelector`, and `all: true`" .at) -}}
  {{- end -}}
  {{- if eq (toString $body.resource) "*" -}}
    {{- fail (printf "%s: `resource` must name one resource" .at) -}}
  {{- end -}}
  {{- if hasKey $body "fieldSelector" -}}
    {{- include "windlass/check-selector" (list .at "fieldSelector" $body.fieldSelector) -}}
  {{- end -}}
  {{- if hasKey $body "where" -}}
    {{- include "windlass/check-where" (dict "at" .at "tests" $body.where) -}}
  {{- end -}}

  {{- $rule := dict -}}
  {{- $filled := include "windlass/fill-placeholders" (list .hook (omit $body "merge" "where")) | fromJson -}}
  {{- include "windlass/read-reach" (dict "hook" .hook "at" .at "written" $filled "into" $rule) -}}

  {{- $reads := list -}}
  {{- $waits := or (eq .verb "wait") (and (eq .verb "delete") (dig "wait" true $body)) -}}
  {{- if $waits -}}
    {{- $reads = append $reads "watch" -}}
  {{- end -}}
  {{- if not $isNamed -}}
    {{- $reads = append $reads "list" -}}
  {{- end -}}
  {{- if or (and $waits $isNamed) (and (ne .verb "wait") (hasKey $body "where")) -}}
    {{- $reads = append $reads "get" -}}
  {{- end -}}
  {{- $rules := list (set (omit $rule "subresource") "verbs" $reads) -}}
  {{- if ne .verb "wait" -}}
    {{- $rules = append $rules (set $rule "verbs" (list (ternary "delete" "patch" (eq .verb "delete")))) -}}
  {{- end -}}
  {{- $_ := set .hook "rules" (concat .hook.rules $rules) -}}
{{- end -}}

{{- define "windlass/check-where" -}}
  {{- include "windlass/check-filled-list" (list .at "where" .tests) -}}
  {{- $operators := list "in" "notIn" "numbered" -}}
  {{- range $test := .tests -}}
    {{- include "windlass/check-keys" (list $.at "a test of `where`" $test (prepend $operators "field")) -}}
    {{- include "windlass/check-filled-list" (list $.at "field" $test.field) -}}
    {{- $operator := include "windlass/one-of" (list $.at "a test of `where`" $test $operators) -}}
    {{- if eq $operator "numbered" -}}
      {{- include "windlass/check-text" (list $.at "numbered" $test.numbered) -}}
    {{- else if eq $operator "in" -}}
      {{- include "windlass/check-kind" (list $.at "in" $test.in "slice") -}}
    {{- else -}}
      {{- include "windlass/check-filled-list" (list $.at "notIn" $test.notIn) -}}
      {{- if eq (toJson $test.field) `["metadata","name"]` -}}
        {{- range $name := $test.notIn -}}
          {{- include "windlass/check-text" (list $.at "notIn" $name) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/*
Prints a map as JSON, with `${release}` and `${namespace}` replaced as the steps guest replaces them. Takes a list of the
hook and the map. JSON holds no raw NUL, so one can stand for an escaped `${` meanwhile.
*/}}
{{- define "windlass/fill-placeholders" -}}
  {{- $hook := index . 0 -}}
  {{- toJson (index . 1) | replace "$${" "\x00" | replace "${release}" $hook.chart.Release.Name | replace "${namespace}" $hook.namespace | replace "\x00" "${" -}}
{{- end -}}

{{/*
When the reply to a delete by name is lost, windlass looks whether the object is gone. This adds the right to that look,
unless another step may list those objects anyway.
*/}}
{{- define "windlass/add-reads-after-lost-delete" -}}
  {{- $listed := dict -}}
  {{- include "windlass/find-listed" (dict "rules" .rules "into" $listed) -}}
  {{- range $rule := .rules -}}
    {{- $isListed := or (hasKey $listed (print $rule.resource "/")) (hasKey $listed (print $rule.resource "/" $rule.namespace)) -}}
    {{- if and (has "delete" $rule.verbs) (not $isListed) -}}
      {{- $_ := set $ "rules" (append $.rules (set (omit $rule "verbs") "verbs" (list "get"))) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
