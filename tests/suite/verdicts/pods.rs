//! What a pod needs in order to start.

use super::{hooks_of, rehearse, tidy};
use crate::chart::Chart;

#[test]
fn what_the_chart_makes_for_a_hooks_pod_must_stand_when_that_starts() {
    for (object, setting, cause) in [
        (
            "{apiVersion: v1, kind: Secret, metadata: {name: login}}",
            "pod: {spec: {imagePullSecrets: [{name: login}]}}",
            "its pull secret login is missing",
        ),
        (
            "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1}",
            "pod: {spec: {priorityClassName: urgent}}",
            "its priority class urgent is missing",
        ),
        (
            "{apiVersion: v1, kind: Namespace, metadata: {name: work}}",
            "namespace: work",
            "no namespace work",
        ),
    ] {
        let chart = Chart::with_hook(format!("{}\n{setting}", tidy("{{ .Values.phase }}")));
        let with = |operation, phase| {
            rehearse(
                &chart,
                format!("{operation} -n shop"),
                format!("--set phase={phase}"),
            )
        };
        with("install", "pre-install")
            .exits(0)
            .says("is taken to exist");

        chart.file("templates/object.yaml", object);
        with("install", "post-install").exits(0).hides("warning");
        with("install", "pre-install").exits(1).says(cause);
        with("uninstall", "post-delete").exits(1).says(cause);
    }
}

#[test]
fn a_job_that_is_not_windlasss_needs_its_objects_too() {
    let chart = Chart::new();
    chart.file(
        "templates/job.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n---\n\
         {apiVersion: batch/v1, kind: Job, metadata: {name: shell, annotations: {helm.sh/hook: pre-install}},\
          spec: {template: {spec: {containers: [{name: a, envFrom: [{configMapRef: {name: settings, optional: {{ .Values.optional }}}}]}]}}}}",
    );
    let with = |optional| rehearse(&chart, "install", format!("--set optional={optional}"));
    with(true).exits(0).says("1 skipped");
    with(false)
        .exits(1)
        .says("the ConfigMap settings of its variables is missing");
}

#[test]
fn a_workload_that_needs_what_a_later_hook_makes_gets_a_warning() {
    let chart = Chart::with_hook(
        "phases: [{{ .Values.phase }}]\nscript: login.star\nallow: [{resource: secrets, verbs: [create]}]",
    );
    chart.file(
        "login.star",
        "def main():\n    kube('secrets').create({'metadata': {'name': 'login'}})",
    );
    chart.file(
        "templates/web.yaml",
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {volumes: [{name: a, secret: {secretName: login}}]}}}}",
    );
    let with = |phase| rehearse(&chart, "install", format!("--set phase={phase}")).exits(0);
    with("pre-install").hides("warning");
    with("post-install")
        .says("Deployment shop/web needs the Secret login")
        .says("--wait");
}

#[test]
fn a_test_runs_its_pod_on_the_installed_release() {
    let chart = Chart::with_hook(
        "phases: [test]\nsteps: [{patch: {resource: configmaps, name: {{ .Values.name }}, merge: {data: {k: v}}}}]",
    );
    chart.file("hooks/other.yaml", tidy("post-install"));
    chart.file(
        "templates/a.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
    );
    let passing = rehearse(&chart, "test -o json", "--set name=a").exits(0);
    assert_eq!(hooks_of(&passing), ["test main.yaml"]);
    rehearse(&chart, "test", "--set name=b")
        .exits(1)
        .says("test: Pod shop/")
        .says("not found");
}
