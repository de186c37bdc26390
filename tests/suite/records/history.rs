//! Reading records, sound or not.

use std::fs;

use serde_json::{Value, json};
use windlass::{Call, Cluster, Error, History, Record, RunStatus, Snapshot};

use crate::harness::*;
use crate::records::shop::*;
use crate::script::Script;

fn record_with(name: &str, index: &str) -> Value {
    let metadata = json!({"annotations": {"windlass.dev/runs": index}});
    config_map(
        name,
        json!({"kind": "Secret", "type": "windlass.dev/record", "metadata": metadata}),
    )
}

fn keep_in(lab: &lab::Lab, name: &str) -> Ended {
    let run = steps(json!([look()])).words(format!("--keep-in {name}"));
    run.on(lab.kubeconfig()).exits(0)
}

#[test]
fn flags_select_a_namespace_a_release_or_all() {
    let lab = with_anchor();
    lab.namespace("mail");
    kept(json!([look()])).on(lab.kubeconfig()).exits(0);
    windlass("run steps run -n mail --release post --keep-in record --set-json")
        .arg(json!({"steps": [look()]}).to_string())
        .on(lab.kubeconfig())
        .exits(0);
    let releases = |flags| {
        let runs = of_kind(&history(&lab, flags).words("-o json").exits(0), "run");
        Value::from_iter(runs.iter().map(|run| run["release"].clone()))
    };
    assert_eq!(releases("-A"), json!(["post", "demo"]));
    assert_eq!(releases("-A --release demo"), json!(["demo"]));
    assert_eq!(releases("-n mail"), json!(["post"]));
    assert_eq!(releases("-n mail --release demo"), json!([]));
    history(&lab, "-A")
        .exits(0)
        .says("NAMESPACE")
        .says("steps/run");
    history(&lab, "-A last --release demo")
        .exits(0)
        .says("for release demo in shop");
    history(&lab, "").exits(0).says("no run is on record");
    history(&lab, "last").exits(1).says("no run is on record");
    history(&lab, "-A 0badc0de")
        .exits(1)
        .says("no run \"0badc0de\"");
    history(&lab, "-n a/b").exits(2).says("--namespace");
}

#[test]
fn a_cluster_of_a_fleet_that_cannot_be_asked_hides_no_other_and_fails_the_command() {
    let (lab, scratch) = (with_anchor(), Scratch::new());
    kept(json!([look()])).on(lab.kubeconfig()).exits(0);
    let mut config = yaml_file(lab.kubeconfig()).remove(0);
    let context = config["contexts"][0]["context"].take();
    config["contexts"] =
        json!(["berlin", "paris"].map(|name| json!({"name": name, "context": context})));
    let file = scratch.file("kubeconfig", config.to_string());
    let fleet =
        |flags: &str| windlass(format!("history -n shop --context berlin {flags}")).on(&file);

    let runs = of_kind(&fleet("--context paris -o json").exits(0), "run");
    assert_eq!(
        [&runs[0]["context"], &runs[1]["context"]],
        ["berlin", "paris"]
    );
    fleet("--context rome")
        .exits(1)
        .says("no context \"rome\"")
        .says("berlin");
    fleet("--context rome last").exits(1).says("did not answer");
    fleet("--as nobody")
        .exits(1)
        .says("cannot be listed")
        .hides("no run is on record");
}

