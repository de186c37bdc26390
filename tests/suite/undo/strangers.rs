//! A recording may come from anyone.

use std::fs;

use serde_json::json;

use crate::harness::*;
use crate::undo::recorded::*;

#[test]
fn a_recording_of_a_run_that_reached_no_cluster_is_refused() {
    let run = Recorded::hook(&[old("a")], set("a", "new"));
    let (script, other) = (&run.script, run.script.folder.path("other.jsonl"));
    for command in [
        script.command(&format!("run script run --objects {}", run.path)),
        script.command(&format!("run script run --replay {}", run.path)),
        script.on(&run.lab).arg("--dry-run"),
    ] {
        command.words(format!("--record {other}")).exits(0);
        // Not even its outcome is needed to tell.
        let recorded = fs::read_to_string(&other).unwrap();
        fs::write(
            &other,
            &recorded[..recorded.rfind("{\"outcome\":{\"ms").unwrap()],
        )
        .unwrap();
        windlass(format!("undo {other} --yes"))
            .on(run.lab.kubeconfig())
            .exits(2)
            .says("in memory");
    }
    windlass("undo tests/released/0.1.0/recordings/steps.jsonl")
        .exits(2)
        .says("in memory");
    run.undo("--yes").exits(0);
}

#[test]
fn allow_limits_it_and_the_recording_does_not_place_a_rule() {
    let run = Recorded::hook(&[old("a"), old("b")], set("a", "new") + &set("b", "new"));
    let rules =
        json!({"allow": [{"resource": "configmaps", "name": "a", "verbs": ["get", "patch"]}]});
    let allow = run.script.folder.file("allow.json", rules.to_string());
    let held = || ["a", "b"].map(|name| run.data(name)["k"].take());
    run.undo(format!("--yes --allow {allow} -n other")).exits(1);
    assert_eq!(held(), ["new", "new"]);
    run.undo(format!("--yes --allow {allow} -n shop"))
        .exits(1)
        .says("left behind: configmaps shop/b");
    assert_eq!(held(), ["old", "new"]);
}

#[test]
fn its_text_is_escaped_its_names_are_checked_and_its_guest_is_not_loaded() {
    let run = Recorded::hook(&[old("a")], set("a", "new"));
    let recorded = fs::read_to_string(&run.path).unwrap();
    let edited = |from: &str, to: &str| fs::write(&run.path, recorded.replace(from, to)).unwrap();

    edited(r#""name":"script""#, r#""name":"a\u001b[2J\ndone""#);
    run.undo("")
        .exits(0)
        .says(r"a\u{1b}[2J\ndone")
        .hides("\u{1b}");
    edited(r#""k":"old""#, "\"k\":\"\u{9b}2J\"");
    run.undo("").exits(0).hides("\u{9b}");
    windlass(format!("show {}", run.path))
        .exits(0)
        .says(r"\u{9b}2J");
    edited(r#""name":"a""#, r#""name":"../secrets/a""#);
    run.undo("--yes").exits(2).says("is no object name");
    let doubling =
        (0..60).map(|at| json!({"op": "copy", "from": "/data", "path": format!("/data/{at}")}));
    let doubling = json!({"jsonPatch": Vec::from_iter(doubling)}).to_string();
    edited(r#"{"merge":{"data":{"k":"new"}}}"#, &doubling);
    run.undo("--yes").exits(1).says("data.59 was not read");
    edited(r#""source":"script""#, r#""source":"missing.wasm""#);
    run.undo("--yes").exits(0);
}
