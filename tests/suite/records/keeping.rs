//! What a record holds, and what keeping it may cost a run.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lab::{Fate, Proxy};
use serde_json::{Value, json};

use crate::harness::*;
use crate::records::shop::*;
use crate::script::Script;

#[test]
fn a_kept_run_is_listed_and_its_recording_replays() {
    let (lab, scratch) = (with_anchor(), Scratch::new());
    let run = kept(json!([set("a", "2")])).words("--revision 7");
    run.on(lab.kubeconfig()).exits(0).hides("warning");

    let mut run = runs(&lab).remove(0);
    let (id, started) = (run["id"].take(), run["startedAt"].take());
    humantime::parse_rfc3339(started.as_str().unwrap()).unwrap();
    assert!(run["context"].take().is_string());
    let expected = json!({
        "v": 1, "event": "run", "id": null, "context": null, "namespace": "shop", "release": "demo", "revision": 7,
        "hook": "tidy", "startedAt": null, "status": "done", "writes": 1, "warnings": [], "failure": null,
    });
    assert_eq!(run, expected);

    let (id, file) = (id.as_str().unwrap(), scratch.path("run.jsonl"));
    history(&lab, &format!("-n shop {id} --save {file}")).exits(0);
    windlass(format!("test {file}")).exits(0).says("1 passed");
    let shown = windlass(format!("show {file}")).exits(0).stdout;
    assert_eq!(history(&lab, "-n shop last").exits(0).stdout, shown);
    assert_eq!(notices(&lab), [] as [Value; 0]);
}

#[test]
fn the_last_five_runs_stay_and_the_last_failure_with_its_event() {
    let lab = with_anchor();
    let failing = kept(json!([set("missing", "2")]));
    failing.on(lab.kubeconfig()).exits(1);
    for _ in 0..6 {
        kept(json!([look()])).on(lab.kubeconfig()).exits(0);
    }
    assert_eq!(statuses(&lab), [&["done"; 5][..], &["failed"]].concat());
    assert_eq!(lab.get(RECORD)["data"].as_object().unwrap().len(), 6);

    let [notice] = &notices(&lab)[..] else {
        panic!("one run has failed");
    };
    assert_eq!(
        [&notice["type"], &notice["reason"]],
        ["Warning", "HookFailed"]
    );
    assert_eq!(notice["involvedObject"]["name"], "record");
    assert!(notice["message"].as_str().unwrap().contains("missing"));
}

#[test]
fn keeping_a_small_run_takes_four_requests_one_for_an_event_and_a_look_for_each_patch() {
    let lab = with_anchor();
    let requests = |run: Program, status| {
        let proxy = Proxy::start(&lab, |_| Fate::Forward);
        run.on(&proxy.kubeconfig).exits(status);
        proxy.requests().len()
    };
    let added = |name, status| {
        requests(kept(json!([set(name, "2")])), status)
            - requests(steps(json!([set(name, "3")])), status)
    };
    assert_eq!(
        [added("a", 0), added("a", 0), added("missing", 1)],
        [5, 5, 6]
    );
}

#[test]
fn a_run_that_is_killed_at_its_first_write_is_cut_off() {
    let lab = without_anchor();
    let proxy = Proxy::start(&lab, |request| match request.is("patch", "configmaps") {
        true => Fate::Stall,
        false => Fate::Forward,
    });
    let running = kept(json!([set("a", "2")])).on(&proxy.kubeconfig).start();
    lab::until("the write", || {
        (proxy.count("patch", "configmaps") > 0).then_some(())
    });
    running.signal("KILL");
    running.wait();
    assert_eq!(statuses(&lab), ["cutOff"]);
    history(&lab, "-n shop last")
        .exits(0)
        .says("the run was killed")
        .says("does not replay");
}

