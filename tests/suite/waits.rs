//! Waits against a real apiserver. A wait that is to be met has an hour's bound, so one that slept it out would hang.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use lab::{Fate, Lab, Proxy, until};
use serde_json::{Value, json};

use crate::harness::*;

const A: &str = "/api/v1/namespaces/shop/configmaps/a";
const HOUR: u64 = 3_600_000;

fn wait(name: &str, until: Value, ms: u64) -> Value {
    json!({"wait": {"timeoutMs": ms, "targets": [{"of": map(name), "until": until}]}})
}

/// Runs a wait, calls `meanwhile` once it has asked for so many watches, and returns its target's last state.
fn waited(proxy: &Proxy, flags: &str, effect: Value, watches: usize, meanwhile: impl FnOnce()) -> Value {
    let scratch = Scratch::new();
    let running = scratch.raw(None, json!([[{"get": map("a")}], [effect]])).words(flags).on(&proxy.kubeconfig).start();
    until("the watch", || (proxy.count("watch", "configmaps") >= watches).then_some(()));
    meanwhile();
    running.wait().exited(0).answers()[1]["ok"][0].take()
}

fn plain(lab: &Lab) -> Proxy {
    Proxy::start(lab, |_| Fate::Forward)
}

#[test]
fn a_wait_ends_by_its_watch_when_the_object_goes_or_arrives() {
    let lab = shop_with(json!({}));
    let proxy = plain(&lab);
    let ready = json!({"present": [{"in": {"field": ["data", "ready"], "values": ["yes"]}}]});
    let state = waited(&proxy, "", wait("b", ready, HOUR), 1, || {
        lab.create_all(&[config_map("b", json!({}))]);
        lab.patch("/api/v1/namespaces/shop/configmaps/b", &json!({"data": {"ready": "yes"}}));
    });
    assert_eq!((&state["met"], &state["objects"][0]["data"]["ready"]), (&true.into(), &"yes".into()));
    assert_eq!(waited(&proxy, "", wait("a", json!("absent"), HOUR), 2, || lab.delete(A))["met"], true);
    assert_eq!(proxy.count("list", "configmaps"), 2, "it has polled");
}

#[test]
fn a_wait_survives_a_dropped_watch_and_a_410() {
    let lab = shop_with(json!({}));
    let watches = AtomicUsize::new(0);
    let proxy =
        Proxy::start(&lab, move |request| match (request.verb == "watch").then(|| watches.fetch_add(1, SeqCst)) {
            Some(0) => Fate::Cut(Duration::from_millis(50)),
            Some(1) => Fate::Refuse(410),
            Some(2) => Fate::Answer(200, json!({"type": "ERROR", "object": {"kind": "Status", "code": 410}})),
            Some(3) => Fate::Lose,
            _ => Fate::Forward,
        });
    assert_eq!(waited(&proxy, "", wait("a", json!("absent"), HOUR), 5, || lab.delete(A))["met"], true);
}

#[test]
fn a_successor_holds_up_absent_but_not_gone() {
    let lab = shop_with(json!({}));
    for (until, met) in [(json!({"gone": ["$uid"]}), true), (json!("absent"), false)] {
        let admin = lab::Api::clone(&lab);
        let replaced = std::sync::Once::new();
        let proxy = Proxy::start(&lab, move |request| {
            if request.verb == "list" {
                replaced.call_once(|| {
                    admin.delete(A);
                    admin.create_all(&[config_map("a", json!({}))]);
                });
            }
            Fate::Forward
        });
        assert_eq!(waited(&proxy, "", wait("a", until, 500), 0, || ())["met"], met);
    }
}

#[test]
fn expiry_refusal_a_stall_and_the_deadline_are_four_results() {
    let (lab, scratch) = (shop_with(json!({})), Scratch::new());
    let absent = || wait("a", json!("absent"), HOUR);
    let reason = |proxy: Proxy, flags| waited(&proxy, flags, absent(), 0, || ())["error"]["reason"].take();
    let on_lists = |fate: fn() -> Fate| {
        Proxy::start(&lab, move |request| if request.verb == "list" { fate() } else { Fate::Forward })
    };
    assert_eq!(reason(plain(&lab), "--wait-timeout 1s"), "wait-expired");
    assert_eq!(reason(on_lists(|| Fate::Refuse(403)), ""), "forbidden");
    assert_eq!(reason(on_lists(|| Fate::Stall), "--wait-timeout 1s --request-timeout 2s"), "timed-out");

    let after = write(map("a"), json!({"delete": "Background"}));
    let ended = scratch.raw(None, json!([[absent()], [after]])).words("--deadline 2s").on(lab.kubeconfig()).exits(1);
    assert_eq!(ended.reasons(), ["Deadline"; 2]);
    assert!(lab.is_there(A));
}

#[test]
fn a_wait_that_outlasts_errors_gets_past_a_refusal() {
    let lab = shop_with(json!({}));
    let lists = AtomicUsize::new(0);
    let proxy = Proxy::start(&lab, move |request| {
        if request.verb == "list" && lists.fetch_add(1, SeqCst) < 2 { Fate::Refuse(403) } else { Fate::Forward }
    });
    let mut effect = wait("a", json!({"present": []}), HOUR);
    effect["wait"]["outlastErrors"] = true.into();
    assert_eq!(waited(&proxy, "", effect, 0, || ())["met"], true);
}

#[test]
fn a_signal_ends_a_wait_and_its_replay_does_not_wait() {
    let (lab, scratch) = (shop_with(json!({})), Scratch::new());
    let (proxy, recording) = (plain(&lab), scratch.path("wait.jsonl"));
    let program = || scratch.raw(None, json!([[wait("a", json!("absent"), HOUR)]]));
    let running = program().words(format!("--record {recording}")).on(&proxy.kubeconfig).start();
    until("the watch", || (proxy.count("watch", "configmaps") == 1).then_some(()));
    running.signal("TERM");
    assert_eq!(running.wait().exited(1).reasons(), ["Interrupted"]);
    assert_eq!(program().words(format!("--replay {recording}")).exits(1).reasons(), ["Interrupted"]);
}
