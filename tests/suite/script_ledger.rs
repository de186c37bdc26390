//! Migrations that come from values, and a ledger that starts at the first of them.

use serde_json::{Value, json};

use crate::harness::*;
use crate::script::Script;

const LEDGER: &str = "/api/v1/namespaces/shop/configmaps/shop-version";

/// Migrations of these numbers, each of which prints its own.
fn migrations(numbers: &[u32]) -> Script {
    let mut script = Script::main("pass");
    let mut listed = Vec::new();
    for number in numbers {
        let name = format!("{number}.star");
        script = script.file(&name, &format!("def main(): print('ran {number}')"));
        listed.push(json!({"number": number, "script": name}));
    }
    script.with(json!({"script": null, "allow": null, "ledger": {"name": "shop-version"}, "migrations": listed}))
}

fn ledger_at(version: &str) -> Value {
    config_map("shop-version", json!({"data": {"version": version}}))
}

fn migrate(script: &Script) -> Program {
    script.in_memory("migrate script")
}

#[test]
fn a_missing_ledger_starts_at_the_first_migration_and_belongs_to_its_release() {
    let lab = lab::borrow();
    lab.namespace("shop");
    let script = migrations(&[3, 4]);
    let run = |flags: &str| {
        script
            .command("migrate script")
            .words(flags)
            .on(lab.kubeconfig())
    };
    let recording = script.folder.path("run.jsonl");

    run(&format!("--release demo --to 4 --record {recording}"))
        .exits(0)
        .says("ran 3")
        .hides("ran 4");
    windlass(format!("test {recording}")).exits(0);
    run("--release other")
        .exits(1)
        .says("belongs to the release demo");
    assert_eq!(lab.get(LEDGER)["data"]["version"], "4");
    run("--release demo").exits(0).says("ran 4").hides("ran 3");
    assert_eq!(lab.get(LEDGER)["data"]["version"], "5");
}

#[test]
fn a_ledger_belongs_to_one_hook_and_a_stored_one_takes_its_first() {
    let lab = lab::borrow();
    let script = migrations(&[1]);
    let run = |flags: &str| {
        let command = script.command("migrate script --release demo");
        command.words(flags).on(lab.kubeconfig())
    };
    let recording = script.folder.path("run.jsonl");
    lab.namespace("shop");
    for is_stored in [false, true] {
        if is_stored {
            lab.delete(LEDGER);
            lab.create_all(&[ledger_at("2")]);
        }
        run(&format!("--hook hooks/first --record {recording}")).exits(0);
        windlass(format!("test {recording}")).exits(0);
        let replay = script.command(&format!(
            "migrate script --release demo --replay {recording}"
        ));
        run("--hook charts/queue/hooks/first")
            .exits(1)
            .says("belongs to hooks/first");
        run("--hook hooks/first").exits(0).says("0 writes");
        // A person at the command line is no other hook.
        run("").exits(0);
        replay.exits(0);
        assert_eq!(lab.get(LEDGER)["data"]["version"], "2");
    }
}

#[test]
fn from_refuses_a_lower_ledger_before_any_write_and_starts_a_missing_one() {
    let lab = lab::borrow();
    lab.create_all(&[ledger_at("1")]);
    let script = migrations(&[1, 2]).with(json!({"from": 2}));
    let recording = script.folder.path("run.jsonl");
    let proxy = lab::Proxy::start(&lab, |_| lab::Fate::Forward);
    let run = || {
        let command = format!("migrate script --release demo --hook hooks/a --record {recording}");
        script.command(&command).on(&proxy.kubeconfig)
    };
    run()
        .exits(2)
        .says("the ledger is at 1, and this run starts at 2");
    assert!(!proxy.requests().iter().any(lab::Request::writes));
    windlass(format!("test {recording}")).exits(0);

    lab.patch(LEDGER, &json!({"data": {"version": "2"}}));
    run().exits(0).says("ran 2").hides("ran 1");
    lab.delete(LEDGER);
    run().exits(0).says("ran 2").hides("ran 1");

    let from = |version: u32| migrate(&migrations(&[1, 2]).with(json!({"from": version}))).run();
    from(3).exited(0).says("stamped version 3").hides("ran");
    from(4).exited(2).says("the migrations end at version 3");
}

