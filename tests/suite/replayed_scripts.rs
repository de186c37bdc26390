//! From a recording to a test of a script: replaying other text, and running on the recorded objects.

use serde_json::json;

use crate::harness::*;
use crate::script::Script;

const MARK: &str = "def main():\n    kube('configmaps').patch('a', {'data': {'seen': 'true'}})\n";

#[test]
fn a_replay_runs_the_script_on_disk_and_compares_only_what_it_does() {
    let script = Script::new(MARK);
    let recording = script.folder.path("run.jsonl");
    script
        .in_memory(&format!("run script run --record {recording}"))
        .exits(0);
    for (text, status) in [
        (format!("# Marks it.\n{MARK}"), 0),
        (MARK.replace("true", "false"), 3),
        ("def main(): fail('broken')".into(), 3),
    ] {
        script.folder.file("main.star", text);
        script
            .command(&format!("run script run --replay {recording}"))
            .exits(status);
        windlass(format!(
            "test {recording} --files {}",
            script.folder.path("")
        ))
        .exits(status)
        .hides("own copy");
        windlass(format!("test {recording}"))
            .exits(0)
            .says("its own copy of main.star");
    }
}

#[test]
fn a_test_loads_no_guest_on_a_recordings_word() {
    let scratch = Scratch::new();
    let recorded = std::fs::read_to_string(root().join("tests/recordings/steps.jsonl")).unwrap();
    let guest = "host/bundled/steps.wasm";
    let recording = scratch.file(
        "r.jsonl",
        recorded.replace(r#""source":"steps""#, &format!(r#""source":"{guest}""#)),
    );
    windlass(format!("test {recording}"))
        .exits(2)
        .says("pass it with --guest");
    windlass(format!("test {recording} --guest {guest}")).exits(0);
}

#[test]
fn a_recording_gives_each_object_as_the_run_first_saw_it() {
    let lab = lab::borrow();
    let queue = |name, data| {
        config_map(
            name,
            json!({"metadata": {"labels": {"role": "queue"}}, "data": data}),
        )
    };
    lab.create_all(&[
        queue("mail", json!({"size": "7"})),
        queue("odd", json!({"colour": "red"})),
    ]);
    let text = |guard: &str| {
        format!(
            "def rename(queue):\n    if {guard}:\n        queue['data']['depth'] = queue['data'].pop('size')\n\
             def main():\n    kube('issuers.cert-manager.io').list()\n    kube('configmaps').create({{'metadata': {{'name': 'new'}}}})\n    \
             kube('configmaps').update('mail', rename)\n    kube('configmaps').update_all(rename)\n"
        )
    };
    let allow = ["configmaps", "issuers.cert-manager.io"]
        .map(|resource| json!({"resource": resource, "verbs": ["*"]}));
    let script = Script::new(text("True")).with(json!({"allow": allow}));
    let recording = script.folder.path("run.jsonl");
    script
        .on(&lab)
        .words(format!("--record {recording}"))
        .exits(1);

    let on_recorded = || script.command(&format!("run script run --objects {recording}"));
    on_recorded().exits(1).says("size");
    script
        .folder
        .file("main.star", text("'size' in queue.get('data', {})"));
    on_recorded()
        .exits(0)
        .says("created ConfigMap shop/new")
        .says("-   size: \"7\"")
        .hides("shop/odd");

    let damaged = script
        .folder
        .file("damaged.jsonl", "{\"header\":{\"format\":9}}\n");
    script
        .command(&format!("run script run --objects {damaged}"))
        .exits(2)
        .says("has format 9");
}
