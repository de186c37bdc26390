//! After a write to an object of its own release, a hook owns nothing that Helm 4 would conflict over.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lab::{Api, Fate, Proxy};
use serde_json::json;

use crate::chart::{Chart, HELMS};
use crate::harness::*;
use crate::owners::writers::*;
use crate::script::compile_once;

const HOOK: &str = "--release demo --hook hooks/main";

#[test]
fn helm_takes_back_what_a_hook_has_scaled_down_by_any_means() {
    compile_once();
    let chart = Chart::with_hook(
        r#"
phases: [pre-upgrade, pre-rollback]
steps: [{patch: {resource: deployments.apps, name: patched, merge: {spec: {replicas: 0}}}}]
---
name: scale
phases: [pre-upgrade, pre-rollback]
steps: [{patch: {resource: deployments.apps, name: scaled, subresource: scale, merge: {spec: {replicas: 0}}}}]
---
name: apply
phases: [pre-upgrade, pre-rollback]
script: apply.star
allow: [{resource: deployments.apps, name: applied, verbs: [create, patch]}]"#,
    );
    chart.file(
        "apply.star",
        "def main(): kube('deployments.apps').apply({'metadata': {'name': 'applied'}, 'spec': {'replicas': 0}}, force = True)",
    );
    let deployments = ["patched", "scaled", "applied"].map(|name| {
        let mut web = web();
        web["metadata"]["name"] = name.into();
        web
    });
    chart.file(
        "templates/all.yaml",
        windlass::to_yaml_documents(&deployments),
    );
    let rendered = chart.template("").exits(0).stdout;
    windlass("rehearse upgrade")
        .input(rendered)
        .exits(0)
        .hides("warning");
    for helm in HELMS {
        let lab = lab::borrow();
        chart.succeeds(helm, &lab, "install demo ./shop");
        for operation in ["upgrade demo ./shop", "rollback demo 1"] {
            let (ended, pods) = chart.deploy(helm, &lab, operation);
            ended.exited(0);
            assert_eq!(pods.len(), 3);
            for pod in pods {
                pod.says("1 write").hides("warning");
            }
            for deployment in &deployments {
                assert_eq!(lab.get(&lab.path(deployment))["spec"]["replicas"], 2);
            }
        }
    }
}

#[test]
fn only_the_fields_of_the_hooks_own_release_are_given_up() {
    for (owner, status) in [("demo", 0), ("another", 1)] {
        let lab = lab::borrow();
        let chart = || helm_applies(&lab, owner, with_data(json!({"mode": "open"})));
        chart().exits(0);
        let patch = "kube('configmaps').patch('a', {'data': {'mode': 'closed'}})";
        everywhere(&lab, 0, script(HOOK, patch));
        chart().exits(status);
    }
}

#[test]
fn what_windlass_owned_before_is_given_up_too() {
    let lab = lab::borrow();
    let chart = || {
        helm_applies(
            &lab,
            "demo",
            with_data(json!({"patched": "a", "applied": "a"})),
        )
    };
    chart().exits(0);
    lab.patch(
        &format!("{A}?fieldManager=windlass"),
        &json!({"data": {"patched": "b"}}),
    );
    let applied = with_data(json!({"applied": "b"}));
    kubectl_apply(
        &lab,
        "--server-side --field-manager windlass --force-conflicts",
        &applied,
    )
    .exits(0);
    chart().exits(1);
    let no_change = "kube('configmaps').patch('a', {'data': {'patched': 'b'}})";
    everywhere(&lab, 0, script(HOOK, no_change));
    chart().exits(0);
}

#[test]
fn a_whole_file_changes_its_own_releases_fields_and_drops_none() {
    for (owner, status, mode) in [("demo", 0, "file"), ("another", 1, "chart")] {
        let lab = lab::borrow();
        let chart = || {
            helm_applies(
                &lab,
                owner,
                with_data(json!({"mode": "chart", "more": "chart"})),
            )
        };
        chart().exits(0);
        everywhere(&lab, 1, part(HOOK, json!({"data": {"mode": "part"}})));
        everywhere(
            &lab,
            status,
            file(HOOK, &with_data(json!({"mode": "file"}))),
        );
        assert_eq!(data(&lab), json!({"mode": mode, "more": "chart"}));
        chart().exits(0);
    }
}

#[test]
fn fields_are_given_up_while_a_controller_writes_and_a_refusal_is_a_warning() {
    for is_refused in [false, true] {
        let lab = lab::borrow();
        let chart = || helm_applies(&lab, "demo", with_data(json!({"mode": "open"})));
        chart().exits(0);
        let (api, edits) = (Api::clone(&lab), AtomicUsize::new(0));
        let proxy = Proxy::start(&lab, move |request| {
            if !request.body.to_string().contains("managedFields") {
                return Fate::Forward;
            }
            if let edit @ ..3 = edits.fetch_add(1, Relaxed) {
                api.patch(A, &json!({"data": {"busy": edit.to_string()}}));
            }
            if is_refused {
                Fate::Refuse(403)
            } else {
                Fate::Forward
            }
        });
        let patch = json!([{"patch": {"resource": "configmaps", "name": "a", "merge": {"data": {"mode": "closed"}}}}]);
        let said = steps(patch)
            .words(HOOK)
            .on(&proxy.kubeconfig)
            .exits(0)
            .said();
        assert_eq!(said.contains("may still own fields"), is_refused, "{said}");
        chart().exits(is_refused.into());
    }
}
