{{/*
The objects of one hook. Its account, its RBAC and the Secret with its input share one name, which is the same in every
revision. Each of its runs has a Job, whose name begins with that one.
*/}}

{{/* Prints those of a `hook`, given the `settings`. */}}
{{- define "windlass/objects" -}}
  {{- $hook := .hook -}}
  {{- $metadata := deepCopy .settings.metadata -}}
  {{- include "windlass/add-metadata" (dict "at" $hook.defaults.at "given" $hook.defaults.written "into" $metadata) -}}
  {{- /* Argo CD takes a wave over a weight, so one wave for the whole chart would start all hooks at once. */ -}}
  {{- if $hook.phases -}}
    {{- $_ := unset $metadata.annotations "argocd.argoproj.io/sync-wave" -}}
  {{- end -}}
  {{- include "windlass/add-metadata" (dict "at" $hook.at "given" $hook.written "into" $metadata) -}}
  {{- $_ := set $metadata "name" $hook.objectName -}}
  {{- $_ = set $metadata.labels "windlass.dev/job" $hook.objectName -}}

  {{- include "windlass/add-record" . -}}
  {{- $input := dict -}}
  {{- include "windlass/input" (dict "hook" $hook "settings" .settings "into" $input) -}}
  {{- $support := dict "objects" list -}}
  {{- if not $hook.account -}}
    {{- include "windlass/account" (dict "hook" $hook "into" $support) -}}
  {{- end -}}
  {{- /* A hook has no run if it has only a schedule, or if the retry of an install has left it none. */ -}}
  {{- range $object := ternary list (append $support.objects $input.secret) (empty $hook.runs) -}}
    {{- if $hook.phases -}}
      {{- include "windlass/mark-support" (list $object $hook) -}}
    {{- end -}}
    {{- include "windlass/print" (list $object $metadata) -}}
  {{- end -}}

  {{- range $occasion, $run := $hook.runs -}}
    {{- $pod := dict -}}
    {{- $args := concat $input.args $run.flags (list "--job" $hook.objectName) -}}
    {{- include "windlass/pod" (dict "hook" $hook "settings" $.settings "args" $args "items" $input.items "into" $pod) -}}
    {{- $made := dict "hook" $hook "run" $run "pod" $pod "input" $input "metadata" $metadata -}}
    {{- include (dig $occasion "windlass/job" (dict "test" "windlass/test-pod" "schedule" "windlass/cron-job")) $made -}}
    {{- include "windlass/merge" (list $made.object.metadata (dict "namespace" $hook.namespace "annotations" (dict "windlass.dev/source" $hook.at))) -}}
    {{- /* A test is a bare Pod, which the chart's Services would select by the chart's labels. */ -}}
    {{- $forPod := merge (dict "labels" dict) (omit $metadata "labels") -}}
    {{- include "windlass/print" (list $made.object (ternary $forPod $metadata (eq $occasion "test"))) -}}
    {{- if and (eq $occasion "main") (not $hook.phases) (not (include "windlass/is-alone" $hook.chart)) -}}
      {{- include "windlass/rollback-objects" (dict "hook" $hook "job" $made.object.metadata.name "settings" $.settings) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Puts the `objects` that give a `hook` its rights `into` a dict: its account, and a role and a binding for each scope. */}}
{{- define "windlass/account" -}}
  {{- $hook := .hook -}}
  {{- $rules := $hook.rules -}}
  {{- /* A scale hides who owns the replicas, so windlass can hand them back to Helm only by a patch of the object itself. */ -}}
  {{- range $rule := $hook.rules -}}
    {{- if and (eq (get $rule "subresource") "scale") (has "patch" $rule.verbs | or (has "*" $rule.verbs)) -}}
      {{- $rules = append $rules (set (omit $rule "subresource" "verbs") "verbs" (list "patch")) -}}
    {{- end -}}
  {{- end -}}
  {{- range $run := $hook.runs -}}
    {{- $rules = concat $rules $run.rules -}}
  {{- end -}}
  {{- $policyRules := dict -}}
  {{- include "windlass/policy-rules" (dict "rules" $rules "into" $policyRules) -}}

  {{- $objects := list (dict "apiVersion" "v1" "kind" "ServiceAccount" "metadata" (dict "namespace" $hook.namespace)) -}}
  {{- range $within, $rules := $policyRules -}}
    {{- $group := "rbac.authorization.k8s.io" -}}
    {{- $kind := ternary "ClusterRole" "Role" (empty $within) -}}
    {{- $place := ternary dict (dict "namespace" $within) (empty $within) -}}
    {{- $objects = append $objects (dict "apiVersion" (print $group "/v1") "kind" $kind "metadata" $place "rules" $rules) -}}
    {{- $objects = append $objects (dict
      "apiVersion" (print $group "/v1") "kind" (print $kind "Binding") "metadata" (deepCopy $place)
      "roleRef" (dict "apiGroup" $group "kind" $kind "name" $hook.objectName)
      "subjects" (list (dict "kind" "ServiceAccount" "name" $hook.objectName "namespace" $hook.namespace))
    ) -}}
  {{- end -}}
  {{- $_ := set .into "objects" $objects -}}
{{- end -}}

