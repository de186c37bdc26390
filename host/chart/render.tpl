{{/*
Rendering a hook file so that what its author typed can be told from what its actions printed.

A template splices text, so a value with a line break could add a step. The file therefore comes out twice: as its
`text`, and as an `outline` in which a token stands for each printed value. `windlass/settle` then holds the text to the
outline. Three characters that Unicode reserves for such use keep the parts apart:

  U+FDD0  around what an action has printed, on its way out of `tpl`
  U+FDD1  around a token, which is the index of a value in `printed`
  U+FDD2  at a typed `null`, `<nil>` or `${`, and before an integer that is too long for Helm's floats
*/}}

{{/* Takes a file with its `chart`, `at` and `source`. Adds its `text`, its `outline` and what was `printed`. */}}
{{- define "windlass/render" -}}
  {{- /* Helm quotes the text of a template that fails, and this comment makes that name the file. */ -}}
  {{- $rendered := tpl (printf "{{/* %s */}}%s" .at (include "windlass/guard-actions" .source)) .chart -}}
  {{- /* Token 0 stands for each unset value within a block. */ -}}
  {{- $_ := set . "printed" (dict "0" (dict "text" "" "yaml" "null" "isUnset" true "style" "bare")) -}}
  {{- $_ := set . "outline" (include "windlass/outline" (dict "file" . "rendered" $rendered)) -}}
  {{- $_ := set . "text" (include "windlass/fill" (list . .outline "yaml") | replace "\ufdd2" "") -}}
{{- end -}}

{{/*
Prints a template in which each action that prints ends in `windlass/printed`. What a `define` prints may still be cut or
hashed, so it stays as it is, and is guarded as a whole where it is included.
*/}}
{{- define "windlass/guard-actions" -}}
  {{- $string := `"(?:[^"\\]|\\.)*"|\x60[^\x60]*\x60|'(?:[^'\\]|\\.)*'` -}}
  {{- $pattern := printf `(?s)\{\{(?:-\s)?/\*.*?\*/(?:\s-)?\}\}|\{\{(?:%s|[^"\x60'])*?\}\}` $string -}}
  {{- $texts := regexSplit $pattern . -1 -}}
  {{- $line := 1 -}}
  {{- $depthInDefine := 0 -}}
  {{- $styles := dict -}}
  {{- range $index, $action := regexFindAll $pattern . -1 -}}
    {{- $text := index $texts $index -}}
    {{- $line = add $line (len (regexFindAll `\n` $text -1)) -}}
    {{- $open := regexFind `^\{\{(-\s)?\s*` $action -}}
    {{- $close := regexFind `\s*(\s-)?\}\}$` $action -}}
    {{- $pipeline := $action | trimPrefix $open | trimSuffix $close -}}
    {{- $keyword := regexFind `^(/\*|\w+)` $pipeline -}}
    {{- $variable := regexFind `^\$\w+` $pipeline -}}
    {{- $style := include "windlass/style" (regexReplaceAll $string (replace "%q" `" quote "` $pipeline) `""`) -}}

    {{- $text -}}
    {{- if or $depthInDefine (eq $keyword "define") -}}
      {{- $depthInDefine = add $depthInDefine (dig $keyword 0 (dict "define" 1 "block" 1 "if" 1 "range" 1 "with" 1 "end" -1)) -}}
      {{- $action -}}
    {{- else if has $keyword (list "/*" "if" "else" "range" "with" "block" "break" "continue" "end") -}}
      {{- $action -}}
    {{- else if regexMatch `^\$\w+\s*:?=` $pipeline -}}
      {{- $_ := set $styles $variable $style -}}
      {{- $action -}}
    {{- else -}}
      {{- if eq $keyword "template" -}}
        {{- $name := regexFind $string $pipeline -}}
        {{- $pipeline = printf "include %s (%s)" $name ((splitn $name 2 $pipeline)._1 | trim | default "dict") -}}
      {{- end -}}
      {{- printf `%s%s | list %d %q | include "windlass/printed"%s` $open $pipeline $line (dig $pipeline $style $styles) $close -}}
    {{- end -}}
    {{- $line = add $line (len (regexFindAll `\n` $action -1)) -}}
  {{- end -}}
  {{- last $texts -}}
{{- end -}}

