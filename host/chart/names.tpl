{{/* The names of a hook, and of its objects. */}}

{{/*
Prints which of its release's hooks a hook is, such as `charts/queue/hooks/migrate`. That stays the same from revision
to revision, whatever the hook holds and whatever the top chart is called.
*/}}
{{- define "windlass/identity" -}}
  {{- $subchart := splitList "/" .chart.Template.BasePath | rest | initial -}}
  {{- concat $subchart (list "hooks" .name) | join "/" -}}
{{- end -}}

{{/*
Prints the name that a hook's objects share. Its hash keeps it apart among subcharts, aliases, releases and namespaces,
however much of the rest is cut.
*/}}
{{- define "windlass/object-name" -}}
  {{- $release := .chart.Release -}}
  {{- $identity := list $release.Namespace $release.Name .chart.Template.BasePath .name -}}
  {{- include "windlass/hashed-name" (list (list (trunc 30 $release.Name) .name) $identity) -}}
{{- end -}}

{{/*
Prints a name from a list of words and a hash of a value. Takes a list of the two. A Job's name may have 63 characters,
and this leaves it nine for a suffix.
*/}}
{{- define "windlass/hashed-name" -}}
  {{- $words := regexReplaceAll `[^a-z0-9]+` (index . 0 | join "-" | lower) "-" -}}
  {{- printf "%s-%s" (trimAll "-" (trunc 45 $words)) (index . 1 | toJson | sha256sum | trunc 8) -}}
{{- end -}}
