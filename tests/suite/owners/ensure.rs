//! An object that moves from a template to `ensure` is not pruned.

use serde_json::{Value, json};

use crate::chart::{Chart, Helm};
use crate::chart_tests::shop::{Shop, in_both_modes};
use crate::harness::*;
use crate::script::{Script, compile_once};

#[test]
fn a_password_outlives_its_template_or_the_upgrade_fails_with_the_rule() {
    compile_once();
    for (helm, phase) in [
        (Helm::Three, "pre"),
        (Helm::Four, "pre"),
        (Helm::Four, "post"),
    ] {
        let lab = lab::borrow();
        let chart = Chart::with_hook(format!(
            "phases: [{phase}-upgrade]\nscript: password.star\n\
             allow: [{{resource: secrets, name: db, verbs: {{{{ toJson .Values.verbs }}}} }}]"
        ));
        chart.file("values.yaml", "verbs: [get, create]");
        chart.file(
            "password.star",
            "def main(): kube('secrets').ensure('db', lambda: {'stringData': {'password': random.text(32)}})",
        );
        chart.file(
            "templates/db.yaml",
            "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: b25seQ==}}",
        );
        let password = || lab.get("/api/v1/namespaces/shop/secrets/db")["data"]["password"].take();
        chart.succeeds(helm, &lab, "install demo ./shop");

        chart.file("templates/db.yaml", "");
        let (ended, pods) = chart.deploy(helm, &lab, "upgrade demo ./shop");
        let failed = ended.exited(1);
        let teller = pods.into_iter().next().unwrap_or(failed);
        teller.says("verbs: [get, create, patch]");
        assert_eq!(password(), "b25seQ==");

        for flags in ["--set verbs={get,create,patch}", "--reset-values"] {
            chart.succeeds(helm, &lab, format!("upgrade demo ./shop {flags}"));
            assert_eq!(password(), "b25seQ==", "{phase}-upgrade, {flags}");
        }
    }
}

#[test]
fn a_late_hook_keeps_its_password_from_another_namespace_and_under_argo_cd() {
    compile_once();
    let shop = Shop::with(&[
        (
            "hooks/password.yaml",
            "{{ if .Values.moved }}\nphases: [post-install, post-upgrade]\nnamespace: {{ .Values.place }}\nscript: password.star\n\
             allow: [{resource: secrets, namespace: default, name: db, verbs: [get, create, patch]}]\n{{ end }}",
        ),
        (
            "password.star",
            "def main(): kube('secrets', namespace = 'default').ensure('db', lambda: {'stringData': {'password': 'another'}})",
        ),
        (
            "templates/db.yaml",
            "{{ if not .Values.moved }}{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: first}}{{ end }}",
        ),
    ]);
    let kept = json!({"objects": [{"kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": "first"}}]});
    let tests = [
        ("install", "upgrade", "kube-system"),
        ("sync", "sync", "default"),
    ]
    .map(|(first, next, place)| {
        let moved = json!({"do": next, "values": {"moved": true, "place": place}, "expect": kept});
        json!({"about": next, "play": [{"do": first}, moved]})
    });
    shop.write("hook-tests/a.yaml", &windlass::to_yaml_documents(&tests));
    in_both_modes(&shop.chart, 0);
}

#[test]
fn the_librarys_own_objects_are_not_what_a_rule_with_no_name_ensures() {
    compile_once();
    let lab = lab::borrow();
    let chart = Chart::with_hook(
        "phases: [post-upgrade]\nscript: main.star\nallow: [{resource: configmaps, verbs: [get, create]}]",
    );
    chart.file(
        "main.star",
        "def main(): kube('configmaps').ensure('made', lambda: {})",
    );
    for operation in ["install", "upgrade"] {
        chart.succeeds(Helm::Four, &lab, format!("{operation} demo ./shop"));
    }
}

#[test]
fn a_rule_that_does_not_name_what_a_late_hook_ensures_fails_the_upgrade_that_could_prune_it() {
    compile_once();
    let lab = lab::borrow();
    let chart = Chart::with_hook(
        "phases: [post-upgrade]\nscript: password.star\nallow: [{resource: secrets, verbs: [get, create, patch]}]",
    );
    chart.file(
        "password.star",
        "def main(): kube('secrets').ensure('made', lambda: {})",
    );
    chart.succeeds(Helm::Four, &lab, "install demo ./shop");
    chart.file(
        "templates/db.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: db}}",
    );
    chart.succeeds(Helm::Four, &lab, "upgrade demo ./shop");

    let (ended, _) = chart.deploy(Helm::Four, &lab, "upgrade demo ./shop");
    ended.exited(1).says("Helm may delete secrets/db");
}

#[test]
fn what_is_made_or_adopted_is_marked_for_argo_cd_beside_its_own_options() {
    const OPTIONS: &str = "argocd.argoproj.io/sync-options";
    let ensure = |verbs: &[&str], metadata: Option<Value>| {
        let make =
            format!("lambda: {{'metadata': {{'annotations': {{'{OPTIONS}': 'Replace=true'}}}}}}");
        let mut script = Script::main(format!("kube('configmaps').ensure('b', {make})"))
            .with(json!({"allow": [{"resource": "configmaps", "name": "b", "verbs": verbs}]}));
        if let Some(metadata) = metadata {
            script = script.object(config_map("b", json!({"metadata": metadata})));
        }
        script.in_memory("run script run").run()
    };
    let (least, all) = (&["get", "create"][..], &["get", "create", "patch"][..]);
    let tracked =
        json!({"annotations": {"argocd.argoproj.io/tracking-id": "a", OPTIONS: "Replace=true"}});
    let labelled = json!({"labels": {"app.kubernetes.io/instance": "demo"}});
    for marked in [ensure(least, None), ensure(all, Some(tracked.clone()))] {
        marked
            .exited(0)
            .says("sync-options: Replace=true,Prune=false")
            .says("IgnoreExtraneous");
    }
    ensure(all, Some(labelled.clone()))
        .exited(0)
        .says("sync-options: Prune=false");
    ensure(least, Some(tracked))
        .exited(1)
        .says("verbs: [get, create, patch]");
    ensure(least, Some(labelled))
        .exited(0)
        .says("nothing left over (0 writes");
    ensure(all, Some(json!({}))).exited(0).says("(0 writes");
}