{{/*
Prints what the functions of a pipeline say that it is: a `block` of YAML, such a block that is `included`, a `coded`
value, a `joined` list, or `bare`. An `include` in parentheses is only an argument, as of `default`.
*/}}
{{- define "windlass/style" -}}
  {{- if regexMatch `(^|[\s(|])n?indent\s` . -}}
    {{- ternary "included" "block" (regexMatch `(^|[\s(|])(include|template|tpl)\s` .) -}}
  {{- else if regexMatch `(?i)(^|[\s(|])((must)?to\w*(json|yaml)\w*|s?quote|\S*\.Files\.Get)\b|(^|[|=])\s*(include|template|tpl)\s` . -}}
    coded
  {{- else if regexMatch `(^|[\s(|])join\s` . -}}
    joined
  {{- else -}}
    bare
  {{- end -}}
{{- end -}}

{{/* Prints what an action came to, wrapped up. Takes a list of its line, its style and its value. */}}
{{- define "windlass/printed" -}}
  {{- $style := index . 1 -}}{{- $value := last . -}}
  {{- $text := "" -}}
  {{- if kindIs "string" $value -}}
    {{- $text = $value -}}
  {{- else if not (kindIs "invalid" $value) -}}
    {{- $text = ternary (toJson $value) (print $value) (has (kindOf $value) (list "map" "slice" "float64")) -}}
    {{- $style = "coded" -}}
  {{- end -}}
  {{- $printed := dict "line" (first .) "style" $style "text" $text "isNull" (kindIs "invalid" $value) -}}
  {{- printf "\ufdd0%s\ufdd0" (toJson $printed | b64enc) -}}
{{- end -}}

{{/* Prints the outline of what `tpl` has `rendered`, and adds each token's value to the `file`'s `printed`. */}}
{{- define "windlass/outline" -}}
  {{- $before := "\n" -}}
  {{- range $index, $piece := splitList "\ufdd0" .rendered -}}
    {{- if mod $index 2 -}}
      {{- $piece = include "windlass/outline-value" (dict "file" $.file "before" $before "printed" (b64dec $piece | fromJson)) -}}
    {{- else -}}
      {{- $piece = regexReplaceAll `(^|[\s\[{,:])(null|Null|NULL|~)` $piece "${1}\ufdd2${2}" -}}
      {{- $piece = $piece | replace "${" "$\ufdd2{" | replace "<nil>" "<\ufdd2nil>" -}}
      {{- $piece = include "windlass/mark-long-integers" $piece -}}
    {{- end -}}
    {{- $before = default $before $piece -}}
    {{- $piece -}}
  {{- end -}}
{{- end -}}

{{/*
Prints a token for what was `printed`, or else the text itself where the author has asked for more than one value.
`before` is the part of the outline that it follows.
*/}}
{{- define "windlass/outline-value" -}}
  {{- $printed := .printed -}}
  {{- $isCoded := eq $printed.style "coded" -}}
  {{- if regexMatch `[\x{fdd0}-\x{fdd2}]` $printed.text -}}
    {{- include "windlass/refuse-stray" (dict "file" .file "suspects" (list $printed)) -}}
  {{- end -}}

  {{- /* That is what a template leaves of an unset value: as it is, in JSON, and in base64, there also after `toString` or `printf`. */ -}}
  {{- $text := regexReplaceAll `<no value>|\\u003cno value\\u003e|PG5vIHZhbHVlPg==|PG5pbD4=|JSFzKDxuaWw\+KQ==` $printed.text "" -}}
  {{- $isUnset := or (ne $text $printed.text) (and $isCoded (eq $text "null")) -}}
  {{- $isBlank := not (trim $text) -}}
  {{- /* A blank item of a list would vanish. */ -}}
  {{- $isNull := or $printed.isNull (and $isBlank (or $isUnset (regexMatch `[\[,]\s*$` .before))) -}}

  {{- if or (has $printed.style (list "block" "included")) (and $isCoded (hasSuffix "\n" .before) (not $printed.isNull)) -}}
    {{- include "windlass/outline-block" . -}}
  {{- else if and (eq $printed.style "joined") $isNull -}}
    {{- fail (printf "%s: the `join` on line %v gives nothing, so its list would be empty; is a chart value unset? Print a list that may be empty with `toJson`" .file.at $printed.line) -}}
  {{- else if or (and (eq $printed.style "joined") (regexMatch `^[-\w./, ]*$` $text)) (and $isBlank (not $isNull) (or $isCoded (not $text))) -}}
    {{- $text -}}
  {{- else -}}
    {{- if and $isCoded (regexMatch `^["\[{]` $text) -}}
      {{- /* `toJson` leaves this one as it is, and YAML takes it for a line break. */ -}}
      {{- $text = replace "\u0085" `\u0085` $text -}}
    {{- end -}}
    {{- $_ := set $printed "text" $text -}}
    {{- $_ := set $printed "yaml" (ternary "null" $text $isNull) -}}
    {{- $_ := set $printed "isUnset" (or $isUnset $isNull) -}}
    {{- $token := toString (len .file.printed) -}}
    {{- $_ := set .file.printed $token $printed -}}
    {{- printf "\ufdd1%s\ufdd1" $token -}}
  {{- end -}}
{{- end -}}

