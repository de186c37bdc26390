//! The records of a chart's Jobs.

use serde_json::{Value, json};

use crate::chart::{Chart, HELMS, Helm};
use crate::harness::*;
use crate::records::shop::{look, runs};

fn looking(more: Value) -> Chart {
    let mut hook =
        json!({"phases": ["pre-install", "post-upgrade", "post-delete"], "steps": [look()]});
    json_patch::merge(&mut hook, &more);
    Chart::with_hook(hook)
}

#[test]
fn runs_are_kept_under_the_jobs_own_rights_and_a_clean_uninstall_leaves_none() {
    for helm in HELMS {
        let (lab, chart) = (lab::borrow(), looking(json!({})));
        let _collector = lab.collect();
        let deploy = |command: &str| {
            let (ended, pods) = chart.deploy(helm, &lab, command);
            ended.exited(0);
            let [pod] = pods.try_into().unwrap();
            pod.hides("warning");
        };
        deploy("install demo ./shop");
        assert_eq!(runs(&lab).len(), 0);
        deploy("upgrade demo ./shop");
        deploy("upgrade demo ./shop");
        let revisions = runs(&lab).into_iter().map(|mut run| run["revision"].take());
        assert_eq!(Vec::from_iter(revisions), [3, 2]);

        deploy("uninstall demo");
        lab::until("the record to go", || {
            let secrets = lab.get("/api/v1/namespaces/shop/secrets");
            items(&secrets["items"]).is_empty().then_some(())
        });
    }
}

#[test]
fn a_hook_in_another_namespace_keeps_its_record_in_the_releases() {
    let hook = json!({"phases": ["post-install"], "namespace": "tools"});
    let (lab, chart) = (lab::borrow(), looking(hook));
    lab.namespace("tools");
    chart.succeeds(Helm::Four, &lab, "install demo ./shop");
    assert_eq!(runs(&lab).len(), 1);
}

#[test]
fn a_job_with_no_phase_is_kept_and_does_not_run_again_on_an_upgrade() {
    let (lab, chart) = (lab::borrow(), looking(json!({"phases": []})));
    chart.succeeds(Helm::Four, &lab, "install demo ./shop");
    chart.succeeds(Helm::Four, &lab, "upgrade demo ./shop");
    let [run] = runs(&lab).try_into().unwrap();
    assert_eq!(run["revision"], Value::Null);
}

#[test]
fn the_hook_its_defaults_or_the_values_turn_the_record_off_with_its_rules() {
    let is_kept = |chart: &Chart, flags| {
        let rendered = json!(chart.render(flags)).to_string();
        let marks = ["--keep-in", "-record", "\"events\"", "\"secrets\""];
        let found = marks.map(|mark| rendered.contains(mark));
        assert_eq!(found, [found[0]; 4]);
        found[0]
    };
    let chart = looking(json!({}));
    assert!(is_kept(&chart, ""));
    assert!(!is_kept(&chart, "--set windlass.record=false"));
    assert!(!is_kept(&chart, "--set global.windlass.record=false"));
    assert!(is_kept(
        &chart,
        "--set global.windlass.record=false,windlass.record=true"
    ));
    assert!(!is_kept(
        &looking(json!({"record": false})),
        "--set windlass.record=true"
    ));
    chart
        .template("--set windlass.record=no")
        .exits(1)
        .says("windlass.record");
    looking(json!({"record": "no"}))
        .template("")
        .exits(1)
        .says("record");
    chart.file("hooks/_defaults.yaml", "record: {{ toJson .Values.keep }}");
    assert!(is_kept(&chart, ""));
    assert!(!is_kept(&chart, "--set keep=false"));
}

#[test]
fn a_rehearsal_takes_the_records_rules_for_used_and_its_writes_for_none() {
    let chart = looking(json!({"phases": ["post-install"]}));
    let rendered = chart.template("").exits(0).stdout;
    let rehearsed = windlass("rehearse install -n shop").input(rendered);
    rehearsed
        .exits(0)
        .hides("no task asks for")
        .hides("-record");
}
