{{/*
The windlass template library: it turns each file in hooks/ into a Job, with its account and its RBAC.

`windlass init` wrote this file, and writes it anew when it is run again, so do not edit it. Helm shares template
names among a chart and its subcharts, so each name here carries the library's version.

A template cannot return a value. Those that compute one add it to a dict that they are given. `at` is the place that
an error names.
*/}}

{{/* Prints the objects of every hook. Takes `chart` (the chart's context), and perhaps `image` and `settings`. */}}
{{- define "windlass-0.1.0-1d2f6d/hooks" -}}
  {{- $chart := .chart -}}
  {{- $hooks := dict -}}
  {{- range $path, $_ := $chart.Files.Glob "hooks/*.{yaml,yml}" -}}
    {{- include "windlass-0.1.0-1d2f6d/read-file" (dict "chart" $chart "path" $path "hooks" $hooks) -}}
  {{- end -}}
  {{- if $hooks -}}
    {{- $settings := dict -}}
    {{- $image := default (dict "repository" "windlass" "tag" "0.1.0") .image -}}
    {{- include "windlass-0.1.0-1d2f6d/read-settings" (dict "chart" $chart "key" .settings "image" $image "into" $settings) -}}
    {{- $removals := dict -}}
    {{- range $hook := $hooks -}}
      {{- include "windlass-0.1.0-1d2f6d/read-hook" $hook -}}
      {{- include "windlass-0.1.0-1d2f6d/job" (dict "hook" $hook "settings" $settings "removals" $removals) -}}
    {{- end -}}
    {{- range $removal := $removals -}}
      {{- include "windlass-0.1.0-1d2f6d/print" $removal -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Adds the documents of the file at `path` to `hooks`, by name. */}}
{{- define "windlass-0.1.0-1d2f6d/read-file" -}}
  {{- $file := printf "%s/%s" (trimSuffix "/templates" .chart.Template.BasePath) .path -}}
  {{- /* Helm quotes the text of a template that fails, and this comment makes that name the file. */ -}}
  {{- $source := printf "{{/* %s */}}%s" $file (trimPrefix "\ufeff" (.chart.Files.Get .path)) -}}
  {{- range $text := regexSplit `(?m)^---([ \t\r]|$)` (tpl $source .chart) -1 -}}
    {{- $written := fromYaml $text -}}
    {{- if hasKey $written "Error" -}}
      {{- fail (printf "%s: it is no YAML map: %v" $file $written.Error) -}}
    {{- end -}}
    {{- /* Helm takes the last of two keys, so two hooks with no `---` between them would pass for one. */ -}}
    {{- $keys := regexFindAll `(?m)^[a-zA-Z]+:` $text -1 -}}
    {{- if ne (len $keys) (len (uniq $keys)) -}}
      {{- fail (printf "%s: a key is repeated; put `---` between two hooks" $file) -}}
    {{- end -}}
    {{- if $written -}}
      {{- $name := trimSuffix (ext $.path) (base $.path) -}}
      {{- if hasKey $written "name" -}}
        {{- include "windlass-0.1.0-1d2f6d/check-text" (list $file "name" $written.name) -}}
        {{- $name = $written.name -}}
      {{- end -}}
      {{- if hasKey $.hooks $name -}}
        {{- fail (printf "%s: the name %q is taken by a hook in %s" $file $name (get $.hooks $name).at) -}}
      {{- end -}}
      {{- $_ := set $.hooks $name (dict "chart" $.chart "at" $file "name" $name "written" $written) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/*
Checks what is `written` of a hook, and adds to the hook all that its Job is made from: `command`, `flags`, `values`,
`files`, `rules`, `phases`, `weight`, `seconds`, `retries` and perhaps `ttl`.
*/}}
{{- define "windlass-0.1.0-1d2f6d/read-hook" -}}
  {{- $written := .written -}}
  {{- $known := list "name" "phases" "weight" "timeout" "retries" "ttl" "steps" "script" "ledger" "migrations" "guest" "task" "from" "to" "values" "files" "allow" "into" "pod" "resources" -}}
  {{- include "windlass-0.1.0-1d2f6d/check-keys" (list .at "the hook" $written $known) -}}
  {{- range $key := list "values" "pod" "resources" -}}
    {{- if hasKey $written $key -}}
      {{- include "windlass-0.1.0-1d2f6d/check-kind" (list $.at $key (get $written $key) "map") -}}
    {{- end -}}
  {{- end -}}
  {{- include "windlass-0.1.0-1d2f6d/check-keys" (list .at "`pod`" (default dict $written.pod) (list "metadata" "spec")) -}}
  {{- include "windlass-0.1.0-1d2f6d/check-keys" (list .at "`resources`" (default dict $written.resources) (list "requests" "limits")) -}}
  {{- $_ := set . "flags" list -}}
  {{- $_ := set . "files" dict -}}
  {{- $_ := set . "rules" list -}}
  {{- include "windlass-0.1.0-1d2f6d/read-globs" . -}}
  {{- include "windlass-0.1.0-1d2f6d/read-task" . -}}
  {{- if hasKey $written "allow" -}}
    {{- include "windlass-0.1.0-1d2f6d/read-allow" (dict "hook" . "at" .at "allow" $written.allow) -}}
  {{- end -}}
  {{- include "windlass-0.1.0-1d2f6d/read-timing" . -}}
  {{- if hasKey $written "into" -}}
    {{- include "windlass-0.1.0-1d2f6d/read-into" . -}}
  {{- end -}}
{{- end -}}

