//! A script is held to its pod's bounds, and told all that it lacks.

use serde_json::json;

use super::rehearse;
use crate::chart::Chart;
use crate::harness::*;

fn running(body: &str, keys: &str) -> Chart {
    let chart = Chart::with_hook(format!("phases: [pre-install]\nscript: main.star\n{keys}"));
    chart.file(
        "main.star",
        format!("def main():\n    {}\n", body.replace('\n', "\n    ")),
    );
    chart
}

#[test]
fn pauses_add_up_against_the_timeout() {
    let chart = running(
        "time.sleep('1m')\ntime.sleep('1m')",
        "timeout: {{ .Values.timeout }}",
    );
    rehearse(&chart, "install", "--set timeout=3m").exits(0);
    rehearse(&chart, "install", "--set timeout=2m")
        .exits(1)
        .says("its pauses take 2m");
}

#[test]
fn a_script_has_the_memory_that_its_pod_leaves_it() {
    let chart = running(
        "kept = ['a' * 1000000 for n in range(24)]",
        "resources: {limits: {memory: {{ .Values.memory }}}}",
    );
    rehearse(&chart, "install", "--set memory=256Mi").exits(0);
    rehearse(&chart, "install", "--set memory=64Mi")
        .exits(1)
        .says("the container's memory limit of 64 MiB");
}

#[test]
fn a_denied_script_is_told_all_its_rules_and_they_mend_it() {
    let chart = running(
        "for map in kube('configmaps').list():\n    kube('secrets').create({'metadata': {'name': map['metadata']['name']}})\n\
         kube('services').get('web')",
        "allow: {{ toJson .Values.allow }}",
    );
    let lab = lab::borrow();
    let maps = ["a", "b"].map(|name| config_map(name, json!({})));
    lab.create_all(&maps);
    let scratch = Scratch::new();
    for cluster in [
        format!("--objects {}", scratch.objects(&maps)),
        "--dry-run".into(),
    ] {
        let with = |allow| {
            chart.file("values.yaml", json!({"allow": allow}).to_string());
            rehearse(&chart, format!("install -o json {cluster}"), "").on(lab.kubeconfig())
        };
        let hook = with(json!([])).exits(1).events().remove(0);
        let problem = hook["problems"][0].as_str().unwrap();
        let (_, to_add) = problem.split_once("Add to shop/hooks/main.yaml:").unwrap();
        let allow = yaml(to_add)[0]["allow"].take();
        assert_eq!(
            allow,
            json!([
                {"resource": "configmaps", "verbs": ["list"]},
                {"resource": "secrets", "verbs": ["create"]},
                {"resource": "services", "name": ["web"], "verbs": ["get"]},
            ])
        );
        with(allow).exits(0).hides("lacks");
    }
}

#[test]
fn a_long_diff_is_summed_up_unless_more_is_asked_for() {
    let chart = running(
        "kube('configmaps').create({'metadata': {'name': 'a'}, 'data': {'key%d' % n: 'v' for n in range(100)}})",
        "allow: [{resource: configmaps, verbs: [create]}]",
    );
    let short = rehearse(&chart, "install", "").exits(0);
    let short = short.says("more lines").hides("key99");
    assert!(short.stdout.lines().last().unwrap().contains("--real"));
    rehearse(&chart, "install -v", "")
        .exits(0)
        .says("key99")
        .hides("more lines");
}