#[test]
fn the_rules_follow_from_in_the_library_and_in_rbac() {
    crate::script::compile_once();
    for (from, has_first) in [("", true), ("from: 2", false)] {
        let chart = crate::chart::Chart::with_hook(format!(
            "ledger: {{name: v}}\n{from}\nmigrations:\n\
             - {{number: 1, script: a.star, allow: [{{resource: pods, verbs: [list]}}]}}\n\
             - {{number: 2, script: a.star, allow: [{{resource: services, verbs: [list]}}]}}"
        ));
        chart.file("a.star", "def main(): pass");
        let rbac =
            windlass("rbac script -n shop -f hooks/main.yaml --files .").within(chart.path(""));
        for objects in [chart.render(""), yaml(&rbac.exits(0).stdout)] {
            let rules = crate::chart::of_kind(&objects, "Role")["rules"].to_string();
            assert!(rules.contains("services"));
            assert_eq!(rules.contains("pods"), has_first, "{rules}");
        }
    }
}

#[test]
fn a_ledger_that_argo_cd_could_take_for_its_own_is_marked_and_no_other() {
    let mark = "argocd.argoproj.io/sync-options: ";
    let labelled = json!({"ledger": {"labels": {"app": "shop"}}});
    migrate(&migrations(&[1]).with(labelled))
        .words("--hook hooks/migrate")
        .exits(0)
        .says(&format!("{mark}Prune=false"));
    migrate(&migrations(&[1])).exits(0).hides(mark);

    let tracked = json!({"argocd.argoproj.io/tracking-id": "a", "argocd.argoproj.io/sync-options": "Replace=true"});
    let stored = config_map(
        "shop-version",
        json!({"metadata": {"annotations": tracked}, "data": {"version": "2"}}),
    );
    migrate(&migrations(&[1]).object(stored))
        .exits(0)
        .says(&format!("{mark}Replace=true,Prune=false"))
        .says("compare-options: IgnoreExtraneous");
}

#[test]
fn a_first_migration_that_fails_leaves_no_ledger() {
    migrate(&migrations(&[1]))
        .exits(0)
        .says("ConfigMap shop/shop-version");
    let failing = migrations(&[1]).file("1.star", "def main(): fail('no')");
    migrate(&failing)
        .exits(1)
        .hides("ConfigMap shop/shop-version");
}

#[test]
fn a_ledger_past_the_target_is_a_warning() {
    migrate(&migrations(&[1]).object(ledger_at("2")))
        .exits(0)
        .hides("warning");
    migrate(&migrations(&[1]).object(ledger_at("3")))
        .exits(0)
        .says("warning: the ledger is at 3");
}

#[test]
fn a_mistake_in_any_migration_stops_all_of_them() {
    migrate(&migrations(&[2, 1]))
        .exits(0)
        .says("ran 1")
        .says("ran 2");
    for (wrong, said) in [
        (
            migrations(&[1, 2]).file("2.star", "def main(): oops"),
            "2.star:1: ",
        ),
        (migrations(&[1, 1]), "the number 1 is taken"),
        (migrations(&[1, 3]), "has no migration 2"),
        (
            migrations(&[1]).with(json!({"ledger": {"name": ""}})),
            "`ledger.name`",
        ),
        (
            migrations(&[1]).with(json!({"allow": []})),
            "each have their own",
        ),
    ] {
        migrate(&wrong).exits(2).says(said).hides("ran 1");
    }
}

#[test]
fn each_migration_has_only_its_own_rules_and_none_reaches_the_ledger() {
    let second = |rules: Value, name: &str| {
        let all = json!([{"resource": "configmaps", "verbs": ["*"]}]);
        let listed = json!([{"number": 1, "script": "1.star", "allow": all}, {"number": 2, "script": "2.star", "allow": rules}]);
        let text = format!(
            "def main(): kube('configmaps').patch('{name}', {{'data': {{'version': '9'}}}})"
        );
        migrations(&[1])
            .file("2.star", &text)
            .with(json!({"migrations": listed}))
    };
    let patch = json!([{"resource": "configmaps", "verbs": ["patch"]}]);
    migrate(&second(patch.clone(), "a")).exits(0);
    migrate(&second(json!([]), "a")).exits(1).says("denied");
    migrate(&second(patch, "shop-version"))
        .exits(1)
        .says("only the host writes the ledger");
}

#[test]
fn migrations_are_swept_from_a_missing_ledger_and_their_rbac_has_the_ledgers() {
    let script = migrations(&[1, 2]);
    script.in_memory("sweep script").exits(0);
    script
        .command("rbac script")
        .exits(0)
        .says("windlass-shop-version");
}
