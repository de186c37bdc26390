//! A helper's result is one key of an object that may hold others.

use std::sync::Once;

use lab::{Fate, Lab, Proxy};
use serde_json::{Value, json};

use crate::chart::{Chart, Helm};
use crate::harness::*;
use crate::owners::writers::*;

/// Stores a result that names `group` in the ConfigMap `a`.
fn store(group: &str, flags: &str) -> Program {
    windlass(format!(
        "render kubernetes node-groups -n shop --into configmap/a --set nodeGroups.{group}.minReplicas=1 {flags}"
    ))
}

fn remove(key: &str) -> impl Fn() -> Program {
    move || {
        windlass(format!(
            "run steps remove-result --release demo -n shop --set resource=configmaps,name=a,key={key}"
        ))
    }
}

fn keys(lab: &Lab) -> Vec<String> {
    let data = data(lab);
    data.as_object()
        .into_iter()
        .flat_map(|data| data.keys().cloned())
        .collect()
}

fn helper(into: &str) -> String {
    format!("{{phases: [pre-install], guest: kubernetes, task: node-groups, into: {into}}}")
}

#[test]
fn an_uninstall_removes_each_key_and_only_an_object_that_was_made_for_them() {
    let chart = Chart::with_hook(helper("{configMap: made}"));
    chart.add_chart("charts/cart/", "cart");
    chart.file(
        "charts/cart/hooks/main.yaml",
        helper("{configMap: made, key: cart}"),
    );
    chart.file(
        "hooks/shared.yaml",
        helper("{secret: a, labels: {ours: a, both: a}}"),
    );
    crate::chart::assert_apart(&chart.render(""));

    let lab = shop_with(
        json!({"kind": "Secret", "metadata": {"labels": {"both": "a"}}, "data": {"licence": "b25seQ=="}}),
    );
    let secret = || {
        let secret = lab.get("/api/v1/namespaces/shop/secrets/a");
        json!([
            secret["data"],
            secret["metadata"]["labels"],
            secret["metadata"]["annotations"]
        ])
    };
    let (before, made) = (secret(), "/api/v1/namespaces/shop/configmaps/made");
    chart.succeeds(Helm::Four, &lab, "install demo ./shop");
    assert!(lab.is_there(made) && secret() != before);
    chart.succeeds(Helm::Four, &lab, "uninstall demo");
    assert!(!lab.is_there(made));
    assert_eq!(secret(), before);
}

#[test]
fn a_rollback_runs_a_helper_only_if_an_upgrade_does() {
    for (phases, runs) in [("pre-install", false), ("pre-install, pre-upgrade", true)] {
        let chart = Chart::with_hook(helper("{secret: a}").replace("pre-install", phases));
        let rendered = chart.template("").exits(0).stdout;
        assert_eq!(rendered.contains("pre-rollback"), runs, "{phases}");
    }
}

#[test]
fn the_remover_has_the_helpers_pod_and_an_account_of_its_own() {
    let pod = "pod: {spec: {serviceAccountName: reader, priorityClassName: low}}";
    let objects = Chart::with_hook(helper(&format!("{{configMap: a}}, {pod}"))).render("");
    let is_last = |job: &&Value| job["metadata"]["annotations"]["helm.sh/hook"] == "post-delete";
    let mut jobs = objects.iter().filter(|object| object["kind"] == "Job");
    let remover = jobs.find(is_last).unwrap();
    let pod = &remover["spec"]["template"]["spec"];
    assert_eq!(pod["priorityClassName"], "low");
    assert_eq!(pod["serviceAccountName"], remover["metadata"]["name"]);
}

#[test]
fn an_object_stays_if_it_was_there_before_or_has_gained_a_key() {
    let lab = shop_with(json!({}));
    store("one", "--release demo").on(lab.kubeconfig()).exits(0);
    remove("values.yaml")().on(lab.kubeconfig()).exits(0);
    assert_eq!(data(&lab), Value::Null);

    lab.delete(A);
    store("one", "--release demo").on(lab.kubeconfig()).exits(0);
    lab.patch(A, &json!({"binaryData": {"theirs": "b25seQ=="}}));
    remove("values.yaml")().on(lab.kubeconfig()).exits(0);
    assert_eq!(data(&lab), Value::Null);
}

#[test]
fn a_key_that_a_person_or_another_release_has_stored_stays() {
    let lab = shop_with(json!({"data": {"persons": "a"}}));
    store("one", "--release another")
        .on(lab.kubeconfig())
        .exits(0);
    for key in ["persons", "values.yaml"] {
        everywhere(&lab, 0, remove(key));
    }
    assert_eq!(keys(&lab), ["persons", "values.yaml"]);
}

#[test]
fn results_that_only_their_managers_show_are_removed_too() {
    let lab = lab::borrow();
    for key in ["one", "two"] {
        let flags = format!("--server-side --field-manager windlass-{key}");
        kubectl_apply(&lab, &flags, &with_data(json!({key: "a"}))).exits(0);
    }
    everywhere(&lab, 0, remove("one"));
    assert_eq!(keys(&lab), ["two"]);
    store("new", "--release demo --into-key two")
        .on(lab.kubeconfig())
        .exits(0);
    remove("two")().on(lab.kubeconfig()).exits(0);
    assert!(!lab.is_there(A));
}

