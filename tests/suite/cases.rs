//! The files in `tests/cases`, each run against a real apiserver and then replayed.
//! `tests/README.md` has their format.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lab::{Fate, Lab, Proxy, Request, title};
use serde_json::{Map, Value, json};

use crate::harness::*;
use crate::script::compile_once;

lab::test_each_case!(check_as_written);

fn check_as_written(name: &str) {
    check(name, read(name));
}

/// Migrations 46 and 47 as scripts, held to the cases of those migrations.
mod as_scripts {
    macro_rules! cases {
        ($folder:literal: $($name:ident)*) => {$(
            #[test]
            fn $name() {
                let stem = stringify!($name).trim_start_matches('_').replace('_', "-");
                super::check_as_script(&format!("{}/{stem}.yaml", $folder));
            }
        )*};
    }

    cases!("migration-chain":
        _46_bumps_only_v1_30 _46_cluster_forbidden _46_failure_stops_the_chain
    );

    // A script's ledger has no fixed namespace, and a missing one starts at the first migration. So
    // `wrong-namespace` and `fresh-install` are only for the platform.
    cases!("migration-47":
        aggregated_api_down already_at_target deleted_meanwhile dry_run_reports_failure dry_run
        gap_in_the_chain kind_not_installed ledger_unreadable list_forbidden no_clusters
        one_patch_forbidden pins_and_stamps server_stalls stamp_restores_label throttled_then_served
    );
}

fn check_as_script(name: &str) {
    compile_once();
    let mut case = read(name);
    let command = case["command"].as_array_mut().unwrap();
    command[1] = "script".into();
    let flags = "-f tests/scripts/platform.yaml --files tests/scripts";
    command.extend(flags.split(' ').map(Value::from));
    check(name, case);
}

fn read(name: &str) -> Value {
    yaml_file(format!("tests/cases/{name}")).remove(0)
}

fn check(name: &str, case: Value) {
    let scratch = Scratch::new();
    let lab = lab::borrow();
    let expect = &case["expect"];
    for crd in texts(&case["absent"])
        .map(|name| format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}"))
    {
        lab.delete(&crd);
        lab::until("the CRD to go", || (!lab.is_there(&crd)).then_some(()));
    }
    lab.create_all(items(&case["before"]));
    let controllers = (case["collect"] == true).then(|| lab.collect());
    std::thread::sleep(Duration::from_secs_f64(
        case["settle"].as_f64().unwrap_or(0.0),
    ));

    let before = state(&lab);
    let proxy = proxy(&lab, &case["faults"]);
    let recording = scratch.path("run.jsonl");
    let running = command(&case, &scratch)
        .words(format!("--record {recording}"))
        .on(&proxy.kubeconfig)
        .start();
    let ended = running.wait_within(
        expect["within"]
            .as_u64()
            .map_or(lab::HUNG, Duration::from_secs),
    );
    let mut changes = merge_patch(&before, &state(&lab));
    drop(controllers);
    for change in changes.as_object_mut().unwrap().values_mut() {
        if change.is_null() {
            *change = "deleted".into();
        }
    }

    assert_eq!(
        json!(ended.status),
        expect["exit"],
        "{name}: {}",
        ended.said()
    );
    assert_eq!(
        changes,
        *expect.get("changes").unwrap_or(&json!({})),
        "{name}: changes"
    );
    let said = ended.said();
    for text in texts(&expect["mentions"]) {
        assert!(said.contains(text), "{name}: {text:?} is not in {said}");
    }
    for text in texts(&expect["hides"]) {
        assert!(!said.contains(text), "{name}: the output reveals {text:?}");
    }
    check_requests(expect, &proxy.requests(), name);
    if ended.status == Some(0) {
        check_output(expect, &ended.stdout, name);
    }
    if matches!(ended.status, Some(0 | 1)) {
        check_recording(&case, &scratch, &ended, name);
    }
}

fn command(case: &Value, scratch: &Scratch) -> Program {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let mut program = items(&case["command"])
        .iter()
        .fold(windlass(""), |program, word| program.arg(text(word)));
    if let Some(values) = case.get("values") {
        program = program
            .arg("-f")
            .arg(scratch.file("values.yaml", text(values)));
    }
    if let Some(files) = case["files"].as_object() {
        fs::create_dir_all(scratch.path("files")).unwrap();
        for (name, contents) in files {
            scratch.file(&format!("files/{name}"), text(contents));
        }
        program = program.arg("--files").arg(scratch.path("files"));
    }
    for (name, value) in case["env"].as_object().into_iter().flatten() {
        program = program.env(name, text(value));
    }
    program
}

fn proxy(lab: &Lab, faults: &Value) -> Proxy {
    let faults = Mutex::new(items(faults).to_vec());
    Proxy::start(lab, move |request| {
        let class = if request.writes() { "write" } else { "read" };
        let fields = [
            ("resource", &request.resource),
            ("name", &request.name),
            ("namespace", &request.namespace),
        ];
        let hits = |fault: &&mut Value| {
            texts(&fault["verbs"]).any(|verb| verb == request.verb || verb == class)
                && fields
                    .iter()
                    .all(|(key, own)| fault.get(key).is_none_or(|wanted| wanted == *own))
                && fault["times"] != 0
        };
        let mut faults = faults.lock().unwrap();
        let Some(fault) = faults.iter_mut().find(hits) else {
            return Fate::Forward;
        };
        fault["times"] = json!(fault["times"].as_u64().map(|times| times - 1));
        match fault["answer"].as_str() {
            Some("stall") => Fate::Stall,
            Some("lost") => Fate::Lose,
            _ => Fate::Refuse(fault["answer"].as_u64().unwrap() as u16),
        }
    })
}