{{- define "windlass-0.1.0-1d2f6d/read-timing" -}}
  {{- $written := .written -}}
  {{- $phases := list "pre-install" "pre-upgrade" -}}
  {{- if hasKey $written "phases" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-kind" (list .at "phases" $written.phases "slice") -}}
    {{- $phases = uniq $written.phases -}}
  {{- else if ne (first .command) "migrate" -}}
    {{- fail (printf "%s: `phases` is missing" .at) -}}
  {{- end -}}
  {{- $known := list "pre-install" "post-install" "pre-upgrade" "post-upgrade" "pre-delete" "post-delete" "pre-rollback" "post-rollback" "test" -}}
  {{- range $phase := $phases -}}
    {{- include "windlass-0.1.0-1d2f6d/check-choice" (list $.at "phases" $phase $known) -}}
  {{- end -}}
  {{- $_ := set . "phases" $phases -}}

  {{- $_ := set . "weight" 0 -}}
  {{- if hasKey $written "weight" -}}
    {{- $_ := set . "weight" (atoi (include "windlass-0.1.0-1d2f6d/whole-number" (list .at "weight" $written.weight "-?"))) -}}
  {{- end -}}
  {{- $_ := set . "retries" 0 -}}
  {{- if hasKey $written "retries" -}}
    {{- $_ := set . "retries" (atoi (include "windlass-0.1.0-1d2f6d/whole-number" (list .at "retries" $written.retries ""))) -}}
  {{- end -}}

  {{- $timeout := ternary $written.timeout "5m" (hasKey $written "timeout") -}}
  {{- $_ := set . "seconds" (atoi (include "windlass-0.1.0-1d2f6d/seconds" (list .at "timeout" $timeout))) -}}
  {{- if hasKey $written "ttl" -}}
    {{- $_ := set . "ttl" (atoi (include "windlass-0.1.0-1d2f6d/seconds" (list .at "ttl" $written.ttl))) -}}
  {{- end -}}
{{- end -}}

{{/* Makes the hook a helper, whose result is stored. Adds `result`, the kind and name of what holds it. */}}
{{- define "windlass-0.1.0-1d2f6d/read-into" -}}
  {{- $into := .written.into -}}
  {{- include "windlass-0.1.0-1d2f6d/check-keys" (list .at "`into`" $into (list "configMap" "secret" "key" "labels")) -}}
  {{- $holder := include "windlass-0.1.0-1d2f6d/one-of" (list .at "`into`" $into (list "configMap" "secret")) -}}
  {{- $name := get $into $holder -}}
  {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list .at (print "into." $holder) $name `^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$` "an object's name") -}}
  {{- $flags := list "--into" (printf "%s/%s" (lower $holder) $name) -}}
  {{- if hasKey $into "key" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list .at "into.key" $into.key `^[-._a-zA-Z0-9]{1,100}$` "a key, such as values.yaml") -}}
    {{- $flags = append $flags (print "--into-key=" $into.key) -}}
  {{- end -}}
  {{- if hasKey $into "labels" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-kind" (list .at "into.labels" $into.labels "map") -}}
    {{- range $key, $value := $into.labels -}}
      {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list $.at "into.labels" $key `^[a-zA-Z0-9][-._/a-zA-Z0-9]*$` "a map with label keys") -}}
      {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list $.at (print "into.labels." $key) $value `^[-._a-zA-Z0-9]{1,63}$` "a label's value") -}}
      {{- $flags = concat $flags (list "--into-label" (printf "%s=%s" $key $value)) -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set . "flags" (concat .flags $flags) -}}
  {{- $_ := set . "result" (dict "kind" (title $holder) "name" $name) -}}

  {{- /* The result is applied, and an apply has the name in its URL, so even its `create` can be limited by name. */ -}}
  {{- $rule := dict "resource" (print (lower $holder) "s") "namespace" .chart.Release.Namespace "names" (list $name) "verbs" (list "create" "patch") "isApplied" true -}}
  {{- $_ := set . "rules" (append .rules $rule) -}}

  {{- /* A rollback runs the hooks of the revision that it returns to, and so brings back that one's result. */ -}}
  {{- range $when := list "pre" "post" -}}
    {{- if or (has (print $when "-install") $.phases) (has (print $when "-upgrade") $.phases) -}}
      {{- $_ := set $ "phases" (uniq (append $.phases (print $when "-rollback"))) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* What a hook runs: its `command`, its `values` and its `files`. Each template here takes the hook. */}}

{{- define "windlass-0.1.0-1d2f6d/read-task" -}}
  {{- $written := .written -}}
  {{- $kind := include "windlass-0.1.0-1d2f6d/one-of" (list .at "the hook" $written (list "steps" "script" "migrations" "guest")) -}}
  {{- $unused := get (dict
    "steps" (list "values" "into" "ledger" "task" "from" "to")
    "script" (list "ledger" "task" "from" "to")
    "migrations" (list "allow" "into" "task" "from" "to")
    "guest" (ternary (list "ledger" "from" "to") (list "ledger" "into") (hasKey $written "task"))
  ) $kind -}}
  {{- range $key := $unused -}}
    {{- if hasKey $written $key -}}
      {{- fail (printf "%s: `%s` has no meaning beside `%s`%s" $.at $key $kind (ternary " and `task`" "" (and (eq $kind "guest") (hasKey $written "task")))) -}}
    {{- end -}}
  {{- end -}}
  {{- include (print "windlass-0.1.0-1d2f6d/read-" $kind) . -}}
{{- end -}}

{{- define "windlass-0.1.0-1d2f6d/read-script" -}}
  {{- $values := pick .written "script" "allow" "values" -}}
  {{- $_ := set $values "files" (keys .files | sortAlpha) -}}
  {{- $_ := set . "values" $values -}}
  {{- include "windlass-0.1.0-1d2f6d/add-file" (list . .at "script" .written.script) -}}
  {{- $verb := ternary "render" "run" (hasKey .written "into") -}}
  {{- $_ := set . "command" (list $verb "script" $verb) -}}
{{- end -}}

