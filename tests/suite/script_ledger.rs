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
