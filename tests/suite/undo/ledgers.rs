//! A ledger goes back last, and only past the migrations of which nothing is left.

use serde_json::{Value, json};

use crate::harness::*;
use crate::script::Script;
use crate::undo::recorded::*;

/// Migrations from 1 on, whose `main()` have these lines.
pub fn migrations(each: &[&str]) -> Script {
    let mut script = Script::main("pass");
    let mut listed = Vec::new();
    for (number, lines) in (1..).zip(each) {
        let name = format!("{number}.star");
        script = script.file(
            &name,
            &format!("def main():\n    {}", lines.trim().replace('\n', "\n    ")),
        );
        listed.push(json!({"number": number, "script": name, "allow": [{"resource": "configmaps", "verbs": ["*"]}]}));
    }
    script.with(
        json!({"script": null, "allow": null, "ledger": {"name": "version"}, "migrations": listed}),
    )
}

pub fn ledger_at(version: &str) -> Value {
    config_map("version", json!({"data": {"version": version}}))
}

#[test]
fn it_stays_past_the_last_migration_of_which_something_is_left() {
    for (edited, status, version) in [("", 0, "1"), ("a", 1, "2"), ("b", 1, "3"), ("c", 1, "1")] {
        let script = migrations(&[
            &set("a", "new"),
            &set("b", "new"),
            &(set("c", "new") + "fail('no')"),
        ]);
        let run = Recorded::run(
            &[old("a"), old("b"), old("c"), ledger_at("1")],
            script,
            "migrate script",
            1,
        );
        if !edited.is_empty() {
            run.edit(edited, json!({"data": {"k": "theirs"}}));
        }
        let events = run.undo("--yes -o json").exits(status).events();
        let last = events
            .iter()
            .rfind(|event| event["event"] == "wrote")
            .unwrap();
        assert_eq!(last["object"] == "ConfigMap shop/version", version != "3");
        run.undo("--yes").exits(status).says("(0 writes)");
        assert_eq!(
            run.data("version")["version"],
            version,
            "after an edit of {edited:?}"
        );
    }
}

#[test]
fn one_that_has_moved_on_stays_and_one_that_the_run_made_goes() {
    let run = Recorded::run(
        &[old("a")],
        migrations(&[&set("a", "new")]),
        "migrate script",
        0,
    );
    run.edit("version", json!({"data": {"version": "3"}}));
    run.undo("--yes")
        .exits(1)
        .says("the ledger has moved on from 2");
    run.edit("version", json!({"data": {"version": "2"}}));
    for _ in 0..2 {
        run.undo("--yes").exits(0);
        assert!(!run.lab.is_there(&path_of("version")));
    }
}

#[test]
fn a_bundled_guests_migration_is_undone() {
    let lab = lab::borrow();
    lab.create_all(&unmigrated(3));
    let specs = || {
        Vec::from_iter(
            items(&lab.get(CLUSTERS)["items"])
                .iter()
                .map(|it| it["spec"].clone()),
        )
    };
    let (before, scratch) = (specs(), Scratch::new());
    let recording = scratch.path("run.jsonl");
    windlass(format!("migrate platform --to 48 --record {recording}"))
        .on(lab.kubeconfig())
        .exits(0);
    assert_ne!(specs(), before);
    windlass(format!("undo {recording} --yes"))
        .on(lab.kubeconfig())
        .exits(0);
    assert_eq!(
        (specs(), lab.get(LEDGER)["data"]["version"].take()),
        (before, json!("47"))
    );
}
