//! A recording has the old value of each field that its run wrote, at the price of as few reads as that takes.

use lab::{Fate, Proxy};
use serde_json::{Value, json};

use crate::chart::{Chart, of_kind};
use crate::harness::*;
use crate::script::Script;

fn wall(name: &str) -> Value {
    config_map(
        name,
        json!({"metadata": {"labels": {"role": "wall"}}, "data": {"colour": "ochre", "finish": "matt"}}),
    )
}

#[test]
fn a_patch_is_shown_with_its_old_values_and_what_was_just_read_is_not_read_again() {
    let merge = json!({"data": {"colour": "blue", "finish": null}});
    let step = |target: Value| {
        let mut patch = json!({"resource": "configmaps", "merge": merge});
        json_patch::merge(&mut patch, &target);
        steps(json!([{"patch": patch}]))
    };
    let patch = "kube('configmaps').patch('a', {'data': {'colour': 'blue', 'finish': None}})";
    let only_patch =
        json!({"allow": [{"resource": "configmaps", "name": "a", "verbs": ["patch"]}]});
    let blind = Script::main(patch).with(only_patch);
    let listing = Script::main(format!("kube('configmaps').list()\n{patch}"));
    let scratch = Scratch::new();
    let recording = scratch.path("run.jsonl");
    for (run, gets, lists) in [
        (step(json!({"name": "a"})), 1, 0),
        (step(json!({"selector": "role=wall"})), 0, 1),
        (blind.command("run script run"), 1, 0),
        (listing.command("run script run"), 0, 1),
    ] {
        let lab = lab::borrow();
        lab.create_all(&[wall("a")]);
        let proxy = Proxy::start(&lab, |_| Fate::Forward);
        run.words(format!("--record {recording}"))
            .on(&proxy.kubeconfig)
            .exits(0)
            .says("nothing left over");
        assert_eq!(
            ["get", "list"].map(|verb| proxy.count(verb, "configmaps")),
            [gets, lists]
        );
        windlass(format!("show {recording}"))
            .exits(0)
            .says(r#"data.colour: "ochre" -> "blue""#)
            .says(r#"data.finish: "matt" -> (none)"#);
        windlass(format!("test {recording}")).exits(0);
    }
}

#[test]
fn a_run_that_is_not_recorded_does_not_look_and_one_that_may_not_goes_on() {
    let lab = shop_with(json!({"data": {"k": "1"}}));
    let proxy = Proxy::start(&lab, |request| match request.verb {
        "get" => Fate::Refuse(403),
        _ => Fate::Forward,
    });
    let patch = |value: &str| {
        let patch = json!({"resource": "configmaps", "name": "a", "merge": {"data": {"k": value}}});
        steps(json!([{"patch": patch}])).on(&proxy.kubeconfig)
    };
    patch("2").exits(0);
    assert_eq!(proxy.count("get", "configmaps"), 0);

    let scratch = Scratch::new();
    let recording = scratch.path("run.jsonl");
    patch("3")
        .words(format!("--record {recording}"))
        .exits(0)
        .says("nothing left over");
    windlass(format!("show {recording}"))
        .exits(0)
        .says(r#"data.k: (not read) -> "3""#);
    windlass(format!("test {recording}")).exits(0);
    windlass(format!("undo {recording} --yes"))
        .on(lab.kubeconfig())
        .exits(1)
        .says("data was not read");
}

#[test]
fn no_secret_is_shown_even_from_a_recording_that_keeps_them() {
    let script = Script::main(
        "kube('secrets').update('db', lambda it: it.update(stringData = {'k': values['next']}))\n\
         kube('configmaps').patch('b', {'data': {'colour': 'blue', 'password': 'hunter-two', 'pin': 'four-four'}})",
    )
    .with(json!({
        "values": {"next": "the-next-one"},
        "secret": [{"resource": "configmaps", "field": ["data", "pin"]}],
    }))
    .object(config_map("db", json!({"kind": "Secret", "stringData": {"k": "the-first-one"}})))
    .object(config_map("b", json!({"data": {"password": "hunter-one", "pin": "nine-nine"}})));
    let recording = script.folder.path("run.jsonl");
    for flag in ["", "--keep-secrets"] {
        script
            .in_memory(&format!("run script run --record {recording} {flag}"))
            .exits(0)
            .hides("audit");
        let mut shown = windlass(format!("show {recording}"))
            .exits(0)
            .says("\"blue\"")
            .says("data.pin: ");
        for secret in ["hunter", "four-four", "nine-nine", "the-next", "dGhlL"] {
            shown = shown.hides(secret);
        }
    }
}

#[test]
fn a_rule_to_patch_gives_the_account_get_unless_it_may_list() {
    crate::script::compile_once();
    for (rule, verbs) in [
        ("name: a, verbs: [patch]", json!(["get", "patch"])),
        ("verbs: [patch]", json!(["get", "patch"])),
        ("verbs: [list, patch]", json!(["list", "patch"])),
        (
            "name: a, subresource: finalizers, verbs: [update]",
            json!(["update"]),
        ),
    ] {
        let chart = Chart::with_hook(format!(
            "phases: [pre-install]\nscript: a.star\nallow: [{{resource: services, {rule}}}]"
        ));
        chart.file("a.star", "def main(): pass");
        let rbac =
            windlass("rbac script run -n shop -f hooks/main.yaml --files .").within(chart.path(""));
        for objects in [chart.render(""), yaml(&rbac.exits(0).stdout)] {
            let mut rules = items(&of_kind(&objects, "Role")["rules"]).iter();
            let own = rules
                .find(|it| it["resources"].to_string().contains("services"))
                .unwrap();
            assert_eq!(own["verbs"], verbs, "{rule}");
            assert_eq!(
                own["resources"][0] == "services/finalizers",
                rule.contains("finalizers")
            );
        }
    }
}

#[test]
fn a_step_cannot_name_the_finalizers() {
    for (part, status) in [("finalizers", 1), ("status", 0)] {
        let list = json!([{"patch": {"resource": "services", "name": "a", "subresource": part, "merge": {}}}]);
        Chart::with_hook(format!("phases: [pre-install]\nsteps: {list}"))
            .template("")
            .exits(status);
        steps_command("rbac", list).exits(status * 2);
    }
}