{{/* Makes an object one of Helm's hooks, which comes before the Jobs that need it. Takes a list of the object and the hook. */}}
{{- define "windlass/mark-support" -}}
  {{- $object := index . 0 -}}{{- $hook := index . 1 -}}
  {{- $phases := list -}}
  {{- range $run := $hook.runs -}}
    {{- $phases = concat $phases $run.phases -}}
  {{- end -}}
  {{- /* Before 3.19, Helm leaves these when a Job fails. An uninstall removes them if it makes them once more. Any other
  namespace may have gone by then, and would fail it. */ -}}
  {{- $isLeftOnFailure := semverCompare "<3.19.0-0" $hook.chart.Capabilities.HelmVersion.Version -}}
  {{- if and $isLeftOnFailure (has (get $object.metadata "namespace") (list "" $hook.chart.Release.Namespace)) -}}
    {{- $phases = uniq (append $phases "pre-delete") -}}
  {{- end -}}
  {{- include "windlass/mark-hook" (list $object $phases (sub $hook.weight 1) "hook-succeeded,before-hook-creation,hook-failed") -}}
{{- end -}}

{{/* Takes a list of an object, and its phases, its weight and its delete policy as one of Helm's hooks. */}}
{{- define "windlass/mark-hook" -}}
  {{- $marks := dict "helm.sh/hook" (join "," (index . 1)) "helm.sh/hook-weight" (toString (index . 2)) "helm.sh/hook-delete-policy" (index . 3) -}}
  {{- include "windlass/merge" (list (index . 0).metadata (dict "annotations" $marks)) -}}
{{- end -}}

{{/*
Has the Helm command print the log of an object that fails. Takes a list of the object and the chart. That annotation
crashes Flux's helm-controller, which has nowhere to print. As a library, Helm tells no patch version.
*/}}
{{- define "windlass/ask-for-log" -}}
  {{- if regexMatch `^v?[0-9]+\.[0-9]+\.[0-9]` (index . 1).Capabilities.HelmVersion.Version -}}
    {{- $_ := set (index . 0).metadata.annotations "helm.sh/hook-output-log-policy" "hook-failed" -}}
  {{- end -}}
{{- end -}}

