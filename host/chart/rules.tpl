{{/*
Rules, and the RBAC that they add up to. A rule is a dict of `resource`, `verbs`, `namespace` (empty for the whole
cluster), `names` (empty for all), and perhaps `subresource`, `mayLackNamespace`, `isSelected` and `isApplied`.
*/}}

{{/* Checks an `allow` list, and adds its rules to the hook. */}}
{{- define "windlass/read-allow" -}}
  {{- include "windlass/check-kind" (list .at "allow" .allow "slice") -}}
  {{- range $index, $written := .allow -}}
    {{- $at := printf "%s: allow[%d]" $.at $index -}}
    {{- $keys := list "resource" "verbs" "name" "namespace" "clusterWide" "subresource" "selector" "fields" "optional" -}}
    {{- include "windlass/check-keys" (list $at "a rule" $written $keys) -}}
    {{- include "windlass/check-filled-list" (list $at "verbs" $written.verbs) -}}
    {{- range $verb := $written.verbs -}}
      {{- $known := list "get" "list" "watch" "create" "patch" "update" "delete" "deletecollection" "escalate" "bind" "*" -}}
      {{- include "windlass/check-choice" (list $at "verbs" $verb $known) -}}
    {{- end -}}
    {{- if hasKey $written "fields" -}}
      {{- include "windlass/check-filled-list" (list $at "fields" $written.fields) -}}
      {{- range $field := $written.fields -}}
        {{- include "windlass/check-pattern" (list $at "fields" $field `^/` "JSON pointers, such as /spec/replicas") -}}
      {{- end -}}
    {{- end -}}
    {{- /* Steps create only by an apply. */ -}}
    {{- $rule := dict "verbs" $written.verbs "isApplied" (hasKey $.hook.written "steps") -}}
    {{- if hasKey $written "subresource" -}}
      {{- include "windlass/check-choice" (list $at "subresource" $written.subresource (list "status" "scale" "finalizers" "proxy")) -}}
    {{- end -}}
    {{- include "windlass/read-reach" (dict "hook" $.hook "at" $at "written" $written "into" $rule) -}}
    {{- if eq (toString $rule.subresource) "proxy" -}}
      {{- include "windlass/check-proxy-rule" (dict "at" $at "rule" $rule) -}}
    {{- end -}}
    {{- $_ := set $.hook "rules" (append $.hook.rules $rule) -}}
  {{- end -}}
{{- end -}}

{{/* RBAC takes a port for a part of the name, so a right to the Service's name alone would allow no probe. */}}
{{- define "windlass/check-proxy-rule" -}}
  {{- if or (ne .rule.resource "services") (without .rule.verbs "get") -}}
    {{- fail (printf "%s: `subresource: proxy` takes `resource: services` and `verbs: [get]`" .at) -}}
  {{- end -}}
  {{- range $name := .rule.names -}}
    {{- $words := "NAME:PORT or https:NAME:PORT, since RBAC names a Service's proxy with its port" -}}
    {{- include "windlass/check-pattern" (list $.at "name" $name `^(https:)?[-a-z0-9]+:[-a-z0-9]+$` $words) -}}
  {{- end -}}
{{- end -}}

{{/* Reads which objects a step or a rule is for, `into` a rule. */}}
{{- define "windlass/read-reach" -}}
  {{- $written := .written -}}
  {{- $home := .hook.namespace -}}
  {{- include "windlass/check-pattern" (list .at "resource" $written.resource `^(\*|(\*\.)?[a-z0-9]([-.a-z0-9]*[a-z0-9])?)$` "`plural.group` in lower case, or `plural` for the core group") -}}
  {{- range $key := list "clusterWide" "optional" -}}
    {{- if hasKey $written $key -}}
      {{- include "windlass/check-kind" (list $.at $key (get $written $key) "bool") -}}
    {{- end -}}
  {{- end -}}
  {{- if hasKey $written "selector" -}}
    {{- include "windlass/check-selector" (list .at "selector" $written.selector) -}}
    {{- $_ := set .into "isSelected" true -}}
  {{- end -}}
  {{- if hasKey $written "subresource" -}}
    {{- $_ := set .into "subresource" $written.subresource -}}
  {{- end -}}

  {{- $names := list -}}
  {{- if hasKey $written "name" -}}
    {{- $names = ternary $written.name (list $written.name) (kindIs "slice" $written.name) -}}
    {{- include "windlass/check-filled-list" (list .at "name" $names) -}}
    {{- range $name := $names -}}
      {{- include "windlass/check-name" (list $.at "name" $name) -}}
    {{- end -}}
  {{- end -}}

  {{- $namespace := ternary "" $home (default false $written.clusterWide) -}}
  {{- if hasKey $written "namespace" -}}
    {{- if $written.clusterWide -}}
      {{- fail (printf "%s: `namespace` cannot go with `clusterWide`" .at) -}}
    {{- end -}}
    {{- include "windlass/check-namespace" (list .at "namespace" $written.namespace) -}}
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

{{/*
windlass reads an object before a recorded run patches it. This adds the right to that look to the hook's rules, unless
the hook may list those objects anyway, or has had to read each to find that it matches a selector.
*/}}
{{- define "windlass/add-reads-before-patch" -}}
  {{- $listed := dict -}}
  {{- include "windlass/find-listed" (dict "rules" .rules "into" $listed) -}}
  {{- range $rule := .rules -}}
    {{- $isListed := or (hasKey $listed (print $rule.resource "/")) (hasKey $listed (print $rule.resource "/" $rule.namespace)) -}}
    {{- if and (has "patch" $rule.verbs) (not $rule.isSelected) (or $rule.names (not $isListed)) -}}
      {{- $_ := set $ "rules" (append $.rules (set (omit $rule "verbs") "verbs" (list "get"))) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Puts a key `RESOURCE/NAMESPACE` `into` a dict for each of the `rules` that lists objects of any name. */}}
{{- define "windlass/find-listed" -}}
  {{- range $rule := .rules -}}
    {{- if and (not $rule.names) (or (has "list" $rule.verbs) (has "watch" $rule.verbs)) -}}
      {{- $_ := set $.into (print $rule.resource "/" $rule.namespace) true -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Turns `rules` into RBAC's rules, which it puts `into` a dict by namespace. The cluster's scope is the empty key. */}}
{{- define "windlass/policy-rules" -}}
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