fn check_requests(expect: &Value, requests: &[Request], name: &str) {
    let said = |request: &Request| format!("{} {}", request.verb, request.resource);
    let writes: Vec<String> = requests
        .iter()
        .filter(|request| request.writes())
        .map(said)
        .collect();
    assert!(
        expect["writes"] != "none" || writes.is_empty(),
        "{name}: sent {writes:?}"
    );
    let firsts: Vec<_> = texts(&expect["order"])
        .map(|wanted| writes.iter().position(|write| write == wanted))
        .collect();
    assert!(
        firsts.is_sorted() && !firsts.contains(&None),
        "{name}: the writes came as {writes:?}"
    );
    for (request, times) in expect["requests"].as_object().into_iter().flatten() {
        assert_eq!(
            *times,
            requests
                .iter()
                .filter(|sent| said(sent) == *request)
                .count(),
            "{name}: {request}"
        );
    }
}

fn check_output(expect: &Value, stdout: &str, name: &str) {
    if let Some(value) = expect.get("value") {
        assert_eq!(
            yaml(stdout).pop().unwrap_or_default(),
            *value,
            "{name}: value"
        );
    }
    if expect.get("objects").or(expect.get("names")).is_none() {
        return;
    }
    let names = yaml(stdout)
        .into_iter()
        .filter_map(|object| Some(object["metadata"]["name"].as_str()?.to_owned()));
    let unhashed = names.fold(stdout.to_owned(), |text, name| {
        match name.rsplit_once('-') {
            Some((stem, hash))
                if hash.len() == 6 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) =>
            {
                text.replace(&name, &format!("{stem}-HASH"))
            }
            _ => text,
        }
    });
    let rendered = yaml(&unhashed);
    let wanted = items(&expect["objects"]);
    let by_title = |objects: &[Value]| -> BTreeMap<_, _> {
        objects
            .iter()
            .filter(|object| wanted.iter().any(|it| it["kind"] == object["kind"]))
            .map(|object| (title(object), object.clone()))
            .collect()
    };
    assert_eq!(by_title(&rendered), by_title(wanted), "{name}: objects");
    for (kind, names) in expect["names"].as_object().into_iter().flatten() {
        let mut found: Vec<_> = rendered
            .iter()
            .filter(|object| object["kind"] == *kind)
            .map(|object| object["metadata"]["name"].as_str().unwrap())
            .collect();
        let mut names: Vec<_> = texts(names).collect();
        found.sort_unstable();
        names.sort_unstable();
        assert_eq!(found, names, "{name}: {kind}");
    }
}

/// The recording holds no secret, and replays to the same status. Only the removal tasks, which
/// decode Secrets, may leave an audit log.
fn check_recording(case: &Value, scratch: &Scratch, live: &Ended, name: &str) {
    let recording = fs::read_to_string(scratch.path("run.jsonl")).unwrap();
    let secrets = items(&case["before"])
        .iter()
        .filter(|object| object["kind"] == "Secret");
    let encoded_values = secrets
        .filter_map(|secret| secret["data"].as_object())
        .flat_map(Map::values)
        .filter_map(Value::as_str);
    for encoded in encoded_values {
        let plain = String::from_utf8_lossy(&BASE64_STANDARD.decode(encoded).unwrap()).into_owned();
        assert!(
            plain.len() < 8 || !(recording.contains(encoded) || recording.contains(&plain)),
            "{name}: the recording holds {plain:?}"
        );
    }
    let replayed = command(case, scratch)
        .words(format!("--replay {}", scratch.path("run.jsonl")))
        .run();
    if name.contains("remove-package") && live.stderr.contains("only an audit log") {
        replayed.exited(2).says("--keep-secrets");
    } else {
        assert_eq!(
            replayed.status,
            live.status,
            "{name}: replay: {}\n{}",
            replayed.said(),
            live.said()
        );
    }
}

/// Every object by its title, less what the server assigns anew on every run.
fn state(lab: &Lab) -> Value {
    let objects: Vec<Value> = lab.dump().into_values().collect();
    let titles: BTreeMap<_, _> = objects
        .iter()
        .map(|object| (object["metadata"]["uid"].to_string(), title(object)))
        .collect();
    let stable = |mut object: Value| {
        let metadata = object["metadata"].as_object_mut().unwrap();
        for key in [
            "uid",
            "resourceVersion",
            "creationTimestamp",
            "generation",
            "managedFields",
            "deletionGracePeriodSeconds",
        ] {
            metadata.remove(key);
        }
        metadata
            .entry("deletionTimestamp")
            .and_modify(|time| *time = "set".into());
        for owner in metadata
            .get_mut("ownerReferences")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            owner["uid"] = titles
                .get(&owner["uid"].to_string())
                .map_or("gone", String::as_str)
                .into();
        }
        // Its machine configuration is YAML in a string, of which only the meaning counts.
        if object["kind"] == "TalosConfigTemplate" {
            let data = object.pointer_mut("/spec/template/spec/data").unwrap();
            *data = yaml(data.as_str().unwrap()).remove(0);
        }
        (title(&object), object)
    };
    objects.into_iter().map(stable).collect()
}

fn merge_patch(before: &Value, after: &Value) -> Value {
    let (Some(old), Some(new)) = (before.as_object(), after.as_object()) else {
        return after.clone();
    };
    let changed = new
        .iter()
        .filter(|(key, value)| old.get(*key) != Some(value))
        .map(|(key, value)| (key, merge_patch(&before[key], value)));
    changed
        .chain(
            old.keys()
                .filter(|key| !new.contains_key(*key))
                .map(|key| (key, Value::Null)),
        )
        .collect()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).iter().map(|text| text.as_str().unwrap())
}
