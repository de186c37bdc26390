{{/* Finding a chart's hook files, and reading their documents. */}}

{{/* Adds the documents of the file at `path` to `hooks`, by name. */}}
{{- define "windlass/read-file" -}}
  {{- $at := printf "%s/%s" (trimSuffix "/templates" .chart.Template.BasePath) .path -}}
  {{- $source := regexReplaceAll `\r\n?` (trimPrefix "\ufeff" (.chart.Files.Get .path)) "\n" -}}
  {{- $file := dict "chart" .chart "at" $at "source" $source -}}
  {{- include "windlass/render" $file -}}

  {{- $separator := `(?m)^(---|\.\.\.)([ \t]|$)` -}}
  {{- $texts := regexSplit $separator $file.text -1 -}}
  {{- $outlines := regexSplit $separator $file.outline -1 -}}
  {{- if ne (len $texts) (len $outlines) -}}
    {{- include "windlass/refuse-stray" (dict "file" $file) -}}
  {{- end -}}
  {{- range $index, $text := $texts -}}
    {{- $document := dict "file" $file "text" $text "outline" (index $outlines $index) -}}
    {{- include "windlass/read-document" $document -}}
    {{- with $written := $document.written -}}
      {{- $name := trimSuffix (ext $.path) (base $.path) -}}
      {{- if hasKey $written "name" -}}
        {{- include "windlass/check-text" (list $at "name" $written.name) -}}
        {{- $name = $written.name -}}
      {{- end -}}
      {{- if hasKey $.hooks $name -}}
        {{- fail (printf "%s: the name %q is taken by a hook in %s" $at $name (get $.hooks $name).at) -}}
      {{- end -}}
      {{- $_ := set $.hooks $name (dict "chart" $.chart "at" $at "name" $name "written" $written) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Takes a `file`, and the `text` and the `outline` of one of its documents. Adds what is `written` there. */}}
{{- define "windlass/read-document" -}}
  {{- $value := fromYaml .text -}}
  {{- $shape := fromYaml .outline -}}
  {{- if and (hasKey $value "Error") (hasKey $shape "Error") -}}
    {{- fail (printf "%s: it is no YAML map: %v" .file.at $shape.Error) -}}
  {{- else if or (hasKey $value "Error") (hasKey $shape "Error") -}}
    {{- include "windlass/refuse-stray" . -}}
  {{- end -}}

  {{- /* Helm takes the last of two keys, and stops at the end of the first map. So this reads the document once more,
  with a number on each key, and inside another map. */ -}}
  {{- $numbered := include "windlass/number-keys" (replace "<<" "merged" .outline) -}}
  {{- $whole := fromYaml (print "hook:" (nindent 1 $numbered)) -}}
  {{- if hasKey $whole "Error" -}}
    {{- fail (printf "%s: more follows the end of a hook; put `---` between two hooks" .file.at) -}}
  {{- end -}}
  {{- include "windlass/check-unique" (list .file.at "" $whole.hook) -}}

  {{- $node := dict "file" .file "path" "" "shape" $shape "value" $value -}}
  {{- include "windlass/settle" $node -}}
  {{- $_ := set . "written" $node.value -}}
{{- end -}}

{{/* Prints YAML with U+FDD0 and a number after each word that may be a key. */}}
{{- define "windlass/number-keys" -}}
  {{- range $index, $piece := regexReplaceAll `(\w)(["']? *:)` . "${1}\ufdd0${2}" | splitList "\ufdd0" -}}
    {{- if $index }}{{ print "\ufdd0" $index }}{{ end }}{{ $piece -}}
  {{- end -}}
{{- end -}}

{{/*
Refuses a repeated key where the command line does. Takes a list of `at`, a path, and the value there, whose keys are
numbered.
*/}}
{{- define "windlass/check-unique" -}}
  {{- $at := index . 0 -}}{{- $path := index . 1 -}}{{- $value := index . 2 -}}
  {{- if kindIs "slice" $value -}}
    {{- range $index, $item := $value -}}
      {{- include "windlass/check-unique" (list $at (printf "%s[%d]" $path $index) $item) -}}
    {{- end -}}
  {{- else if and (kindIs "map" $value) (not (regexMatch `^(values|pod|resources|labels|annotations)$|\.merge$` $path)) -}}
    {{- $seen := dict -}}
    {{- range $key, $field := $value -}}
      {{- $below := trimPrefix "." (print $path "." (regexReplaceAll "\ufdd0[0-9]+" $key "")) -}}
      {{- if hasKey $seen $below -}}
        {{- fail (printf "%s: the key `%s` is repeated%s" $at $below (ternary "; put `---` between two hooks" "" (empty $path))) -}}
      {{- end -}}
      {{- $_ := set $seen $below true -}}
      {{- include "windlass/check-unique" (list $at $below $field) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Fails if the `chart` has a hook file that is not among its `hooks`, and would be left out without a word. */}}
{{- define "windlass/check-none-left-out" -}}
  {{- $folder := trimSuffix "/templates" .chart.Template.BasePath -}}
  {{- range $line := .chart.Files.Get ".helmignore" | splitList "\n" -}}
    {{- $pattern := trim $line | trimAll "/" | regexQuoteMeta | replace `\*` "[^/]*" | replace `\?` "[^/]" | printf "^%s$" -}}
    {{- if or (regexMatch $pattern "hooks") (regexMatch $pattern "hooks/any name.yaml") -}}
      {{- fail (printf "%s/.helmignore: the line `%s` keeps the hook files from Helm; remove it" $folder (trim $line)) -}}
    {{- end -}}
  {{- end -}}

  {{- range $path, $_ := .chart.Files.Glob "hooks/**" -}}
    {{- $isUsed := regexMatch `^hooks/[^/]*\.ya?ml$` $path -}}
    {{- range $hook := $.hooks -}}
      {{- $isUsed = or $isUsed (hasKey $hook.files $path) -}}
    {{- end -}}
    {{- if and (not $isUsed) (include "windlass/looks-like-hook" (list $.chart.Files $path)) -}}
      {{- fail (printf "%s/%s: it looks like a hook file, and only hooks/*.yaml and hooks/*.yml are; move it there, or out of hooks/" $folder $path) -}}
    {{- end -}}
  {{- end -}}

  {{- range $name, $subchart := .chart.Subcharts -}}
    {{- range $path, $_ := $subchart.Files.Glob "hooks/**" -}}
      {{- if and (eq $subchart.Chart.Type "library") (include "windlass/looks-like-hook" (list $subchart.Files $path)) -}}
        {{- fail (printf "%s/charts/%s/%s: Helm renders nothing of a library chart; move this hook file to the chart that uses it" $folder $name $path) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Prints `true`, or nothing. Takes a list of a chart's files and a path. */}}
{{- define "windlass/looks-like-hook" -}}
  {{- $files := index . 0 -}}{{- $path := index . 1 -}}
  {{- $text := $files.Get $path -}}
  {{- $hasKey := regexMatch `(?m)(^\x{feff}? *|\r|^\{(.*,)? *)"?(phases|migrations|guest)"?:` $text -}}
  {{- $isManifest := regexMatch `(?m)(^|^  "|^\{(.*,)? *"?)apiVersion"?:` $text -}}
  {{- $isSetAside := regexMatch `(?i)(\.(md|star|bak|orig|disabled|off)|~)$` $path -}}
  {{- if and $hasKey (not $isManifest) (not $isSetAside) -}}
    true
  {{- end -}}
{{- end -}}
