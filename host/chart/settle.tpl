{{/*
Holding a document to its outline, and giving each part what its author meant.

Each template takes a node: its `file`, its `path`, its `value` in the text, and its `shape` in the outline. It replaces
the `value`, or else sets `isLeftOut`.
*/}}

{{- define "windlass/settle" -}}
  {{- $kind := kindOf .shape -}}
  {{- $isPlain := and (deepEqual .shape .value) (not (regexMatch `null|\$\{|<nil>` (toRawJson .value))) -}}
  {{- if $isPlain -}}
  {{- else if eq $kind "string" -}}
    {{- include "windlass/settle-scalar" . -}}
  {{- else if or (ne $kind (kindOf .value)) (not (has $kind (list "map" "slice" "invalid"))) -}}
    {{- include "windlass/refuse-stray" . -}}
  {{- else if eq $kind "invalid" -}}
    {{- include "windlass/settle-unset" . -}}
  {{- else if ne (len .shape) (len .value) -}}
    {{- include "windlass/refuse-stray" . -}}
  {{- else -}}
    {{- include (print "windlass/settle-" $kind) . -}}
  {{- end -}}
{{- end -}}

{{- define "windlass/settle-map" -}}
  {{- $settled := dict -}}
  {{- $unmatched := dict -}}
  {{- range $key, $value := .value -}}
    {{- $_ := set $unmatched $key $value -}}
  {{- end -}}
  {{- range $outlined, $shape := .shape -}}
    {{- $key := include "windlass/fill" (list $.file $outlined "yaml") | replace "\ufdd2" "" -}}
    {{- if not (hasKey $unmatched $key) -}}
      {{- $key = toString (fromYaml (print "quoted: " $key)).quoted -}}
    {{- end -}}
    {{- if or (not (hasKey $unmatched $key)) (include "windlass/holds-unset" (list $.file $outlined)) -}}
      {{- include "windlass/refuse-stray" $ -}}
    {{- end -}}
    {{- $path := trimPrefix "." (print $.path "." $key) -}}
    {{- $field := dict "file" $.file "path" $path "shape" $shape "value" (index $unmatched $key) -}}
    {{- $_ := unset $unmatched $key -}}
    {{- include "windlass/settle" $field -}}
    {{- if not $field.isLeftOut -}}
      {{- $_ := set $settled $key $field.value -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set . "value" $settled -}}
{{- end -}}

{{- define "windlass/settle-slice" -}}
  {{- $settled := list -}}
  {{- range $index, $shape := .shape -}}
    {{- $item := dict "file" $.file "path" (printf "%s[%d]" $.path $index) "shape" $shape "value" (index $.value $index) -}}
    {{- include "windlass/settle" $item -}}
    {{- if not $item.isLeftOut -}}
      {{- $settled = append $settled $item.value -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set . "value" $settled -}}
  {{- $_ := set . "isLeftOut" (and .shape (not $settled)) -}}
{{- end -}}

{{/* The shape is a string, which may hold tokens and marks. */}}
{{- define "windlass/settle-scalar" -}}
  {{- $marked := include "windlass/fill" (list .file .shape "yaml") -}}
  {{- $yaml := replace "\ufdd2" "" $marked | trim -}}
  {{- /* `<nil>` is what `print` makes of an unset value. */ -}}
  {{- $isUnset := or (include "windlass/holds-unset" (list .file .shape)) (contains "<nil>" $marked) -}}
  {{- if and $isUnset (not (hasPrefix "values" .path)) -}}
    {{- include "windlass/settle-unset" . -}}
  {{- else if and (kindIs "string" .value) (eq (trim (toString .value)) $yaml) -}}
    {{- $text := include "windlass/fill" (list .file .shape "text") | trim -}}
    {{- if hasPrefix "steps" .path -}}
      {{- /* Only a typed `${` begins a placeholder. As text, one would name no object, and so spare none. */ -}}
      {{- if and (regexMatch `\$\{(release|namespace)\}` $text) (not (contains ".merge." .path)) -}}
        {{- fail (printf "%s: `%s` has a placeholder that an action printed; type it in the file, or print the release's name or namespace" .file.at .path) -}}
      {{- end -}}
      {{- $text = replace "${" "$${" $text -}}
    {{- end -}}
    {{- $_ := set . "value" (replace $yaml (replace "\ufdd2" "" $text) .value) -}}
    {{- if and $isUnset (not $text) -}}
      {{- include "windlass/settle-unset" . -}}
    {{- end -}}
  {{- else if contains "\ufdd1" .shape -}}
    {{- include "windlass/settle-printed" (set . "yaml" $yaml) -}}
  {{- else if not (deepEqual .value (fromYaml (print "value: " $yaml)).value) -}}
    {{- include "windlass/refuse-stray" . -}}
  {{- else if and (kindIs "float64" .value) (regexMatch `^-?[0-9]+$` $yaml) -}}
    {{- include "windlass/settle-long-integer" (set . "yaml" $yaml) -}}
  {{- end -}}
{{- end -}}