{{/* Prints a block of YAML that was `printed`, unless a value in it has broken out of its line. */}}
{{- define "windlass/outline-block" -}}
  {{- $block := replace "\r\n" "\n" .printed.text -}}
  {{- /* YAML has more line breaks than the one that `indent` knows. */ -}}
  {{- $hasStrayed := regexMatch `[\r\x{85}\x{2028}\x{2029}]` $block -}}

  {{- /* An included template is not guarded. A value of several lines that it has put in the middle of one shows, though. */ -}}
  {{- if not (hasKey .file "longValues") -}}
    {{- $_ := set .file "longValues" list -}}
    {{- range $json := regexFindAll `"(?:[^"\\]|\\.)*"` (toJson .file.chart.Values) -1 -}}
      {{- if contains `\n` $json -}}
        {{- $value := regexReplaceAll `\r?\n *` (first (fromJsonArray (print "[" $json "]"))) "\n" -}}
        {{- $_ := set $.file "longValues" (append $.file.longValues (regexReplaceAll `^ +|\s+$` $value "")) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- $flush := regexReplaceAll `\n *` (print "\n" $block) "\n" -}}
  {{- range $value := ternary list .file.longValues (eq .printed.style "block") -}}
    {{- $hasStrayed = or $hasStrayed (and (contains "\n" $value) (contains $value $flush) (not (contains (print "\n" $value) $flush))) -}}
  {{- end -}}

  {{- if $hasStrayed -}}
    {{- include "windlass/refuse-stray" (dict "file" .file "suspects" (list .printed)) -}}
  {{- end -}}
  {{- /* Within a block scalar, YAML would take what `toYaml` prints of an unset value for a text. */ -}}
  {{- $block = regexReplaceAll `^(\s*)null(\s*)$` $block "${1}<no value>${2}" -}}
  {{- include "windlass/mark-long-integers" (replace "<no value>" "\ufdd10\ufdd1" $block) -}}
{{- end -}}

{{- define "windlass/mark-long-integers" -}}
  {{- regexReplaceAll `(^|[\s\[{,:])(-?[1-9][0-9]{15})` . "${1}\ufdd2${2}" -}}
{{- end -}}

{{/* Prints a part of an outline with its tokens replaced. Takes a list of the file, the part, and `text` or `yaml`. */}}
{{- define "windlass/fill" -}}
  {{- $file := index . 0 -}}{{- $form := index . 2 -}}
  {{- range $index, $piece := splitList "\ufdd1" (index . 1) -}}
    {{- if mod $index 2 }}{{ index $file.printed $piece $form }}{{ else }}{{ $piece }}{{ end -}}
  {{- end -}}
{{- end -}}

{{/* Fails, since a value of the `file` has not stayed one. Without `suspects`, any that is more than a word is one. */}}
{{- define "windlass/refuse-stray" -}}
  {{- $lines := list -}}
  {{- range $printed := default (values .file.printed) .suspects -}}
    {{- if and $printed.line (or $.suspects (not (regexMatch `^([-\w./]+|"[^"\\]*")$` $printed.text))) -}}
      {{- $lines = append $lines (printf "%4d" (int $printed.line)) -}}
    {{- end -}}
  {{- end -}}
  {{- $place := ternary "" (print " on line " (sortAlpha (uniq $lines) | join "," | nospace | replace "," " or ")) (empty $lines) -}}
  {{- fail (printf "%s: what is printed%s would not stay one value, or repeats a key; pipe a value through `toJson`, with no quotes around it, and a block of YAML through `nindent`" .file.at $place) -}}
{{- end -}}