#[test]
fn a_damaged_or_newer_record_is_named_and_hides_no_other() {
    let lab = with_anchor();
    kept(json!([look()])).on(lab.kubeconfig()).exits(0);
    let stray = json!({"format": 1, "runs": [{
        "id": "../x", "release": "", "hook": "", "startedMs": 0, "status": "done", "writes": 0,
    }]});
    lab.create_all(&[
        record_with("torn", "{\"format\": 1, \"ru"),
        record_with("stray", &stray.to_string()),
        record_with("later", r#"{"format": 2, "runs": 7}"#),
    ]);
    for flags in ["-n shop", "-A"] {
        let listed = history(&lab, flags).exits(0).says("tidy");
        listed
            .says("shop/torn is damaged")
            .says("shop/stray is damaged")
            .says("shop/later has format 2");
    }

    let key = format!("{}.jsonl.gz", runs(&lab)[0]["id"].as_str().unwrap());
    lab.patch(RECORD, &json!({"data": {key: "AAAA"}}));
    history(&lab, "-n shop")
        .exits(0)
        .says("has been changed")
        .says("tidy");
    history(&lab, "-A last").exits(1).says("has been changed");
}

#[test]
fn a_run_begins_a_damaged_record_anew_and_leaves_a_newer_or_foreign_one_alone() {
    let lab = without_anchor();
    lab.create_all(&[
        record_with("torn", "{"),
        record_with("later", r#"{"format": 2}"#),
        config_map("db", json!({"kind": "Secret", "stringData": {"k": "v"}})),
    ]);
    let before = lab.dump();
    keep_in(&lab, "later").says("has format 2");
    keep_in(&lab, "db").says("is no record");
    assert_eq!(lab.dump(), before);
    keep_in(&lab, "torn").says("its earlier runs are dropped");
    assert_eq!(statuses(&lab), ["done"]);
}

#[test]
fn a_records_text_reaches_the_terminal_escaped() {
    let lab = without_anchor();
    let text = "red\u{1b}[31m\nforged";
    let entry = json!({"id": "1", "release": text, "hook": text, "startedMs": 0, "status": "failed", "writes": 0, "failure": text});
    lab.create_all(&[record_with(
        "loud",
        &json!({"format": 1, "runs": [entry]}).to_string(),
    )]);
    for flags in ["-n shop", "-n shop last", "-n shop last --save /dev/null"] {
        history(&lab, flags)
            .run()
            .says("red\\u{1b}[31m")
            .hides("\u{1b}")
            .hides("\nforged");
    }
}

#[test]
fn a_ledger_is_found_even_if_its_run_was_not_kept() {
    let lab = without_anchor();
    let migration = json!({"number": 1, "script": "main.star"});
    let script = Script::main("pass").with(json!({
        "script": null, "allow": null, "ledger": {"name": "shop-version"}, "migrations": [migration],
    }));
    let migrate = script.command("migrate script").words(FLAGS);
    migrate.on(lab.kubeconfig()).exits(0);
    let listed = history(&lab, "-n shop -o json").exits(0);
    let [ledger] = &listed.events()[..] else {
        panic!("{}", listed.stdout);
    };
    let fields = ["event", "name", "key", "release", "version"].map(|key| &ledger[key]);
    assert_eq!(
        json!(fields),
        json!(["ledger", "shop-version", "version", "demo", 2])
    );
    history(&lab, "-A").exits(0).says("shop/shop-version");
    history(&lab, "-A --release other")
        .exits(0)
        .hides("shop-version");
}

#[test]
fn an_installer_asks_what_is_pending_keeps_its_run_and_finds_it() {
    let lab = lab::borrow();
    lab.create_all(&unmigrated(2));
    let cluster = Cluster::live(lab.client());
    let platform = loader().bundled("platform").unwrap();
    let call = Call::migrate(&platform, Some(48)).keep_in(Record::new("default", "installer"));
    let pending = |call: &Call, cluster: &Cluster| {
        let tasks = lab::RUNTIME.block_on(call.pending(cluster.clone()))?;
        Ok::<_, Error>(Vec::from_iter(tasks.into_iter().map(|task| task.name)))
    };
    let before = lab.dump();
    assert_eq!(pending(&call, &cluster).unwrap(), ["47"]);
    assert_eq!(lab.dump(), before);
    let past_a_gap = pending(&Call::migrate(&platform, Some(52)), &cluster);
    assert!(matches!(past_a_gap, Err(Error::Usage(_))));
    let new_install = Cluster::in_memory(Snapshot::default());
    assert!(pending(&call, &new_install).unwrap().is_empty());

    let outcome = lab::RUNTIME.block_on(call.clone().run(cluster.clone()));
    assert!(outcome.unwrap().is_clean());
    assert!(pending(&call, &cluster).unwrap().is_empty());

    let history = History::of_namespace("default");
    let listing = lab::RUNTIME.block_on(history.list(&cluster)).unwrap();
    let ([run], [ledger]) = (&listing.runs[..], &listing.ledgers[..]) else {
        panic!("{listing:?}");
    };
    assert_eq!((run.status, run.writes), (RunStatus::Done, 3));
    assert_eq!((&*ledger.name, ledger.version), ("cozystack-version", 48));
    let (scratch, recording) = (
        Scratch::new(),
        lab::RUNTIME.block_on(run.recording(&cluster)),
    );
    let file = scratch.path("run.jsonl");
    recording.unwrap().unwrap().save(&file).unwrap();
    assert!(fs::read_to_string(&file).unwrap().contains("c0001"));
    let again = scratch.path("again.jsonl");
    let on_its_objects = format!("migrate platform --to 48 --objects {file} --record {again}");
    windlass(on_its_objects).exits(0).says("3 writes");
    windlass(format!("test {file} {again}"))
        .exits(0)
        .says("2 passed");
}

#[test]
fn the_frozen_records_of_format_1_open_whole() {
    let (lab, folder) = (without_anchor(), root().join("tests/released/record-1"));
    client("sha256sum", "--check --quiet SHA256SUMS")
        .within(&folder)
        .exits(0);
    lab.create_all(items(&yaml_file(folder.join("secrets.json"))[0]));
    let (found, frozen) = (runs(&lab), yaml_file(folder.join("runs.jsonl")));
    assert_eq!(found.len(), frozen.len());
    let told = [
        "the run was killed",
        "missing.wasm",
        "set storageClass first",
        "patch ConfigMap shop/web",
    ];
    for ((run, frozen), text) in found.iter().zip(&frozen).zip(told) {
        assert!(windlass_core::object::contains(run, frozen), "{run}");
        let id = run["id"].as_str().unwrap();
        history(&lab, &format!("-n shop {id}"))
            .exits(0)
            .says(text)
            .hides("damaged");
    }
    keep_in(&lab, "demo-migrate-record").hides("warning");
    assert_eq!(runs(&lab)[1..], found);
}