/// Another run stores its result while the first one's apply is on its way.
#[test]
fn a_late_result_replaces_no_newer_one_and_is_not_put_off_by_another_key() {
    let lab = lab::borrow();
    lab.namespace("shop");
    // The object is missing at first.
    for (others_key, stands) in [
        ("values.yaml", "newer"),
        ("values.yaml", "newer"),
        ("other", "late"),
    ] {
        let (kubeconfig, overtake) = (lab.kubeconfig().to_owned(), Once::new());
        let proxy = Proxy::start(&lab, move |request| {
            if request.url.contains("force=true") {
                let newer = store("newer", &format!("--into-key {others_key}"));
                overtake.call_once(|| _ = newer.on(&kubeconfig).exits(0));
            }
            Fate::Forward
        });
        let said = store("late", "").on(&proxy.kubeconfig).exits(0).said();
        assert_eq!(
            said.contains("this one is dropped"),
            stands == "newer",
            "{said}"
        );
        assert!(data(&lab)["values.yaml"].as_str().unwrap().contains(stands));
    }
}

#[test]
fn a_result_from_a_clock_that_is_ahead_is_replaced() {
    let results = json!({"keys": {"values.yaml": {"startedMs": 99_999_999_999_999_u64}}});
    let lab = shop_with(
        json!({"metadata": {"annotations": {"windlass.dev/results": results.to_string()}}}),
    );
    store("one", "").on(lab.kubeconfig()).exits(0);
    assert_eq!(keys(&lab), ["values.yaml"]);
}

#[test]
fn two_helpers_with_one_name_and_key_fail_the_render_or_the_rehearsal() {
    let chart = Chart::with_hook(helper("{configMap: a}"));
    chart.add_chart("charts/cart/", "cart");
    let rehearse = || windlass("rehearse install").input(chart.template("").exits(0).stdout);

    chart.file(
        "charts/cart/hooks/main.yaml",
        helper("{configMap: a, key: cart}"),
    );
    chart.file("hooks/other.yaml", helper("{secret: a}"));
    rehearse().exits(0);
    chart.file(
        "charts/cart/hooks/main.yaml",
        helper("{configMap: a, key: values.yaml}"),
    );
    rehearse().exits(1).says("two helpers store");
    chart.file(
        "hooks/other.yaml",
        helper("{configMap: a, key: values.yaml}"),
    );
    chart
        .template("")
        .exits(1)
        .says("hooks/other.yaml")
        .says("hooks/main.yaml");
}

#[test]
fn the_marks_for_argo_cd_join_the_options_that_are_there_and_go_with_the_last_result() {
    let options = "argocd.argoproj.io/sync-options";
    let lab = shop_with(json!({"metadata": {"annotations": {options: "Replace=true"}}}));
    let annotations = || lab.get(A)["metadata"]["annotations"].take();
    for key in ["one", "two", "one"] {
        store("a", &format!("--into-key {key}"))
            .on(lab.kubeconfig())
            .exits(0);
    }
    remove("one")().on(lab.kubeconfig()).exits(0);
    assert_eq!(annotations()[options], "Replace=true,Prune=false");
    assert_eq!(
        annotations()["argocd.argoproj.io/compare-options"],
        "IgnoreExtraneous"
    );
    remove("two")().on(lab.kubeconfig()).exits(0);
    assert_eq!(annotations(), json!({options: "Replace=true"}));
}

#[test]
fn the_write_of_a_result_is_shown_replayed_and_undone() {
    let lab = lab::borrow();
    lab.namespace("shop");
    let scratch = Scratch::new();
    let [first, second] = ["first", "second"].map(|group| {
        let recording = scratch.path(group);
        store(group, &format!("--record {recording}"))
            .on(lab.kubeconfig())
            .exits(0);
        windlass(format!("test {recording}")).exits(0);
        store(group, &format!("--replay {recording}")).exits(0);
        store(group, &format!("--replay {recording} --into-key other")).exits(3);
        recording
    });
    windlass(format!("show {second}"))
        .exits(0)
        .says("apply ConfigMap shop/a")
        .says("first")
        .says("second")
        .hides("patch");
    let undo = |recording| windlass(format!("undo {recording} --yes")).on(lab.kubeconfig());
    undo(&first).exits(1).says("has changed since");
    undo(&second).exits(0);
    assert!(
        data(&lab)["values.yaml"]
            .as_str()
            .unwrap()
            .contains("first")
    );

    lab.delete(A);
    store("third", &format!("--record {first}"))
        .on(lab.kubeconfig())
        .exits(0);
    undo(&first).exits(0);
    assert!(!lab.is_there(A));
}

#[test]
fn a_result_for_a_secret_is_in_no_recording_which_still_replays() {
    let script = crate::script::Script::main(
        "return {'made': random.text(20), 'sum': 'total-%d' % (6 * 7)}",
    );
    let recording = script.folder.path("run.jsonl");
    for (holder, status) in [("secret", 0), ("configmap", 1)] {
        let command = format!("render script render --into {holder}/b --record {recording}");
        script.in_memory(&command).exits(status);
        let recorded = std::fs::read_to_string(&recording).unwrap();
        assert!(
            !recorded.contains("total-42") && !recorded.contains("dmFsdWU6"),
            "{recorded}"
        );
        if status == 0 {
            windlass(format!("test {recording}")).exits(0);
        }
    }
}

#[test]
fn the_write_of_a_result_is_swept() {
    use windlass::{Call, Destination, Snapshot, Sweep};

    let call =
        Call::render(&loader().bundled("kubernetes").unwrap(), "node-groups").namespace("shop");
    for objects in [
        vec![],
        vec![config_map("a", json!({"data": {"theirs": "1"}}))],
    ] {
        let call = call.clone().store_in(Destination::config_map("a"));
        let swept = Sweep::new(call, Snapshot::from_objects(objects).unwrap())
            .run()
            .unwrap();
        assert!(swept.passed() && swept.writes == 1, "{swept}");
    }
}
