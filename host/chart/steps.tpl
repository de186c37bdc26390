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
    "probe" (list "service" "port" "path" "namespace" "scheme" "status" "contains" "timeout")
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
        {{- include "windlass/add-applied-files" (dict "hook" $ "at" $at "path" $path) -}}
      {{- end -}}
    {{- else if eq $verb "probe" -}}
      {{- include "windlass/read-probe" (dict "hook" $ "at" $at "body" $body) -}}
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

{{/* Adds the file at `path`, or those that it matches. The wildcards are those of `glob.rs` in the contract. */}}
{{- define "windlass/add-applied-files" -}}
  {{- include "windlass/check-text" (list .at "files" .path) -}}
  {{- $paths := list .path -}}
  {{- if regexMatch `[*?]` .path -}}
    {{- $pattern := trimPrefix "./" .path | regexQuoteMeta | replace `\*\*/` `(.*/)?` | replace `\*\*` `.*` | replace `\*` `[^/]*` | replace `\?` `[^/]` -}}
    {{- $paths = list -}}
    {{- range $path, $_ := .hook.chart.Files -}}
      {{- if regexMatch (printf "^%s$" $pattern) $path -}}
        {{- $paths = append $paths $path -}}
      {{- end -}}
    {{- end -}}
    {{- if not $paths -}}
      {{- fail (printf "%s: `files` has %q, which matches no file of the chart" .at .path) -}}
    {{- end -}}
  {{- end -}}
  {{- range $path := $paths -}}
    {{- include "windlass/add-file" (list $.hook $.at "files" $path) -}}
  {{- end -}}
{{- end -}}

{{/* Checks a probe's `body`, and adds its rule to the hook. RBAC sees the scheme and the port as parts of the name. */}}
{{- define "windlass/read-probe" -}}
  {{- $body := include "windlass/fill-placeholders" (list .hook .body) | fromJson -}}
  {{- $label := `[a-z0-9]([-a-z0-9]*[a-z0-9])?` -}}
  {{- include "windlass/check-pattern" (list .at "service" $body.service (printf "^%s$" $label) "the name of a Service") -}}
  {{- $port := trimAll `"` (toJson $body.port) -}}
  {{- $isNumber := regexMatch `^[0-9]+$` $port -}}
  {{- $isInRange := or (not $isNumber) (and (regexMatch `^[1-9][0-9]{0,4}$` $port) (lt (atoi $port) 65536)) -}}
  {{- if not (and (or $isNumber (kindIs "string" $body.port)) (regexMatch (printf "^%s$" $label) $port) $isInRange) -}}
    {{- fail (printf "%s: `port` must be the number of one of the Service's ports, or its name" .at) -}}
  {{- end -}}
  {{- if hasKey $body "scheme" -}}
    {{- include "windlass/check-choice" (list .at "scheme" $body.scheme (list "http" "https")) -}}
  {{- end -}}
  {{- if hasKey $body "path" -}}
    {{- include "windlass/check-pattern" (list .at "path" $body.path `^/` "a path that begins with `/`") -}}
  {{- end -}}
  {{- if hasKey $body "contains" -}}
    {{- include "windlass/check-text" (list .at "contains" $body.contains) -}}
  {{- end -}}
  {{- if and (hasKey $body "status") (not (regexMatch `^([2-5][0-9]{2}|\[[2-5][0-9]{2}(,[2-5][0-9]{2})*\])$` (toJson $body.status))) -}}
    {{- fail (printf "%s: `status` must be an HTTP status from 200 to 599, or a list of them" .at) -}}
  {{- end -}}

  {{- $name := printf "%s%s:%s" (ternary "https:" "" (eq (toString $body.scheme) "https")) $body.service $port -}}
  {{- $written := merge (dict "resource" "services" "subresource" "proxy" "name" $name) (pick $body "namespace") -}}
  {{- if hasKey $body "namespace" -}}
    {{- include "windlass/check-text" (list .at "namespace" $body.namespace) -}}
  {{- end -}}
  {{- $rule := dict "verbs" (list "get") -}}
  {{- include "windlass/read-reach" (dict "hook" .hook "at" .at "written" $written "into" $rule) -}}
  {{- $_ := set .hook "rules" (append .hook.rules $rule) -}}
{{- end -}}

{{/* Checks the target in a step's `body`, and adds the step's rules to the hook. */}}
{{- define "windlass/read-target" -}}
  {{- $body := .body -}}
  {{- $isNamed := hasKey $body "name" -}}
  {{- $isSelected := or (hasKey $body "selector") (hasKey $body "fieldSelector") -}}
  {{- if ne (len (compact (list $isNamed $isSelected $body.all))) 1 -}}
    {{- fail (printf "%s: it must have exactly one of `name`, `selector` or `fieldSelector`, and `all: true`" .at) -}}
  {{- end -}}
  {{- if hasPrefix "*" (toString $body.resource) -}}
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