{{- define "windlass-0.1.0-1d2f6d/read-migrations" -}}
  {{- $values := pick .written "ledger" "migrations" "values" -}}
  {{- $_ := set $values "files" (keys .files | sortAlpha) -}}
  {{- $_ := set . "values" $values -}}
  {{- $_ := set . "command" (list "migrate" "script") -}}

  {{- $ledger := .written.ledger -}}
  {{- include "windlass-0.1.0-1d2f6d/check-keys" (list .at "`ledger`" $ledger (list "name" "labels")) -}}
  {{- if hasKey $ledger "labels" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-kind" (list .at "ledger.labels" $ledger.labels "map") -}}
  {{- end -}}
  {{- include "windlass-0.1.0-1d2f6d/check-name" (list .at "ledger.name" $ledger.name) -}}
  {{- range $resource, $name := dict "configmaps" $ledger.name "leases.coordination.k8s.io" (print "windlass-" $ledger.name) -}}
    {{- $rule := dict "resource" $resource "namespace" $.chart.Release.Namespace "names" (list $name) "verbs" (list "get" "create" "patch") -}}
    {{- $_ := set $ "rules" (append $.rules $rule) -}}
  {{- end -}}

  {{- include "windlass-0.1.0-1d2f6d/check-kind" (list .at "migrations" .written.migrations "slice") -}}
  {{- range $index, $migration := .written.migrations -}}
    {{- $at := printf "%s: migrations[%d]" $.at $index -}}
    {{- include "windlass-0.1.0-1d2f6d/check-keys" (list $at "a migration" $migration (list "number" "script" "allow")) -}}
    {{- $_ := include "windlass-0.1.0-1d2f6d/whole-number" (list $at "number" $migration.number "") -}}
    {{- include "windlass-0.1.0-1d2f6d/add-file" (list $ $at "script" $migration.script) -}}
    {{- if hasKey $migration "allow" -}}
      {{- include "windlass-0.1.0-1d2f6d/read-allow" (dict "hook" $ "at" $at "allow" $migration.allow) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- define "windlass-0.1.0-1d2f6d/read-guest" -}}
  {{- $written := .written -}}
  {{- $guest := $written.guest -}}
  {{- include "windlass-0.1.0-1d2f6d/check-text" (list .at "guest" $guest) -}}
  {{- if not (has $guest (list "kubernetes" "platform" "script" "steps")) -}}
    {{- $_ := set . "ceiling" (dict "allow" (default list $written.allow)) -}}
    {{- if hasPrefix "oci://" $guest -}}
      {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list .at "guest" $guest `^oci://[^$ ]+@sha256:[0-9a-f]{64}$` "pinned with @sha256:DIGEST") -}}
    {{- else -}}
      {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list .at "guest" $guest `^[-._/a-zA-Z0-9]+\.wasm(\.gz|\.xz)?$` "a bundled guest, an oci:// reference, or the path of a .wasm file") -}}
      {{- include "windlass-0.1.0-1d2f6d/add-file" (list . .at "guest" $guest) -}}
      {{- $guest = print "/etc/windlass/files/" (clean $guest) -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set . "values" (default dict $written.values) -}}

  {{- if hasKey $written "task" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list .at "task" $written.task `^[a-zA-Z0-9][-._/a-zA-Z0-9]*$` "a task's name") -}}
    {{- $_ := set . "command" (list (ternary "render" "run" (hasKey $written "into")) $guest $written.task) -}}
  {{- else -}}
    {{- $command := list "migrate" $guest -}}
    {{- range $key := list "from" "to" -}}
      {{- if hasKey $written $key -}}
        {{- $number := include "windlass-0.1.0-1d2f6d/whole-number" (list $.at $key (get $written $key) "") -}}
        {{- $command = concat $command (list (print "--" $key) $number) -}}
      {{- end -}}
    {{- end -}}
    {{- $_ := set . "command" $command -}}
  {{- end -}}
{{- end -}}

