//! Secrets stay out of recordings, however they come into a run.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

const PASSWORD: &str = "correct-horse-battery";
/// In base64, a password that no Secret holds yet.
const AWAITED: &str = "YS1uZXctcGFzc3dvcmQ=";

/// A ConfigMap that quotes a password, and the Secret that holds it.
fn objects(scratch: &Scratch) -> String {
    let map = config_map(
        "a",
        json!({"data": {"url": format!("pg://u:{PASSWORD}@db")}}),
    );
    format!(
        "--objects {}",
        scratch.objects(&[
            map,
            config_map(
                "a",
                json!({"kind": "Secret", "stringData": {"k": PASSWORD}})
            )
        ])
    )
}

fn wait_step(resource: &str) -> Value {
    let test = json!({"field": ["data", "k"], "notIn": [AWAITED]});
    json!({"wait": {"resource": resource, "name": "a", "until": "present", "where": [test]}})
}

#[test]
fn a_value_that_a_step_compares_with_a_secret_is_in_no_recording() {
    for (resource, is_shown) in [("secrets", false), ("configmaps", true)] {
        let scratch = Scratch::new();
        let list = json!([wait_step(resource)]);
        let recording = scratch.path("run.jsonl");
        steps(list.clone())
            .words(format!("{} --record {recording}", objects(&scratch)))
            .exits(0)
            .hides("audit");
        assert_eq!(
            fs::read_to_string(&recording).unwrap().contains(AWAITED),
            is_shown
        );
        steps(list).words(format!("--replay {recording}")).exits(0);
    }
}

#[test]
fn steps_records_only_the_values_that_it_reads() {
    let scratch = Scratch::new();
    let recording = scratch.path("run.jsonl");
    let list = json!([{"delete": {"resource": "pods", "name": "read-value"}}]);
    steps(list.clone())
        .words(format!(
            "--set db.password={PASSWORD} {} --record {recording}",
            objects(&scratch)
        ))
        .exits(0);
    let recorded = fs::read_to_string(&recording).unwrap();
    assert!(
        recorded.contains("read-value") && !recorded.contains(PASSWORD),
        "{recorded}"
    );
    steps(list)
        .words(format!("--set db.password=other --replay {recording}"))
        .exits(0);
}

#[test]
fn the_closing_scrub_follows_a_symbolic_link_and_says_so_where_it_cannot_happen() {
    let scratch = Scratch::new();
    let reads = |resource: &str, key: &str| {
        let never = json!({"field": ["data", key], "in": [AWAITED]});
        json!({"delete": {"resource": resource, "name": "a", "where": [never]}})
    };
    let record = |path: &str| {
        steps(json!([reads("configmaps", "url"), reads("secrets", "k")]))
            .words(format!("{} --record {path}", objects(&scratch)))
    };
    let target = scratch.file("elsewhere/target.jsonl", "");
    let link = scratch.path("link.jsonl");
    std::os::unix::fs::symlink(&target, &link).unwrap();
    record(&link).exits(0).says("nothing left over");
    let recorded = fs::read_to_string(&target).unwrap();
    assert!(
        recorded.contains("pg://u:redacted-secret") && fs::read_link(&link).is_ok(),
        "{recorded}"
    );

    let pipe = scratch.path("pipe");
    client("mkfifo", &pipe).exits(0);
    let reader = client("cat", &pipe).start();
    record(&pipe)
        .exits(0)
        .says("cannot be scrubbed")
        .says("1 warning");
    reader.wait().says("\"outcome\"");
}