#[test]
fn a_long_run_shows_its_writes_before_it_ends_and_a_signal_fails_it() {
    let lab = with_anchor();
    let wait = json!({"wait": {"resource": "configmaps", "name": "a", "until": "absent"}});
    let running = kept(json!([set("a", "2"), wait]))
        .on(lab.kubeconfig())
        .start();
    lab::until("the entry to follow", || {
        let index = lab.call("GET", RECORD, &Value::Null).1["metadata"]["annotations"].to_string();
        index.contains(r#"writes\":1"#).then_some(())
    });
    history(&lab, "-n shop last")
        .exits(0)
        .says("ConfigMap shop/a");
    running.signal("TERM");
    running.wait().exited(1);
    assert_eq!(statuses(&lab), ["failed"]);
}

#[test]
fn runs_at_the_same_time_are_all_kept() {
    let lab = with_anchor();
    let start = |_| kept(json!([look()])).on(lab.kubeconfig()).start();
    for running in (0..4).map(start).collect::<Vec<_>>() {
        running.wait().exited(0).hides("warning");
    }
    assert_eq!(statuses(&lab), ["done"; 4]);
}

#[test]
fn a_record_that_cannot_be_stored_is_a_warning_and_changes_no_verdict() {
    let lab = with_anchor();
    type Decide = fn() -> Fate;
    let fates: [(Decide, &str); 3] = [
        (
            || Fate::Refuse(403),
            "get, create, patch, delete secrets named record in shop",
        ),
        (|| Fate::Refuse(500), "record was not stored"),
        (|| Fate::Stall, "it took more than 2s"),
    ];
    for (fate, warning) in fates {
        let proxy = Proxy::start(&lab, move |request| match request.resource.as_str() {
            "secrets" | "events" => fate(),
            _ => Fate::Forward,
        });
        let run = |name| {
            kept(json!([set(name, "2")]))
                .words("--deadline 20s")
                .on(&proxy.kubeconfig)
        };
        run("a")
            .exits(0)
            .says(warning)
            .says("done, with nothing left over");
        run("missing").exits(1).says("no Event tells of the run");
    }
    assert!(!lab.is_there(RECORD));
}

#[test]
fn a_job_is_kept_though_its_role_counts_late() {
    let lab = with_anchor();
    let refused = AtomicUsize::new(0);
    let proxy = Proxy::start(&lab, move |request| {
        match request.resource == "secrets" && refused.fetch_add(1, Relaxed) == 0 {
            true => Fate::Refuse(403),
            false => Fate::Forward,
        }
    });
    let run = kept(json!([set("a", "2")])).words("--job demo-tidy");
    run.on(&proxy.kubeconfig).exits(0).hides("warning");
    let writes = proxy.requests().into_iter().filter(|it| it.writes());
    assert_eq!(
        Vec::from_iter(writes.map(|it| it.resource)),
        ["secrets", "configmaps", "secrets"]
    );
}

#[test]
fn a_job_that_cannot_tell_its_turn_is_kept_as_failed() {
    let lab = with_anchor();
    let proxy = Proxy::start(&lab, |request| match request.is("patch", "configmaps") {
        true => Fate::Refuse(403),
        false => Fate::Forward,
    });
    let run = || kept(json!([look()])).words("--once shop/anchor");
    run().on(&proxy.kubeconfig).exits(1);
    run().on(lab.kubeconfig()).exits(0);
    assert_eq!(statuses(&lab), ["done", "failed"]);
}

#[test]
fn a_lost_reply_enters_a_run_once() {
    let lab = with_anchor();
    let lost = AtomicUsize::new(0);
    let proxy = Proxy::start(&lab, move |request| {
        let is_store = request.is("patch", "secrets");
        match is_store && lost.fetch_add(1, Relaxed).is_multiple_of(2) {
            true => Fate::Lose,
            false => Fate::Forward,
        }
    });
    kept(json!([look()]))
        .on(&proxy.kubeconfig)
        .exits(0)
        .hides("warning");
    assert_eq!(statuses(&lab), ["done"]);
}

#[test]
fn a_failure_before_the_guest_starts_is_kept() {
    let lab = without_anchor();
    let no_guest = windlass(format!("run missing.wasm tidy -n shop {FLAGS}"));
    no_guest.on(lab.kubeconfig()).exits(2);
    kept(json!([{"pach": {}}])).on(lab.kubeconfig()).exits(2);
    assert_eq!(statuses(&lab), ["failed"; 2]);
    assert_eq!(notices(&lab).len(), 2);
    history(&lab, "-n shop")
        .exits(0)
        .says("missing.wasm")
        .says("pach");
    history(&lab, "-n shop last").exits(0).says("pach");
    history(&lab, "-n shop last --save /dev/null")
        .exits(1)
        .says("there is no recording");
}

#[test]
fn a_dry_run_keeps_nothing_and_no_record_keeps_secrets() {
    let lab = with_anchor();
    let run = || kept(json!([set("a", "2")])).on(lab.kubeconfig());
    run().arg("--dry-run").exits(0);
    run().words("--record /dev/null --keep-secrets").exits(2);
    assert!(!lab.is_there(RECORD));
}

#[test]
fn a_text_that_only_later_proves_secret_is_in_no_record() {
    const PASSWORD: &str = "Kd83hfLq02mZ-horse";
    let (lab, scratch) = (with_anchor(), Scratch::new());
    lab.create_all(&[
        config_map("copy", json!({"data": {"k": PASSWORD}})),
        config_map(
            "db",
            json!({"kind": "Secret", "stringData": {"k": PASSWORD}}),
        ),
    ]);
    let script = Script::main(
        "copy = kube('configmaps').get('copy')\nkube('secrets').get('db')\nfail('it is ' + copy['data']['k'])",
    );
    script.on(&lab).words(FLAGS).exits(1);

    let file = scratch.path("run.jsonl");
    history(&lab, &format!("-n shop last --save {file}")).exits(0);
    let stored = json!([
        fs::read_to_string(file).unwrap(),
        lab.get(RECORD),
        notices(&lab)
    ])
    .to_string();
    assert!(stored.contains("it is ") && stored.contains("copy"));
    assert!(!stored.contains(PASSWORD), "{stored}");
}

#[test]
fn a_recording_that_does_not_fit_leaves_its_summary() {
    let (lab, scratch) = (with_anchor(), Scratch::new());
    let mut random = fastrand::Rng::with_seed(47);
    let noise: Vec<u8> = (0..600_000).map(|_| random.u8(..)).collect();
    let noise = json!({"binaryData": {"noise": BASE64_STANDARD.encode(noise)}});
    lab.create_all(&[config_map("large", noise)]);
    let script = Script::main(
        "maps = kube('configmaps')\nmaps.patch('a', {'data': {'k': '2'}})\nmaps.get('large')\nmaps.delete('a')\nwarn('one is left')",
    );
    script.on(&lab).words(FLAGS).exits(0);

    assert_eq!(runs(&lab)[0]["warnings"], json!(["one is left"]));
    assert_eq!(notices(&lab)[0]["reason"], "HookWarned");
    let told = history(&lab, "-n shop last").exits(0);
    told.says("patch ConfigMap shop/a")
        .says("delete ConfigMap shop/a")
        .says("one is left")
        .says("does not replay");
    let file = scratch.path("run.jsonl");
    history(&lab, &format!("-n shop last --save {file}")).exits(0);
    windlass(format!("test {file}"))
        .run()
        .says("only a summary")
        .says("0 passed");
    let undo = windlass(format!("undo {file} --yes")).on(lab.kubeconfig());
    undo.exits(2).says("only a summary");
}

#[test]
fn no_selector_matches_a_record_or_its_anchor() {
    let lab = with_anchor();
    let delete = |resource, mut which: Value| {
        which["resource"] = json!(resource);
        json!({"delete": which})
    };
    let steps = json!([
        delete("secrets", json!({"all": true})),
        delete(
            "secrets",
            json!({"fieldSelector": "type=windlass.dev/record"})
        ),
        delete("configmaps", json!({"all": true})),
    ]);
    kept(steps).on(lab.kubeconfig()).exits(0).says("(1 write)");
    assert!(lab.is_there("/api/v1/namespaces/shop/configmaps/anchor"));
    assert!(!lab.is_there("/api/v1/namespaces/shop/configmaps/a"));
}