{{/* Adds the files that the globs under `files` match. */}}
{{- define "windlass-0.1.0-1d2f6d/read-globs" -}}
  {{- if hasKey .written "files" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-kind" (list .at "files" .written.files "slice") -}}
    {{- range $glob := .written.files -}}
      {{- include "windlass-0.1.0-1d2f6d/check-text" (list $.at "files" $glob) -}}
      {{- $matches := $.chart.Files.Glob (clean $glob) -}}
      {{- if not $matches -}}
        {{- fail (printf "%s: `files` has %q, which matches no file of the chart" $.at $glob) -}}
      {{- end -}}
      {{- range $path, $_ := $matches -}}
        {{- $_ := set $.files $path ($.chart.Files.Get $path) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Adds one file. Takes a list of the hook, `at`, the key that names the file, and its path. */}}
{{- define "windlass-0.1.0-1d2f6d/add-file" -}}
  {{- $hook := index . 0 -}}{{- $at := index . 1 -}}{{- $key := index . 2 -}}{{- $path := index . 3 -}}
  {{- include "windlass-0.1.0-1d2f6d/check-text" (list $at $key $path) -}}
  {{- $contents := $hook.chart.Files.Get (clean $path) -}}
  {{- if not $contents -}}
    {{- fail (printf "%s: `%s` names %q, which is missing from the chart or empty. Helm keeps templates/ and what .helmignore lists from a hook" $at $key $path) -}}
  {{- end -}}
  {{- $_ := set $hook.files (clean $path) $contents -}}
{{- end -}}

{{/* A hook's `steps`: checking them, and deriving the same rules that `windlass rbac` does. */}}

{{- define "windlass-0.1.0-1d2f6d/read-steps" -}}
  {{- include "windlass-0.1.0-1d2f6d/check-kind" (list .at "steps" .written.steps "slice") -}}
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
    {{- include "windlass-0.1.0-1d2f6d/check-keys" (list $at "a step" $step (append $verbs "onFailure")) -}}
    {{- $verb := include "windlass-0.1.0-1d2f6d/one-of" (list $at "a step" $step $verbs) -}}
    {{- $body := get $step $verb -}}
    {{- include "windlass-0.1.0-1d2f6d/check-keys" (list $at (printf "`%s`" $verb) $body (get $keys $verb)) -}}
    {{- include "windlass-0.1.0-1d2f6d/check-options" (dict "at" $at "verb" $verb "options" (merge (pick $step "onFailure") $body)) -}}
    {{- if eq $verb "apply" -}}
      {{- include "windlass-0.1.0-1d2f6d/check-filled-list" (list $at "files" $body.files) -}}
      {{- range $path := $body.files -}}
        {{- include "windlass-0.1.0-1d2f6d/add-file" (list $ $at "files" $path) -}}
      {{- end -}}
    {{- else -}}
      {{- include "windlass-0.1.0-1d2f6d/read-target" (dict "hook" $ "at" $at "verb" $verb "body" $body) -}}
    {{- end -}}
  {{- end -}}
  {{- include "windlass-0.1.0-1d2f6d/add-looks" . -}}
{{- end -}}

{{/* Checks the keys of a step that have no bearing on its rules. */}}
{{- define "windlass-0.1.0-1d2f6d/check-options" -}}
  {{- $options := .options -}}
  {{- $choices := dict "onFailure" (list "fail" "warn") "cascade" (list "background" "foreground" "orphan") -}}
  {{- range $key, $known := $choices -}}
    {{- if hasKey $options $key -}}
      {{- include "windlass-0.1.0-1d2f6d/check-choice" (list $.at $key (get $options $key) $known) -}}
    {{- end -}}
  {{- end -}}
  {{- range $key := list "all" "wait" "force" -}}
    {{- if hasKey $options $key -}}
      {{- include "windlass-0.1.0-1d2f6d/check-kind" (list $.at $key (get $options $key) "bool") -}}
    {{- end -}}
  {{- end -}}
  {{- if hasKey $options "timeout" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list .at "timeout" $options.timeout `^0*[1-9][0-9]*[smh]$` "a whole number above zero and `s`, `m` or `h`") -}}
  {{- end -}}
  {{- if eq .verb "patch" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-kind" (list .at "merge" $options.merge "map") -}}
  {{- else if eq .verb "restart" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-choice" (list .at "resource" $options.resource (list "deployments.apps" "daemonsets.apps" "statefulsets.apps")) -}}
  {{- else if and (eq .verb "wait") (kindIs "map" $options.until) -}}
    {{- include "windlass-0.1.0-1d2f6d/check-keys" (list .at "`until`" $options.until (list "condition")) -}}
    {{- include "windlass-0.1.0-1d2f6d/check-text" (list .at "until.condition" $options.until.condition) -}}
  {{- else if eq .verb "wait" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-choice" (list .at "until" $options.until (list "absent" "present" "rolledOut")) -}}
  {{- end -}}
{{- end -}}

{{/* Checks the target in a step's `body`, and adds the step's rules to the hook. */}}
{{- define "windlass-0.1.0-1d2f6d/read-target" -}}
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
    {{- include "windlass-0.1.0-1d2f6d/check-selector" (list .at "fieldSelector" $body.fieldSelector) -}}
  {{- end -}}
  {{- if hasKey $body "where" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-where" (dict "at" .at "tests" $body.where) -}}
  {{- end -}}

  {{- $rule := dict -}}
  {{- $filled := include "windlass-0.1.0-1d2f6d/fill-placeholders" (list .hook.chart.Release (omit $body "merge" "where")) | fromJson -}}
  {{- include "windlass-0.1.0-1d2f6d/read-reach" (dict "hook" .hook "at" .at "written" $filled "into" $rule) -}}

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

{{- define "windlass-0.1.0-1d2f6d/check-where" -}}
  {{- include "windlass-0.1.0-1d2f6d/check-filled-list" (list .at "where" .tests) -}}
  {{- $operators := list "in" "notIn" "numbered" -}}
  {{- range $test := .tests -}}
    {{- include "windlass-0.1.0-1d2f6d/check-keys" (list $.at "a test of `where`" $test (prepend $operators "field")) -}}
    {{- include "windlass-0.1.0-1d2f6d/check-filled-list" (list $.at "field" $test.field) -}}
    {{- $operator := include "windlass-0.1.0-1d2f6d/one-of" (list $.at "a test of `where`" $test $operators) -}}
    {{- if eq $operator "numbered" -}}
      {{- include "windlass-0.1.0-1d2f6d/check-text" (list $.at "numbered" $test.numbered) -}}
    {{- else if eq $operator "in" -}}
      {{- include "windlass-0.1.0-1d2f6d/check-kind" (list $.at "in" $test.in "slice") -}}
    {{- else -}}
      {{- include "windlass-0.1.0-1d2f6d/check-filled-list" (list $.at "notIn" $test.notIn) -}}
      {{- if eq (toJson $test.field) `["metadata","name"]` -}}
        {{- range $name := $test.notIn -}}
          {{- include "windlass-0.1.0-1d2f6d/check-text" (list $.at "notIn" $name) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/*
Prints a map as JSON, with `${release}` and `${namespace}` replaced as the steps guest replaces them. Takes a list of the
release and the map. JSON holds no raw NUL, so one can stand for an escaped `${` meanwhile.
*/}}
{{- define "windlass-0.1.0-1d2f6d/fill-placeholders" -}}
  {{- $release := index . 0 -}}
  {{- toJson (index . 1) | replace "$${" "\x00" | replace "${release}" $release.Name | replace "${namespace}" $release.Namespace | replace "\x00" "${" -}}
{{- end -}}

{{/*
When the reply to a delete by name is lost, windlass looks whether the object is gone. This adds the right to that look,
unless another step may list those objects anyway.
*/}}
{{- define "windlass-0.1.0-1d2f6d/add-looks" -}}
  {{- $listed := dict -}}
  {{- range $rule := .rules -}}
    {{- if and (not $rule.names) (has "list" $rule.verbs) -}}
      {{- $_ := set $listed (print $rule.resource "/" $rule.namespace) true -}}
    {{- end -}}
  {{- end -}}
  {{- range $rule := .rules -}}
    {{- $isListed := or (hasKey $listed (print $rule.resource "/")) (hasKey $listed (print $rule.resource "/" $rule.namespace)) -}}
    {{- if and (has "delete" $rule.verbs) (not $isListed) -}}
      {{- $_ := set $ "rules" (append $.rules (set (omit $rule "verbs") "verbs" (list "get"))) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/*
Rules, and the RBAC that they add up to. A rule is a dict of `resource`, `verbs`, `namespace` (empty for the whole
cluster), `names` (empty for all), and perhaps `subresource`, `mayLackNamespace` and `isApplied`.
*/}}

{{/* Checks an `allow` list, and adds its rules to the hook. */}}
{{- define "windlass-0.1.0-1d2f6d/read-allow" -}}
  {{- include "windlass-0.1.0-1d2f6d/check-kind" (list .at "allow" .allow "slice") -}}
  {{- range $index, $written := .allow -}}
    {{- $at := printf "%s: allow[%d]" $.at $index -}}
    {{- $keys := list "resource" "verbs" "name" "namespace" "clusterWide" "subresource" "selector" "fields" "optional" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-keys" (list $at "a rule" $written $keys) -}}
    {{- include "windlass-0.1.0-1d2f6d/check-filled-list" (list $at "verbs" $written.verbs) -}}
    {{- range $verb := $written.verbs -}}
      {{- $known := list "get" "list" "watch" "create" "patch" "update" "delete" "deletecollection" "escalate" "bind" "*" -}}
      {{- include "windlass-0.1.0-1d2f6d/check-choice" (list $at "verbs" $verb $known) -}}
    {{- end -}}
    {{- if hasKey $written "fields" -}}
      {{- include "windlass-0.1.0-1d2f6d/check-filled-list" (list $at "fields" $written.fields) -}}
      {{- range $field := $written.fields -}}
        {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list $at "fields" $field `^/` "JSON pointers, such as /spec/replicas") -}}
      {{- end -}}
    {{- end -}}
    {{- $rule := dict "verbs" $written.verbs -}}
    {{- include "windlass-0.1.0-1d2f6d/read-reach" (dict "hook" $.hook "at" $at "written" $written "into" $rule) -}}
    {{- $_ := set $.hook "rules" (append $.hook.rules $rule) -}}
  {{- end -}}
{{- end -}}

{{/* Reads which objects a step or a rule is for, `into` a rule. */}}
{{- define "windlass-0.1.0-1d2f6d/read-reach" -}}
  {{- $written := .written -}}
  {{- $home := .hook.chart.Release.Namespace -}}
  {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list .at "resource" $written.resource `^(\*|[a-z0-9]([-.a-z0-9]*[a-z0-9])?)$` "`plural.group` in lower case, or `plural` for the core group") -}}
  {{- range $key := list "clusterWide" "optional" -}}
    {{- if hasKey $written $key -}}
      {{- include "windlass-0.1.0-1d2f6d/check-kind" (list $.at $key (get $written $key) "bool") -}}
    {{- end -}}
  {{- end -}}
  {{- if hasKey $written "selector" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-selector" (list .at "selector" $written.selector) -}}
  {{- end -}}
  {{- if hasKey $written "subresource" -}}
    {{- include "windlass-0.1.0-1d2f6d/check-choice" (list .at "subresource" $written.subresource (list "status" "scale")) -}}
    {{- $_ := set .into "subresource" $written.subresource -}}
  {{- end -}}

  {{- $names := list -}}
  {{- if hasKey $written "name" -}}
    {{- $names = ternary $written.name (list $written.name) (kindIs "slice" $written.name) -}}
    {{- include "windlass-0.1.0-1d2f6d/check-filled-list" (list .at "name" $names) -}}
    {{- range $name := $names -}}
      {{- include "windlass-0.1.0-1d2f6d/check-name" (list $.at "name" $name) -}}
    {{- end -}}
  {{- end -}}

  {{- $namespace := ternary "" $home (default false $written.clusterWide) -}}
  {{- if hasKey $written "namespace" -}}
    {{- if $written.clusterWide -}}
      {{- fail (printf "%s: `namespace` cannot go with `clusterWide`" .at) -}}
    {{- end -}}
    {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list .at "namespace" $written.namespace `^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$` "a namespace") -}}
    {{- $namespace = $written.namespace -}}
  {{- end -}}

  {{- if and $written.optional $namespace (ne $namespace $home) -}}
    {{- if not $names -}}
      {{- fail (printf "%s: with `optional` in another namespace it needs a `name`. That namespace may be missing, so the right goes into the ClusterRole, where it would cover the whole cluster" .at) -}}
    {{- end -}}
    {{- $_ := set .into "mayLackNamespace" true -}}
  {{- end -}}
  {{- $_ := set .into "resource" $written.resource -}}
  {{- $_ := set .into "names" $names -}}
  {{- $_ := set .into "namespace" $namespace -}}
{{- end -}}

{{/* Turns `rules` into RBAC's rules, which it puts `into` a dict by namespace. The cluster's scope is the empty key. */}}
{{- define "windlass-0.1.0-1d2f6d/policy-rules" -}}
  {{- /* A right is one verb on one thing. No part of it can hold a `%`, so its key joins them with that. */ -}}
  {{- $rights := dict -}}
  {{- range $rule := .rules -}}
    {{- $namespace := ternary "" $rule.namespace (hasKey $rule "mayLackNamespace") -}}
    {{- $parts := splitn "." 2 $rule.resource -}}
    {{- $group := ternary "*" (default "" $parts._1) (eq $rule.resource "*") -}}
    {{- $resource := join "/" (compact (list $parts._0 $rule.subresource)) -}}
    {{- $verbs := ternary (append $rule.verbs "list") $rule.verbs (has "watch" $rule.verbs) -}}
    {{- range $verb := $verbs -}}
      {{- /* RBAC cannot limit a POST by name, so windlass does that. */ -}}
      {{- $isPost := and (eq $verb "create") (not $rule.isApplied) -}}
      {{- range $name := ternary (list "") $rule.names (or $isPost (not $rule.names)) -}}
        {{- $_ := set $rights (join "%" (list $namespace $group $resource $name $verb)) true -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}

  {{- $verbsByThing := dict -}}
  {{- range $key, $_ := $rights -}}
    {{- $right := splitList "%" $key -}}
    {{- $isCovered := false -}}
    {{- range $namespace := list "" (index $right 0) -}}
      {{- range $name := list "" (index $right 3) -}}
        {{- $wider := join "%" (list $namespace (index $right 1) (index $right 2) $name (last $right)) -}}
        {{- $isCovered = or $isCovered (and (ne $wider $key) (hasKey $rights $wider)) -}}
      {{- end -}}
    {{- end -}}
    {{- if not $isCovered -}}
      {{- $thing := join "%" (initial $right) -}}
      {{- $_ := set $verbsByThing $thing (append (dig $thing list $verbsByThing) (last $right)) -}}
    {{- end -}}
  {{- end -}}

  {{- /* The names that have the same verbs share a rule. */ -}}
  {{- $shared := dict -}}
  {{- range $key, $verbs := $verbsByThing -}}
    {{- $thing := splitList "%" $key -}}
    {{- $name := last $thing -}}
    {{- $sharedKey := toJson (list (initial $thing) $verbs (empty $name)) -}}
    {{- if not (hasKey $shared $sharedKey) -}}
      {{- $new := dict "apiGroups" (list (index $thing 1)) "resources" (list (index $thing 2)) "verbs" $verbs -}}
      {{- $_ := set $shared $sharedKey $new -}}
      {{- $_ := set $.into (first $thing) (append (dig (first $thing) list $.into) $new) -}}
    {{- end -}}
    {{- if $name -}}
      {{- $rule := get $shared $sharedKey -}}
      {{- $_ := set $rule "resourceNames" (append (dig "resourceNames" list $rule) $name) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* The objects of one hook: its account, its RBAC, the Secret with its input, and its Job. They share one name. */}}

{{/* Prints them. Takes the `hook` and the `settings`, and adds what removes a helper's result to `removals`. */}}
{{- define "windlass-0.1.0-1d2f6d/job" -}}
  {{- $hook := .hook -}}
  {{- $namespace := $hook.chart.Release.Namespace -}}
  {{- $input := dict -}}
  {{- include "windlass-0.1.0-1d2f6d/input" (dict "hook" $hook "settings" .settings "into" $input) -}}
  {{- $name := include "windlass-0.1.0-1d2f6d/name" (dict "hook" $hook "settings" .settings "input" $input) -}}

  {{- $objects := list (dict "apiVersion" "v1" "kind" "ServiceAccount" "metadata" (dict "namespace" $namespace)) -}}
  {{- $policyRules := dict -}}
  {{- include "windlass-0.1.0-1d2f6d/policy-rules" (dict "rules" $hook.rules "into" $policyRules) -}}
  {{- range $within, $rules := $policyRules -}}
    {{- $group := "rbac.authorization.k8s.io" -}}
    {{- $kind := ternary "ClusterRole" "Role" (empty $within) -}}
    {{- $place := ternary dict (dict "namespace" $within) (empty $within) -}}
    {{- $objects = append $objects (dict "apiVersion" (print $group "/v1") "kind" $kind "metadata" $place "rules" $rules) -}}
    {{- $objects = append $objects (dict
      "apiVersion" (print $group "/v1") "kind" (print $kind "Binding") "metadata" (deepCopy $place)
      "roleRef" (dict "apiGroup" $group "kind" $kind "name" $name)
      "subjects" (list (dict "kind" "ServiceAccount" "name" $name "namespace" $namespace))
    ) -}}
  {{- end -}}
  {{- $objects = append $objects $input.secret -}}

  {{- $pod := dict -}}
  {{- $args := concat $input.args (list "--job" $name) -}}
  {{- include "windlass-0.1.0-1d2f6d/pod" (dict "hook" $hook "settings" .settings "name" $name "args" $args "items" $input.items "into" $pod) -}}
  {{- /* Helm gives a hook its timeout once. Nothing waits for any other Job, so each of its attempts has that long. */ -}}
  {{- $attempts := ternary (add1 $hook.retries) 1 (empty $hook.phases) -}}
  {{- $spec := dict "backoffLimit" $hook.retries "activeDeadlineSeconds" (mul $attempts $hook.seconds) "template" $pod -}}
  {{- with $hook.ttl -}}
    {{- $_ := set $spec "ttlSecondsAfterFinished" . -}}
  {{- end -}}
  {{- $objects = append $objects (dict
    "apiVersion" "batch/v1" "kind" "Job"
    "metadata" (dict "namespace" $namespace "annotations" (dict "windlass.dev/source" $hook.at))
    "spec" $spec
  ) -}}

  {{- range $object := $objects -}}
    {{- include "windlass-0.1.0-1d2f6d/merge" (list $object.metadata (dict "name" $name "labels" (dict "windlass.dev/job" $name))) -}}
    {{- if $hook.phases -}}
      {{- /* The Job comes after the rest. If it fails it stays, for its log. */ -}}
      {{- $isJob := eq $object.kind "Job" -}}
      {{- include "windlass-0.1.0-1d2f6d/merge" (list $object.metadata (dict "annotations" (dict
        "helm.sh/hook" (join "," $hook.phases)
        "helm.sh/hook-weight" (toString (sub $hook.weight (ternary 0 1 $isJob)))
        "helm.sh/hook-delete-policy" (print "hook-succeeded,before-hook-creation" (ternary "" ",hook-failed" $isJob))
      ))) -}}
    {{- end -}}
    {{- include "windlass-0.1.0-1d2f6d/print" $object -}}
  {{- end -}}

  {{- /* Helm deletes whatever has a hook's name before it creates the hook, and then this hook too. */ -}}
  {{- with $hook.result -}}
    {{- $annotations := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "hook-succeeded,before-hook-creation" -}}
    {{- $metadata := dict "name" .name "namespace" $namespace "annotations" $annotations -}}
    {{- $_ := set $.removals (print .kind "/" .name) (dict "apiVersion" "v1" "kind" .kind "metadata" $metadata) -}}
  {{- end -}}
{{- end -}}

{{/* Puts the container's `args`, the `secret` that they refer to, and its `items` in the volume `into` a dict. */}}
{{- define "windlass-0.1.0-1d2f6d/input" -}}
  {{- $hook := .hook -}}
  {{- $release := $hook.chart.Release -}}

  {{- /* The pod needs time to start, and the run to report a wait that has expired. */ -}}
  {{- $deadline := sub $hook.seconds (min 30 (div $hook.seconds 5)) -}}
  {{- $longestWait := sub $deadline (min 30 (div $deadline 5)) -}}
  {{- $args := concat $hook.command $hook.flags (list
    "--release" $release.Name "-n" $release.Namespace "-f" "/etc/windlass/values.json"
    "--deadline" (print $deadline "s") "--wait-timeout" (print $longestWait "s") "--retry-for" "30s"
  ) -}}
  {{- if $hook.result -}}
    {{- $args = concat $args (list "--image" .settings.image) -}}
  {{- end -}}

  {{- $texts := dict "values.json" (toRawJson $hook.values) -}}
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
  {{- $secret := dict "apiVersion" "v1" "kind" "Secret" "metadata" (dict "namespace" $release.Namespace) "stringData" $texts -}}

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

{{/*
Prints the name of a hook's objects. Its hash keeps it apart among subcharts, aliases, releases and namespaces, however
much of the rest is cut. A Job cannot be changed, so one that is no hook is named after its content too, and
after the library's version.
*/}}
{{- define "windlass-0.1.0-1d2f6d/name" -}}
  {{- $chart := .hook.chart -}}
  {{- $identity := list $chart.Release.Namespace $chart.Release.Name $chart.Template.BasePath .hook.name -}}
  {{- if not .hook.phases -}}
    {{- $identity = concat $identity (list "windlass-0.1.0-1d2f6d/" .hook.written .settings .input) -}}
  {{- end -}}
  {{- $words := regexReplaceAll `[^a-z0-9]+` (lower (print (trunc 30 $chart.Release.Name) "-" .hook.name)) "-" -}}
  {{- printf "%s-%s" (trimAll "-" (trunc 54 $words)) (toJson $identity | sha256sum | trunc 8) -}}
{{- end -}}

{{- define "windlass-0.1.0-1d2f6d/print" -}}
  {{- printf "\n---\n%s" (toYaml .) -}}
{{- end -}}

{{/* The pod, and what the chart's values may say of it. */}}

{{/*
Reads `image`, `pullPolicy`, `resources` and `pod` from the values `into` a dict. `image` is the default. With a `key`,
only that key of the values is read, and `global` is not.
*/}}
{{- define "windlass-0.1.0-1d2f6d/read-settings" -}}
  {{- $key := default "windlass" .key -}}
  {{- $at := printf "the values of %s" .chart.Chart.Name -}}
  {{- $given := default dict (get .chart.Values $key) -}}
  {{- $global := ternary dict (default dict .chart.Values.global) (not (empty .key)) -}}
  {{- include "windlass-0.1.0-1d2f6d/check-keys" (list $at (printf "`%s`" $key) $given (list "image" "resources" "pod")) -}}

  {{- $image := default dict $given.image -}}
  {{- include "windlass-0.1.0-1d2f6d/check-keys" (list $at (printf "`%s.image`" $key) $image (list "registry" "repository" "tag" "digest" "pullPolicy")) -}}
  {{- $registry := coalesce $global.imageRegistry $image.registry .image.registry | default "" | toString | trimSuffix "/" -}}
  {{- $reference := join "/" (compact (list $registry (default .image.repository $image.repository))) -}}
  {{- with default .image.tag $image.tag -}}
    {{- $reference = printf "%s:%s" $reference (trimAll `"` (toJson .)) -}}
  {{- end -}}
  {{- /* The default's digest would win over a tag that the values give. */ -}}
  {{- with default (ternary .image.digest "" (empty $image.tag)) $image.digest -}}
    {{- $reference = printf "%s@%v" $reference . -}}
  {{- end -}}
  {{- include "windlass-0.1.0-1d2f6d/check-pattern" (list $at (print $key ".image") $reference `^[a-zA-Z0-9\[][-._:/@\]a-zA-Z0-9]*$` "the parts of an image's reference") -}}
  {{- with $image.pullPolicy -}}
    {{- include "windlass-0.1.0-1d2f6d/check-choice" (list $at (print $key ".image.pullPolicy") . (list "Always" "IfNotPresent" "Never")) -}}
  {{- end -}}

  {{- /* Anything else, such as an account, a volume or a command, would hand the Job's rights to whoever sets values. */ -}}
  {{- $pod := deepCopy (default dict $given.pod) -}}
  {{- include "windlass-0.1.0-1d2f6d/check-keys" (list $at (printf "`%s.pod`" $key) $pod (list "metadata" "spec")) -}}
  {{- $allowed := dict
    "metadata" (list "labels" "annotations")
    "spec" (list "nodeSelector" "nodeName" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" "schedulerName" "imagePullSecrets")
  -}}
  {{- range $part, $keys := $allowed -}}
    {{- $_ := set $pod $part (default dict (get $pod $part)) -}}
    {{- include "windlass-0.1.0-1d2f6d/check-keys" (list $at (printf "`%s.pod.%s`" $key $part) (get $pod $part) $keys) -}}
  {{- end -}}
  {{- $pullSecrets := list -}}
  {{- range $secret := concat (default list $global.imagePullSecrets) (default list $pod.spec.imagePullSecrets) -}}
    {{- $pullSecrets = append $pullSecrets (ternary $secret (dict "name" $secret) (kindIs "map" $secret)) -}}
  {{- end -}}
  {{- if $pullSecrets -}}
    {{- $_ := set $pod.spec "imagePullSecrets" (uniq $pullSecrets) -}}
  {{- end -}}

  {{- $resources := default dict $given.resources -}}
  {{- include "windlass-0.1.0-1d2f6d/check-keys" (list $at (printf "`%s.resources`" $key) $resources (list "requests" "limits")) -}}
  {{- $_ := set .into "image" $reference -}}
  {{- $_ := set .into "pullPolicy" $image.pullPolicy -}}
  {{- $_ := set .into "resources" $resources -}}
  {{- $_ := set .into "pod" $pod -}}
{{- end -}}

{{/*
Puts the Job's pod template `into` a dict. It meets the `restricted` standard and names no uid, which OpenShift assigns.
Takes the `hook`, the `settings`, the Job's `name`, the container's `args`, and the `items` of the Secret.
*/}}
{{- define "windlass-0.1.0-1d2f6d/pod" -}}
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
  {{- include "windlass-0.1.0-1d2f6d/merge" (list $resources .settings.resources) -}}
  {{- include "windlass-0.1.0-1d2f6d/merge" (list $resources (default dict .hook.written.resources)) -}}
  {{- include "windlass-0.1.0-1d2f6d/fit-resources" (dict "resources" $resources "given" (list .settings.resources .hook.written.resources)) -}}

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
  {{- include "windlass-0.1.0-1d2f6d/merge" (list .into .settings.pod) -}}
  {{- include "windlass-0.1.0-1d2f6d/merge" (list .into (default dict .hook.written.pod)) -}}
  {{- include "windlass-0.1.0-1d2f6d/merge" (list .into (dict "metadata" (dict "labels" (dict "windlass.dev/job" .name)))) -}}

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
{{- define "windlass-0.1.0-1d2f6d/fit-resources" -}}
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
    {{- if and $limit (gt (float64 (include "windlass-0.1.0-1d2f6d/quantity" $request)) (float64 (include "windlass-0.1.0-1d2f6d/quantity" $limit))) -}}
      {{- if not $isGiven.limits -}}
        {{- $_ := set $limits $name $request -}}
      {{- else if not $isGiven.requests -}}
        {{- $_ := set $requests $name $limit -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Prints a quantity, such as 200m or 1Gi, as a plain number. */}}
{{- define "windlass-0.1.0-1d2f6d/quantity" -}}
  {{- $unit := regexFind `[a-zA-Z]*$` (toString .) -}}
  {{- $factors := dict "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
  {{- mulf (trimSuffix $unit (toString .) | float64) (dig $unit 1 $factors) -}}
{{- end -}}

{{/*
Merges the second of two maps into the first. Maps are merged, null removes a key, and a list replaces the old one,
except for those whose items have names. An item of `containers` with no name is windlass's own.
*/}}
{{- define "windlass-0.1.0-1d2f6d/merge" -}}
  {{- $base := index . 0 -}}
  {{- range $key, $value := deepCopy (index . 1) -}}
    {{- $old := get $base $key -}}
    {{- if kindIs "invalid" $value -}}
      {{- $_ := unset $base $key -}}
    {{- else if and (kindIs "map" $old) (kindIs "map" $value) -}}
      {{- include "windlass-0.1.0-1d2f6d/merge" (list $old $value) -}}
    {{- else if and (kindIs "slice" $old) (kindIs "slice" $value) (has $key (list "containers" "volumes" "volumeMounts" "env" "imagePullSecrets")) -}}
      {{- range $item := $value -}}
        {{- $namesake := dict -}}
        {{- range $oldItem := $old -}}
          {{- if eq $oldItem.name (default "windlass" $item.name) -}}
            {{- $namesake = $oldItem -}}
          {{- end -}}
        {{- end -}}
        {{- if $namesake -}}
          {{- include "windlass-0.1.0-1d2f6d/merge" (list $namesake $item) -}}
        {{- else -}}
          {{- $_ := set $base $key (append (get $base $key) $item) -}}
        {{- end -}}
      {{- end -}}
    {{- else -}}
      {{- $_ := set $base $key $value -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/*
Checks of single values. Each takes a list that begins with `at`, what the value is called, and the value. A null or an
empty value is what an unset chart value leaves, so it fails. No error shows a value, which may be secret.
*/}}

{{/* The fourth item is a Go kind: `map`, `slice`, `string` or `bool`. */}}
{{- define "windlass-0.1.0-1d2f6d/check-kind" -}}
  {{- $at := index . 0 -}}{{- $key := index . 1 -}}{{- $value := index . 2 -}}{{- $kind := index . 3 -}}
  {{- if kindIs "invalid" $value -}}
    {{- fail (printf "%s: `%s` is missing or null; is a chart value unset?" $at $key) -}}
  {{- else if not (kindIs $kind $value) -}}
    {{- $words := get (dict "map" "a map" "slice" "a list" "string" "a string" "bool" "true or false") $kind -}}
    {{- fail (printf "%s: `%s` must be %s" $at $key $words) -}}
  {{- end -}}
{{- end -}}

{{/* The fourth item lists the keys that the map may have. */}}
{{- define "windlass-0.1.0-1d2f6d/check-keys" -}}
  {{- $at := index . 0 -}}{{- $what := index . 1 -}}{{- $map := index . 2 -}}{{- $known := index . 3 -}}
  {{- if not (kindIs "map" $map) -}}
    {{- fail (printf "%s: %s must be a map" $at $what) -}}
  {{- end -}}
  {{- range $key, $_ := $map -}}
    {{- if not (has $key $known) -}}
      {{- fail (printf "%s: %s cannot have the key `%s`; it takes %s" $at $what $key (join ", " $known)) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Prints the only one of the keys in the fourth item that the map has. */}}
{{- define "windlass-0.1.0-1d2f6d/one-of" -}}
  {{- $at := index . 0 -}}{{- $what := index . 1 -}}{{- $map := index . 2 -}}{{- $choices := index . 3 -}}
  {{- $found := list -}}
  {{- range $key := $choices -}}
    {{- if hasKey $map $key -}}
      {{- $found = append $found $key -}}
    {{- end -}}
  {{- end -}}
  {{- if ne (len $found) 1 -}}
    {{- fail (printf "%s: %s must have exactly one of %s" $at $what (join ", " $choices)) -}}
  {{- end -}}
  {{- first $found -}}
{{- end -}}

{{/* The fourth item lists what the value may be. */}}
{{- define "windlass-0.1.0-1d2f6d/check-choice" -}}
  {{- $at := index . 0 -}}{{- $key := index . 1 -}}{{- $value := index . 2 -}}{{- $choices := index . 3 -}}
  {{- if not (has $value $choices) -}}
    {{- fail (printf "%s: `%s` takes only %s" $at $key (join ", " $choices)) -}}
  {{- end -}}
{{- end -}}

{{- define "windlass-0.1.0-1d2f6d/check-text" -}}
  {{- include "windlass-0.1.0-1d2f6d/check-kind" (append . "string") -}}
  {{- if not (trim (index . 2)) -}}
    {{- fail (printf "%s: `%s` is empty; is a chart value unset?" (index . 0) (index . 1)) -}}
  {{- else if contains "<nil>" (index . 2) -}}
    {{- /* That is what `print` and `printf` make of an unset value. */ -}}
    {{- fail (printf "%s: `%s` holds `<nil>`; is a chart value unset?" (index . 0) (index . 1)) -}}
  {{- end -}}
{{- end -}}

{{- define "windlass-0.1.0-1d2f6d/check-filled-list" -}}
  {{- include "windlass-0.1.0-1d2f6d/check-kind" (append . "slice") -}}
  {{- if not (index . 2) -}}
    {{- fail (printf "%s: `%s` is empty; is a chart value unset?" (index . 0) (index . 1)) -}}
  {{- end -}}
{{- end -}}

{{/* The fourth item is a regular expression, and the fifth says it in words. */}}
{{- define "windlass-0.1.0-1d2f6d/check-pattern" -}}
  {{- include "windlass-0.1.0-1d2f6d/check-text" (list (index . 0) (index . 1) (index . 2)) -}}
  {{- if not (regexMatch (index . 3) (index . 2)) -}}
    {{- fail (printf "%s: `%s` must be %s" (index . 0) (index . 1) (index . 4)) -}}
  {{- end -}}
{{- end -}}

{{- define "windlass-0.1.0-1d2f6d/check-name" -}}
  {{- include "windlass-0.1.0-1d2f6d/check-pattern" (concat . (list `^[^/%[:cntrl:]]+$` "a name that holds no `/`, `%` or line break")) -}}
{{- end -}}

{{- define "windlass-0.1.0-1d2f6d/check-selector" -}}
  {{- include "windlass-0.1.0-1d2f6d/check-text" . -}}
  {{- if regexMatch `!=\s*(,|$)` (index . 2) -}}
    {{- fail (printf "%s: `%s` has no value after `!=`; is a chart value unset?" (index . 0) (index . 1)) -}}
  {{- else if regexMatch `(^|[,(])\s*([,)=]|!=|$)` (index . 2) -}}
    {{- fail (printf "%s: `%s` has a blank term; is a chart value unset?" (index . 0) (index . 1)) -}}
  {{- end -}}
{{- end -}}

{{/* Prints a whole number, which may be quoted. The fourth item is `-?` if it may be negative, and else empty. */}}
{{- define "windlass-0.1.0-1d2f6d/whole-number" -}}
  {{- $digits := trimAll `"` (toJson (index . 2)) -}}
  {{- if not (regexMatch (printf `^%s[0-9]{1,9}$` (index . 3)) $digits) -}}
    {{- fail (printf "%s: `%s` must be a whole number" (index . 0) (index . 1)) -}}
  {{- end -}}
  {{- $digits -}}
{{- end -}}

{{/* Prints a time in seconds. */}}
{{- define "windlass-0.1.0-1d2f6d/seconds" -}}
  {{- $time := toString (index . 2) -}}
  {{- $seconds := 0 -}}
  {{- if regexMatch `^([0-9]{1,6}[hms])+$` $time -}}
    {{- range $part := regexFindAll `[0-9]+[hms]` $time -1 -}}
      {{- $unit := get (dict "h" 3600 "m" 60 "s" 1) (trunc -1 $part) -}}
      {{- $seconds = add $seconds (mul $unit (atoi (trimAll "hms" $part))) -}}
    {{- end -}}
  {{- end -}}
  {{- if not $seconds -}}
    {{- fail (printf "%s: `%s` must be a time above zero, such as 90s, 5m or 1h30m" (index . 0) (index . 1)) -}}
  {{- end -}}
  {{- $seconds -}}
{{- end -}}
