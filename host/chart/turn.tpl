{{/*
When a hook's Job does its work, so that it is the same under Helm, Flux and Argo CD.

A hook has `runs`, by occasion. Each has the `name` of its Job, its `phases`, the `flags` and `rules` by which it tells
whether it is its turn, and the seconds that it `waits` for that.

  preinst, postinst  an install phase without its upgrade phase. Argo CD starts these on every sync
  prerm, postrm      a delete phase. Argo CD starts all of these at once, and takes a Job that stands for one that has run
  test               a Pod, since `helm test --logs` reads no Job's log
  schedule           a CronJob
  main               all other phases, or none
*/}}

{{/* Adds a hook's `runs`. */}}
{{- define "windlass/plan-runs" -}}
  {{- $occasions := dict "test" "test" -}}
  {{- if not (include "windlass/is-alone" .chart) -}}
    {{- $_ := merge $occasions (dict "pre-delete" "prerm" "post-delete" "postrm") -}}
    {{- range $when := list "pre" "post" -}}
      {{- if not (has (print $when "-upgrade") $.phases) -}}
        {{- $_ := set $occasions (print $when "-install") (print $when "inst") -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}

  {{- $phases := ternary (dict "main" list) dict (and (empty .phases) (hasKey .written "phases")) -}}
  {{- range $phase := .phases -}}
    {{- $occasion := dig $phase "main" $occasions -}}
    {{- $_ := set $phases $occasion (append (dig $occasion list $phases) $phase) -}}
  {{- end -}}
  {{- $runs := dict -}}
  {{- range $occasion, $own := $phases -}}
    {{- $isOnlyJob := eq (len (omit $phases "test")) 1 -}}
    {{- $name := ternary $.objectName (print $.objectName "-" $occasion) (or $isOnlyJob (has $occasion (list "main" "test"))) -}}
    {{- $_ := set $runs $occasion (dict "name" $name "phases" $own "flags" list "rules" list "waits" 0) -}}
  {{- end -}}
  {{- $_ := set . "runs" $runs -}}
{{- end -}}

{{/* Tells each run of a `chart`'s `hooks` how to know its turn. `anchor` is the anchor's name. */}}
{{- define "windlass/plan-turns" -}}
  {{- $release := .chart.Release -}}
  {{- $isRetry := include "windlass/is-retried-install" . -}}
  {{- $anchor := print $release.Namespace "/" .anchor -}}
  {{- $anchorRule := dict "resource" "configmaps" "namespace" $release.Namespace "names" (list .anchor) -}}
  {{- range $hook := .hooks -}}
    {{- with $run := $hook.runs.preinst -}}
      {{- /* A retry may bring a hook that the failed install, which left the anchor, did not have. */ -}}
      {{- if or (not $isRetry) (has $hook.name (lookup "v1" "ConfigMap" $release.Namespace $.anchor | dig "data" "beforeInstall" "[]" | fromJsonArray)) -}}
        {{- $_ := set $run "flags" (list "--unless-installed" $anchor) -}}
        {{- $_ = set $run "rules" (list (merge (dict "verbs" (list "get")) $anchorRule)) -}}
      {{- end -}}
    {{- end -}}
    {{- with $run := $hook.runs.postinst -}}
      {{- $_ := set $run "flags" (list "--once" $anchor) -}}
      {{- $_ = set $run "rules" (list (merge (dict "verbs" (list "get" "patch")) $anchorRule)) -}}
    {{- end -}}
    {{- range $occasion := keys (pick $hook.runs "prerm" "postrm") -}}
      {{- include "windlass/wait-for-lighter" (dict "hook" $hook "hooks" $.hooks "occasion" $occasion) -}}
    {{- end -}}
    {{- range $run := $hook.runs -}}
      {{- $installs := or (has "pre-install" $run.phases) (has "post-install" $run.phases) -}}
      {{- $_ := set $run "isOfFirstInstall" (and $installs (or $release.IsInstall (not (empty $isRetry)))) -}}
    {{- end -}}
    {{- if and $isRetry (not $hook.isAdded) -}}
      {{- include "windlass/run-as-install" $hook -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Has a `hook`'s run of an `occasion` wait for those of the lighter `hooks`. */}}
{{- define "windlass/wait-for-lighter" -}}
  {{- $run := get .hook.runs .occasion -}}
  {{- $whole := 0 -}}
  {{- range $other := .hooks -}}
    {{- with $its := get $other.runs $.occasion -}}
      {{- $whole = add $whole $other.seconds -}}
      {{- if lt $other.weight $.hook.weight -}}
        {{- $rule := dict "resource" "jobs.batch" "namespace" $other.namespace "names" (list $its.name) "verbs" (list "get" "watch") -}}
        {{- $_ := set $run "flags" (concat $run.flags (list "--after" (print $other.namespace "/" $its.name))) -}}
        {{- $_ = set $run "rules" (append $run.rules $rule) -}}
        {{- $_ = set $run "waits" (add $run.waits $other.seconds) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- with $run.waits -}}
    {{- $_ := set $run "flags" (concat $run.flags (list "--after-timeout" (print . "s"))) -}}
  {{- end -}}
  {{- /* Argo CD makes a Job again that goes while another of the phase still runs. */ -}}
  {{- $_ := set $run "staysFor" $whole -}}
{{- end -}}

{{/* Gives a hook's install runs the upgrade's phases, and takes those from all its other runs. */}}
{{- define "windlass/run-as-install" -}}
  {{- range $occasion, $run := ternary .runs dict (not (empty .phases)) -}}
    {{- $phases := without $run.phases "pre-upgrade" "post-upgrade" -}}
    {{- range $when := list "pre" "post" -}}
      {{- if has (print $when "-install") $phases -}}
        {{- $phases = append $phases (print $when "-upgrade") -}}
      {{- end -}}
    {{- end -}}
    {{- $_ := set $run "phases" $phases -}}
    {{- if not $phases -}}
      {{- $_ := unset $.runs $occasion -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/*
Prints `true` if this is an upgrade of a release that has never been deployed, as Flux's retry of a failed install is.
Helm's records tell that. Where they are in another namespace, what the install has left does.
*/}}
{{- define "windlass/is-retried-install" -}}
  {{- $release := .chart.Release -}}
  {{- $matters := false -}}
  {{- range $hook := .hooks -}}
    {{- range $when := list "pre" "post" -}}
      {{- $matters = or $matters (ne (has (print $when "-install") $hook.phases) (has (print $when "-upgrade") $hook.phases)) -}}
    {{- end -}}
  {{- end -}}

  {{- if and $release.IsUpgrade $matters -}}
    {{- $lastName := printf "sh.helm.release.v1.%s.v%d" $release.Name (sub $release.Revision 1) -}}
    {{- $last := or (lookup "v1" "Secret" $release.Namespace $lastName) (lookup "v1" "ConfigMap" $release.Namespace $lastName) -}}
    {{- if not $last -}}
      {{- $anchor := lookup "v1" "ConfigMap" $release.Namespace .anchor -}}
      {{- or (include "windlass/has-failed-install-job" (dict "hooks" .hooks "anchor" $anchor)) (include "windlass/awaits-post-install" $anchor) -}}
    {{- else if ne (dig "metadata" "labels" "status" "" $last) "deployed" -}}
      {{- $wasDeployed := false -}}
      {{- range $record := (lookup "v1" $last.kind $release.Namespace "").items -}}
        {{- $labels := default dict $record.metadata.labels -}}
        {{- if and (eq (get $labels "owner") "helm") (eq (get $labels "name") $release.Name) -}}
          {{- $wasDeployed = or $wasDeployed (has $labels.status (list "deployed" "superseded")) -}}
        {{- end -}}
      {{- end -}}
      {{- if not $wasDeployed }}true{{ end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/*
Prints `true` if a Job of the first install still stands, which only one that has failed does. A rollback to that first
revision makes some of the same Jobs, but never an install's own, and only once there is an anchor. Takes the `hooks`,
and the `anchor` as it stands.
*/}}
{{- define "windlass/has-failed-install-job" -}}
  {{- range $hook := .hooks -}}
    {{- range $run := ternary (pick $hook.runs "preinst" "postinst" "main") (pick $hook.runs "preinst" "postinst") (empty $.anchor) -}}
      {{- if lookup "batch/v1" "Job" $hook.namespace $run.name | dig "metadata" "annotations" "windlass.dev/first-install" "" }}true{{ end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{/* Prints `true` if this anchor is that of a first install, whose `post-install` hooks have not all left their mark. */}}
{{- define "windlass/awaits-post-install" -}}
  {{- $anchor := . -}}
  {{- $done := 0 -}}
  {{- range $key, $state := dig "metadata" "annotations" dict $anchor -}}
    {{- if and (hasPrefix "installed.windlass.dev/" $key) (eq $state "done") -}}
      {{- $done = add1 $done -}}
    {{- end -}}
  {{- end -}}
  {{- if lt $done (dig "data" "afterInstall" "0" $anchor | int64) }}true{{ end -}}
{{- end -}}