{{/* What was printed is not the value's text, but `yaml` for it. That takes the place of the shape. */}}
{{- define "windlass/settle-printed" -}}
  {{- $printed := list -}}
  {{- $isCoded := false -}}
  {{- range $token := regexFindAll "\ufdd1[0-9]+\ufdd1" .shape -1 -}}
    {{- $printed = append $printed (get $.file.printed (trimAll "\ufdd1" $token)) -}}
    {{- $isCoded = or $isCoded (eq (last $printed).style "coded") -}}
  {{- end -}}
  {{- $alone := fromYaml (print "value:" (nindent 1 (include "windlass/mark-long-integers" .yaml))) -}}

  {{- /* A bare string may stand for a number or a boolean that is spelt just so, but "007" is not 7. */ -}}
  {{- $isSame := regexMatch `^(null|true|false|0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9])?$` .yaml -}}
  {{- $isCut := and (kindIs "string" .value) (not (regexMatch `^["'|]` .yaml)) -}}
  {{- if or (hasKey $alone "Error") $isCut (not (or $isCoded $isSame)) -}}
    {{- include "windlass/refuse-stray" (set . "suspects" $printed) -}}
  {{- end -}}
  {{- include "windlass/settle" (set . "shape" $alone.value) -}}
{{- end -}}

{{/* Helm reads each number as a float, which holds only 15 digits for certain. `yaml` has them all. */}}
{{- define "windlass/settle-long-integer" -}}
  {{- $asFloat := print .value -}}
  {{- $isRounded := and (gt (len $asFloat) 20) (contains $asFloat (print .file.chart.Values)) -}}
  {{- if or $isRounded (ne (toString (int64 .yaml)) .yaml) -}}
    {{- fail (printf "%s: `%s` is an integer with more digits than Helm keeps; quote it where it is written" .file.at .path) -}}
  {{- end -}}
  {{- $_ := set . "value" (int64 .yaml) -}}
{{- end -}}

{{/* The value is, or holds, a null that nobody typed. */}}
{{- define "windlass/settle-unset" -}}
  {{- $key := regexFind `^\w*` .path -}}
  {{- if eq $key "values" -}}
    {{- $_ := set . "value" nil -}}
  {{- else if or (eq $key "schedule") (has $key (include "windlass/default-keys" . | fromJsonArray)) -}}
    {{- $_ := set . "isLeftOut" true -}}
  {{- else -}}
    {{- fail (printf "%s: `%s` is unset; give the chart's value a default, or leave the key out with `with`. Only a `null` that is typed in the file counts as one" .file.at .path) -}}
  {{- end -}}
{{- end -}}

{{/* Prints `true` if a part of an outline has a token for an unset value. Takes a list of the file and the part. */}}
{{- define "windlass/holds-unset" -}}
  {{- $file := index . 0 -}}
  {{- range $token := regexFindAll "\ufdd1[0-9]+\ufdd1" (index . 1) -1 -}}
    {{- if (get $file.printed (trimAll "\ufdd1" $token)).isUnset }}true{{ end -}}
  {{- end -}}
{{- end -}}