{{/* Takes a `hook`, one `run` and its `pod`. Adds the Job's `spec`. */}}
{{- define "windlass/job-spec" -}}
  {{- $hook := .hook -}}
  {{- /* Helm gives a hook its timeout once. Any other Job may have that long for each of its attempts. */ -}}
  {{- $attempts := ternary (add1 $hook.retries) 1 (empty $hook.phases) -}}
  {{- $spec := dict "backoffLimit" $hook.retries "activeDeadlineSeconds" (add .run.waits (mul $attempts $hook.seconds)) "template" .pod -}}
  {{- /* A pod that a drain has evicted is no failed attempt, unless the hook must never start twice. */ -}}
  {{- $startsOnce := and (hasKey $hook.written "retries") (eq $hook.retries 0) -}}
  {{- if and (not $startsOnce) (eq (toString .pod.spec.restartPolicy) "Never") -}}
    {{- $disrupted := dict "action" "Ignore" "onPodConditions" (list (dict "type" "DisruptionTarget" "status" "True")) -}}
    {{- $_ := set $spec "podFailurePolicy" (dict "rules" (list $disrupted)) -}}
  {{- end -}}
  {{- /* Flux takes a failed Job that has gone before it looks for one that has succeeded. */ -}}
  {{- with $hook.ttl -}}
    {{- $_ := set $spec "ttlSecondsAfterFinished" (max . 300 (default 0 $.run.staysFor)) -}}
  {{- end -}}
  {{- $_ := set . "spec" $spec -}}
{{- end -}}

{{/* Takes the same, and the hook's `input` and `metadata`. Adds the Job as `object`. */}}
{{- define "windlass/job" -}}
  {{- include "windlass/job-spec" . -}}
  {{- $hook := .hook -}}{{- $spec := .spec -}}
  {{- $annotations := dict -}}
  {{- $job := dict "apiVersion" "batch/v1" "kind" "Job" "metadata" (dict "name" .run.name "annotations" $annotations) "spec" $spec -}}
  {{- if $hook.phases -}}
    {{- include "windlass/ask-for-log" (list $job $hook.chart) -}}
    {{- if .run.isOfFirstInstall -}}
      {{- $_ := set $annotations "windlass.dev/first-install" "true" -}}
    {{- end -}}
    {{- /* If it fails it stays, for its log. */ -}}
    {{- include "windlass/mark-hook" (list $job .run.phases $hook.weight "hook-succeeded,before-hook-creation") -}}
  {{- else -}}
    {{- /* A Job cannot be changed, so it is named after its content, and after the library's version. */ -}}
    {{- $content := list "windlass/" $spec (omit .input.secret "metadata") $hook.rules -}}
    {{- $_ := set $job.metadata "name" (print .run.name "-" (toJson $content | sha256sum | trunc 8)) -}}
    {{- /* Where drift is corrected, a Job that its ttl has removed would be made again without end. */ -}}
    {{- if $hook.ttl -}}
      {{- $_ := set $annotations "helm.toolkit.fluxcd.io/driftDetection" "disabled" -}}
      {{- $_ = set $annotations "argocd.argoproj.io/hook" "Sync" -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set . "object" $job -}}
{{- end -}}

{{/* As `windlass/job`, for the `test` phase. Helm 3 removes a hook before it reads the log, so this Pod stays. */}}
{{- define "windlass/test-pod" -}}
  {{- $pod := set (set .pod "apiVersion" "v1") "kind" "Pod" -}}
  {{- $_ := set $pod.spec "activeDeadlineSeconds" .hook.seconds -}}
  {{- if .hook.retries -}}
    {{- $_ := set $pod.spec "restartPolicy" "OnFailure" -}}
  {{- end -}}
  {{- include "windlass/mark-hook" (list $pod .run.phases .hook.weight "before-hook-creation") -}}
  {{- include "windlass/ask-for-log" (list $pod .hook.chart) -}}
  {{- $_ = set . "object" $pod -}}
{{- end -}}

{{/*
Prints the objects of a hook that removes the `job` of a `hook` with no phases, before a rollback to this revision. Up to
4.1, Helm fails a rollback that finds an object which the revision that it leaves does not have.
*/}}
{{- define "windlass/rollback-objects" -}}
  {{- $step := dict "delete" (dict "resource" "jobs.batch" "name" .job) "onFailure" "warn" -}}
  {{- $written := dict "phases" (list "pre-rollback") "steps" (list $step) -}}
  {{- include "windlass/add-hook" (list .hook "rollback" $written) -}}
  {{- include "windlass/objects" (dict "hook" (last .hook.added) "settings" .settings) -}}
{{- end -}}
