{{/* The objects of one hook: its account, its RBAC, the Secret with its input, and its Job. They share one name. */}}

{{/*
Prints those of a `hook`, and of the hooks that the library adds for it. Takes the `settings` too, and the `results`
that the chart's other helpers store.
*/}}
{{- define "windlass/jobs" -}}
  {{- $added := dict -}}
  {{- include "windlass/add-remover" (dict "hook" .hook "results" .results "into" $added) -}}
  {{- include "windlass/add-keeper" (dict "hook" .hook "into" $added) -}}
  {{- include "windlass/job" . -}}
  {{- range $purpose, $written := $added -}}
    {{- /* What lets the hook's own pod reach the apiserver, or pass a quota, is needed here too. */ -}}
    {{- $written = merge $written (deepCopy (pick $.hook.written "pod" "resources" "timeout" "retries")) -}}
    {{- /* An account that the pod names has the hook's rights, and not these. */ -}}
    {{- $_ := unset (default dict ($written.pod).spec) "serviceAccountName" -}}
    {{- $hook := dict "chart" $.hook.chart "at" $.hook.at "name" (print $.hook.name "/" $purpose) "written" $written -}}
    {{- include "windlass/read-hook" $hook -}}
    {{- include "windlass/job" (dict "hook" $hook "settings" $.settings) -}}
  {{- end -}}
{{- end -}}

{{/* Prints those of one `hook`, given the `settings`. */}}
{{- define "windlass/job" -}}
  {{- $hook := .hook -}}
  {{- $namespace := $hook.chart.Release.Namespace -}}
  {{- $input := dict -}}
  {{- include "windlass/input" (dict "hook" $hook "settings" .settings "into" $input) -}}
  {{- $name := include "windlass/name" (dict "hook" $hook "settings" .settings "input" $input) -}}

  {{- $objects := list (dict "apiVersion" "v1" "kind" "ServiceAccount" "metadata" (dict "namespace" $namespace)) -}}
  {{- $policyRules := dict -}}
  {{- $rules := $hook.rules -}}
  {{- /* A scale hides who owns the replicas, so windlass can hand them back to Helm only by a patch of the object itself. */ -}}
  {{- range $rule := $hook.rules -}}
    {{- if and (eq (get $rule "subresource") "scale") (has "patch" $rule.verbs | or (has "*" $rule.verbs)) -}}
      {{- $rules = append $rules (set (omit $rule "subresource" "verbs") "verbs" (list "patch")) -}}
    {{- end -}}
  {{- end -}}
  {{- include "windlass/policy-rules" (dict "rules" $rules "into" $policyRules) -}}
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
  {{- include "windlass/pod" (dict "hook" $hook "settings" .settings "name" $name "args" $args "items" $input.items "into" $pod) -}}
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
    {{- include "windlass/merge" (list $object.metadata (dict "name" $name "labels" (dict "windlass.dev/job" $name))) -}}
    {{- if $hook.phases -}}
      {{- /* The Job comes after the rest. If it fails it stays, for its log. */ -}}
      {{- $isJob := eq $object.kind "Job" -}}
      {{- include "windlass/merge" (list $object.metadata (dict "annotations" (dict
        "helm.sh/hook" (join "," $hook.phases)
        "helm.sh/hook-weight" (toString (sub $hook.weight (ternary 0 1 $isJob)))
        "helm.sh/hook-delete-policy" (print "hook-succeeded,before-hook-creation" (ternary "" ",hook-failed" $isJob))
      ))) -}}
    {{- end -}}
    {{- include "windlass/print" $object -}}
  {{- end -}}
{{- end -}}

{{/* Puts the container's `args`, the `secret` that they refer to, and its `items` in the volume `into` a dict. */}}
{{- define "windlass/input" -}}
  {{- $hook := .hook -}}
  {{- $release := $hook.chart.Release -}}

  {{- /* The pod needs time to start, and the run to report a wait that has expired. */ -}}
  {{- $deadline := sub $hook.seconds (min 30 (div $hook.seconds 5)) -}}
  {{- $longestWait := sub $deadline (min 30 (div $deadline 5)) -}}
  {{- /* This flag comes first, so that it is the one that a windlass which knows too few of them names. */ -}}
  {{- $args := concat $hook.command (list "--needs-windlass=WINDLASS_VERSION") $hook.flags (list
    "--release" $release.Name "-n" $release.Namespace "--hook" (include "windlass/identity" $hook | replace "$" "$$")
    "-f" "/etc/windlass/values.json"
    "--deadline" (print $deadline "s") "--wait-timeout" (print $longestWait "s") "--retry-for" "30s"
  ) -}}

  {{- /* Helm strips `<no value>` from what it renders, so a text that holds those words has them escaped. */ -}}
  {{- $texts := dict "values.json" (toRawJson $hook.values | replace "<no value>" `\u003cno value>`) -}}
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
Prints which of its release's hooks a hook is, such as `charts/queue/hooks/migrate`. That stays the same from revision
to revision, whatever the hook holds and whatever the top chart is called.
*/}}
{{- define "windlass/identity" -}}
  {{- $subchart := splitList "/" .chart.Template.BasePath | rest | initial -}}
  {{- concat $subchart (list "hooks" .name) | join "/" -}}
{{- end -}}

{{/*
Prints the name of a hook's objects. Its hash keeps it apart among subcharts, aliases, releases and namespaces, however
much of the rest is cut. A Job cannot be changed, so one that is no hook is named after its content too, and
after the library's version.
*/}}
{{- define "windlass/name" -}}
  {{- $chart := .hook.chart -}}
  {{- $identity := list $chart.Release.Namespace $chart.Release.Name $chart.Template.BasePath .hook.name -}}
  {{- if not .hook.phases -}}
    {{- $identity = concat $identity (list "windlass/" .hook.written .settings .input) -}}
  {{- end -}}
  {{- $words := regexReplaceAll `[^a-z0-9]+` (lower (print (trunc 30 $chart.Release.Name) "-" .hook.name)) "-" -}}
  {{- printf "%s-%s" (trimAll "-" (trunc 54 $words)) (toJson $identity | sha256sum | trunc 8) -}}
{{- end -}}

{{- define "windlass/print" -}}
  {{- printf "\n---\n%s" (toYaml .) -}}
{{- end -}}
