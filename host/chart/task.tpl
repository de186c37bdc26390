{{/* What a hook runs: its `command`, its `values` and its `files`. Each template here takes the hook. */}}

{{- define "windlass/read-task" -}}
  {{- $written := .written -}}
  {{- $kind := include "windlass/one-of" (list .at "the hook" $written (list "steps" "script" "migrations" "guest")) -}}
  {{- $unused := get (dict
    "steps" (list "values" "into" "ledger" "task" "from" "to")
    "script" (list "ledger" "task" "from" "to")
    "migrations" (list "allow" "into" "task" "to")
    "guest" (ternary (list "ledger" "from" "to") (list "ledger" "into") (hasKey $written "task"))
  ) $kind -}}
  {{- range $key := $unused -}}
    {{- if hasKey $written $key -}}
      {{- fail (printf "%s: `%s` has no meaning beside `%s`%s" $.at $key $kind (ternary " and `task`" "" (and (eq $kind "guest") (hasKey $written "task")))) -}}
    {{- end -}}
  {{- end -}}
  {{- include (print "windlass/read-" $kind) . -}}
  {{- if hasKey $written "secret" -}}
    {{- include "windlass/read-secret" . -}}
  {{- end -}}
{{- end -}}

{{/* Adds the marks to the values, under a key that windlass itself reads, whatever the guest. */}}
{{- define "windlass/read-secret" -}}
  {{- include "windlass/check-kind" (list .at "secret" .written.secret "slice") -}}
  {{- range $index, $mark := .written.secret -}}
    {{- $at := printf "%s: secret[%d]" $.at $index -}}
    {{- include "windlass/check-keys" (list $at "a mark" $mark (list "value" "resource" "field")) -}}
    {{- $key := include "windlass/one-of" (list $at "a mark" $mark (list "value" "field")) -}}
    {{- include "windlass/check-filled-list" (list $at $key (get $mark $key)) -}}
    {{- if eq $key "field" -}}
      {{- include "windlass/check-text" (list $at "resource" $mark.resource) -}}
    {{- else if hasKey $mark "resource" -}}
      {{- fail (printf "%s: `resource` has no meaning beside `value`" $at) -}}
    {{- else if not (hasKey $.written "values") -}}
      {{- fail (printf "%s: `value` marks one of the hook's `values`, and it has none" $at) -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set .values "windlass.dev/secret" .written.secret -}}
{{- end -}}

{{- define "windlass/read-script" -}}
  {{- $values := pick .written "script" "allow" "values" -}}
  {{- $_ := set $values "files" (keys .files | sortAlpha) -}}
  {{- $_ := set . "values" $values -}}
  {{- include "windlass/add-file" (list . .at "script" .written.script) -}}
  {{- $verb := ternary "render" "run" (hasKey .written "into") -}}
  {{- $_ := set . "command" (list $verb "script" $verb) -}}
{{- end -}}

{{- define "windlass/read-migrations" -}}
  {{- $values := pick .written "ledger" "migrations" "values" -}}
  {{- $_ := set $values "files" (keys .files | sortAlpha) -}}
  {{- $_ := set . "values" $values -}}
  {{- $_ := set . "command" (list "migrate" "script") -}}
  {{- $from := 0 -}}
  {{- if hasKey .written "from" -}}
    {{- $from = include "windlass/whole-number" (list .at "from" .written.from "") | int -}}
    {{- $_ := set $values "from" $from -}}
  {{- end -}}

  {{- $ledger := .written.ledger -}}
  {{- include "windlass/check-keys" (list .at "`ledger`" $ledger (list "name" "labels")) -}}
  {{- if hasKey $ledger "labels" -}}
    {{- include "windlass/check-kind" (list .at "ledger.labels" $ledger.labels "map") -}}
  {{- end -}}
  {{- include "windlass/check-name" (list .at "ledger.name" $ledger.name) -}}
  {{- range $resource, $name := dict "configmaps" $ledger.name "leases.coordination.k8s.io" (print "windlass-" $ledger.name) -}}
    {{- $rule := dict "resource" $resource "namespace" $.namespace "names" (list $name) "verbs" (list "get" "create" "patch") -}}
    {{- $_ := set $ "rules" (append $.rules $rule) -}}
  {{- end -}}

  {{- include "windlass/check-kind" (list .at "migrations" .written.migrations "slice") -}}
  {{- $latest := 1 -}}
  {{- range $index, $migration := .written.migrations -}}
    {{- $at := printf "%s: migrations[%d]" $.at $index -}}
    {{- include "windlass/check-keys" (list $at "a migration" $migration (list "number" "script" "allow")) -}}
    {{- $number := include "windlass/whole-number" (list $at "number" $migration.number "") | int -}}
    {{- $latest = max $latest (add1 $number) -}}
    {{- include "windlass/add-file" (list $ $at "script" $migration.script) -}}
    {{- if hasKey $migration "allow" -}}
      {{- $rules := $.rules -}}
      {{- include "windlass/read-allow" (dict "hook" $ "at" $at "allow" $migration.allow) -}}
      {{- /* A migration below `from` never runs, so its rules are only checked. */ -}}
      {{- if lt $number $from -}}
        {{- $_ := set $ "rules" $rules -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- if gt $from $latest -}}
    {{- fail (printf "%s: `from` is %d, and the migrations end at version %d" .at $from $latest) -}}
  {{- end -}}
{{- end -}}

