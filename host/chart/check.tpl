{{/*
Checks of single values. Each takes a list that begins with `at`, what the value is called, and the value. A null or an
empty value is what an unset chart value leaves, so it fails. No error shows a value, which may be secret.
*/}}

{{/* The fourth item is a Go kind: `map`, `slice`, `string` or `bool`. */}}
{{- define "windlass/check-kind" -}}
  {{- $at := index . 0 -}}{{- $key := index . 1 -}}{{- $value := index . 2 -}}{{- $kind := index . 3 -}}
  {{- if kindIs "invalid" $value -}}
    {{- fail (printf "%s: `%s` is missing or null; is a chart value unset?" $at $key) -}}
  {{- else if not (kindIs $kind $value) -}}
    {{- $words := get (dict "map" "a map" "slice" "a list" "string" "a string; `toJson` keeps a text such as 123 one" "bool" "true or false") $kind -}}
    {{- fail (printf "%s: `%s` must be %s" $at $key $words) -}}
  {{- end -}}
{{- end -}}

{{/* The fourth item lists the keys that the map may have. */}}
{{- define "windlass/check-keys" -}}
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
{{- define "windlass/one-of" -}}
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
{{- define "windlass/check-choice" -}}
  {{- $at := index . 0 -}}{{- $key := index . 1 -}}{{- $value := index . 2 -}}{{- $choices := index . 3 -}}
  {{- if not (has $value $choices) -}}
    {{- fail (printf "%s: `%s` takes only %s" $at $key (join ", " $choices)) -}}
  {{- end -}}
{{- end -}}

{{- define "windlass/check-text" -}}
  {{- include "windlass/check-kind" (append . "string") -}}
  {{- if not (trim (index . 2)) -}}
    {{- fail (printf "%s: `%s` is empty; is a chart value unset?" (index . 0) (index . 1)) -}}
  {{- end -}}
{{- end -}}

{{- define "windlass/check-filled-list" -}}
  {{- include "windlass/check-kind" (append . "slice") -}}
  {{- if not (index . 2) -}}
    {{- fail (printf "%s: `%s` is empty; is a chart value unset?" (index . 0) (index . 1)) -}}
  {{- end -}}
{{- end -}}

{{/* The fourth item is a regular expression, and the fifth says it in words. */}}
{{- define "windlass/check-pattern" -}}
  {{- include "windlass/check-text" (list (index . 0) (index . 1) (index . 2)) -}}
  {{- if not (regexMatch (index . 3) (index . 2)) -}}
    {{- fail (printf "%s: `%s` must be %s" (index . 0) (index . 1) (index . 4)) -}}
  {{- end -}}
{{- end -}}

{{- define "windlass/check-name" -}}
  {{- include "windlass/check-pattern" (concat . (list `^[^/%[:cntrl:]]+$` "a name that holds no `/`, `%` or line break")) -}}
{{- end -}}

{{- define "windlass/check-object-name" -}}
  {{- include "windlass/check-pattern" (concat . (list `^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$` "an object's name")) -}}
{{- end -}}

{{- define "windlass/check-namespace" -}}
  {{- include "windlass/check-pattern" (concat . (list `^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$` "a namespace")) -}}
{{- end -}}

{{- define "windlass/check-selector" -}}
  {{- include "windlass/check-text" . -}}
  {{- if regexMatch `!=\s*(,|$)` (index . 2) -}}
    {{- fail (printf "%s: `%s` has no value after `!=`; is a chart value unset?" (index . 0) (index . 1)) -}}
  {{- else if regexMatch `(^|[,(])\s*([,)=]|!=|$)` (index . 2) -}}
    {{- fail (printf "%s: `%s` has a blank term; is a chart value unset?" (index . 0) (index . 1)) -}}
  {{- end -}}
{{- end -}}

{{/* Prints a whole number, which may be quoted. The fourth item is `-?` if it may be negative, and else empty. */}}
{{- define "windlass/whole-number" -}}
  {{- $digits := trimAll `"` (toJson (index . 2)) -}}
  {{- if not (regexMatch (printf `^%s[0-9]{1,9}$` (index . 3)) $digits) -}}
    {{- fail (printf "%s: `%s` must be a whole number" (index . 0) (index . 1)) -}}
  {{- end -}}
  {{- $digits -}}
{{- end -}}

{{/* Prints a duration in whole seconds, rounded up. The grammar is that of `duration.rs` in the contract. */}}
{{- define "windlass/seconds" -}}
  {{- $time := toString (index . 2) -}}
  {{- $part := `[0-9]+(\.[0-9]+)?(ms|s|m|h|d)` -}}
  {{- $units := dict "ms" 1 "s" 1000 "m" 60000 "h" 3600000 "d" 86400000 -}}
  {{- $milliseconds := 0.0 -}}
  {{- range $found := regexFindAll $part $time -1 -}}
    {{- $milliseconds = addf $milliseconds (mulf (trimAll "msdh" $found) (get $units (regexFind `[a-z]+` $found))) -}}
  {{- end -}}
  {{- $milliseconds = round $milliseconds 0 -}}
  {{- if or (not (regexMatch (printf "^(%s)+$" $part) $time)) (not $milliseconds) (gt $milliseconds (mulf 36500 $units.d)) -}}
    {{- fail (printf "%s: `%s` must be a duration above zero, such as 90s, 5m or 1h30m" (index . 0) (index . 1)) -}}
  {{- end -}}
  {{- divf $milliseconds 1000 | ceil | int64 -}}
{{- end -}}