{{- define "windlass/read-guest" -}}
  {{- $written := .written -}}
  {{- $guest := $written.guest -}}
  {{- include "windlass/check-text" (list .at "guest" $guest) -}}
  {{- if not (has $guest (list BUNDLED_GUESTS)) -}}
    {{- $_ := set . "ceiling" (dict "allow" (default list $written.allow)) -}}
    {{- if hasPrefix "oci://" $guest -}}
      {{- include "windlass/check-pattern" (list .at "guest" $guest `^oci://[^$ ]+@sha256:[0-9a-f]{64}$` "pinned with @sha256:DIGEST") -}}
    {{- else -}}
      {{- include "windlass/check-pattern" (list .at "guest" $guest `^[-._/a-zA-Z0-9]+\.wasm(\.gz|\.xz)?$` "a bundled guest, an oci:// reference, or the path of a .wasm file") -}}
      {{- include "windlass/add-file" (list . .at "guest" $guest) -}}
      {{- $guest = print "/etc/windlass/files/" (clean $guest) -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set . "values" (default dict $written.values) -}}

  {{- if hasKey $written "task" -}}
    {{- include "windlass/check-pattern" (list .at "task" $written.task `^[a-zA-Z0-9][-._/a-zA-Z0-9]*$` "a task's name") -}}
    {{- $_ := set . "command" (list (ternary "render" "run" (hasKey $written "into")) $guest $written.task) -}}
  {{- else -}}
    {{- $command := list "migrate" $guest -}}
    {{- range $key := list "from" "to" -}}
      {{- if hasKey $written $key -}}
        {{- $number := include "windlass/whole-number" (list $.at $key (get $written $key) "") -}}
        {{- $command = concat $command (list (print "--" $key) $number) -}}
      {{- end -}}
    {{- end -}}
    {{- $_ := set . "command" $command -}}
  {{- end -}}
{{- end -}}

{{/* Adds the files that the globs under `files` match. */}}
{{- define "windlass/read-globs" -}}
  {{- if hasKey .written "files" -}}
    {{- include "windlass/check-kind" (list .at "files" .written.files "slice") -}}
    {{- range $glob := .written.files -}}
      {{- include "windlass/check-text" (list $.at "files" $glob) -}}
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
{{- define "windlass/add-file" -}}
  {{- $hook := index . 0 -}}{{- $at := index . 1 -}}{{- $key := index . 2 -}}{{- $path := index . 3 -}}
  {{- include "windlass/check-text" (list $at $key $path) -}}
  {{- $contents := $hook.chart.Files.Get (clean $path) -}}
  {{- if not $contents -}}
    {{- fail (printf "%s: `%s` names %q, which is missing from the chart or empty. Helm keeps templates/ and what .helmignore lists from a hook" $at $key $path) -}}
  {{- end -}}
  {{- $_ := set $hook.files (clean $path) $contents -}}
{{- end -}}
