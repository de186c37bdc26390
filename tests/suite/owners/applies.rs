//! An apply removes only what the same hook has set before.

use serde_json::json;

use crate::harness::*;
use crate::owners::writers::*;
use crate::script::Script;

const ONE: &str = "--release demo --hook hooks/one";
const TWO: &str = "--release demo --hook hooks/two";

#[test]
fn a_script_leaves_what_kubectl_applied_and_a_whole_file_replaces_it() {
    let lab = lab::borrow();
    kubectl_apply(&lab, "", &with_data(json!({"mode": "old", "only": "copy"}))).exits(0);
    everywhere(&lab, 0, part(ONE, json!({"data": {"mode": "new"}})));
    assert_eq!(data(&lab), json!({"mode": "new", "only": "copy"}));
    everywhere(&lab, 0, file(TWO, &with_data(json!({"whole": "file"}))));
    assert_eq!(data(&lab), json!({"mode": "new", "whole": "file"}));
}

#[test]
fn each_hook_removes_its_own_keys_and_no_others() {
    for owner in ["demo", "another"] {
        let lab = lab::borrow();
        helm_applies(&lab, owner, config_map("a", json!({}))).exits(0);
        everywhere(
            &lab,
            0,
            part(ONE, json!({"data": {"one": "a", "both": "a", "old": "a"}})),
        );
        everywhere(
            &lab,
            0,
            part(TWO, json!({"data": {"two": "a", "both": "a"}})),
        );
        everywhere(&lab, 0, part(ONE, json!({"data": {"one": "b"}})));
        assert_eq!(
            data(&lab),
            json!({"one": "b", "two": "a", "both": "a"}),
            "{owner}"
        );

        everywhere(&lab, 0, part(TWO, json!({})));
        assert_eq!(data(&lab), json!({"one": "b"}), "{owner}");
        let patch = "kube('configmaps').patch('a', {'data': {'patched': 'a'}})";
        everywhere(&lab, 0, script(TWO, patch));
        everywhere(&lab, 0, part(ONE, json!({})));
        assert_eq!(data(&lab), json!({"patched": "a"}), "{owner}");
    }
}

#[test]
fn a_hook_may_change_what_its_releases_hooks_applied_and_not_what_anothers_did() {
    let lab = shop_with(json!({}));
    let mode = |mode| json!({"data": {"mode": mode}});
    everywhere(&lab, 0, part(ONE, mode("closed")));
    everywhere(&lab, 0, part(TWO, mode("open")));
    everywhere(
        &lab,
        1,
        part("--release another --hook hooks/two", mode("stolen")),
    );
    assert_eq!(data(&lab), json!({"mode": "open"}));
}

#[test]
fn what_the_shared_manager_applied_carries_over() {
    let lab = lab::borrow();
    let old = with_data(json!({"changed": "a", "same": "a", "unknown": "a"}));
    kubectl_apply(&lab, "--server-side --field-manager windlass", &old).exits(0);
    everywhere(
        &lab,
        0,
        part(ONE, json!({"data": {"changed": "b", "same": "a"}})),
    );
    everywhere(&lab, 0, part(ONE, json!({"data": {"changed": "b"}})));
    assert_eq!(data(&lab), json!({"changed": "b", "unknown": "a"}));
    everywhere(&lab, 0, file(TWO, &with_data(json!({"whole": "file"}))));
    assert_eq!(data(&lab), json!({"changed": "b", "whole": "file"}));
}

#[test]
fn a_file_that_is_invalid_beside_the_fields_that_it_drops_is_applied() {
    let lab = lab::borrow();
    let with_volume = |volume| {
        let mut web = web();
        web["spec"]["template"]["spec"]["volumes"] = json!([volume]);
        web
    };
    let old = with_volume(json!({"name": "v", "emptyDir": {}}));
    kubectl_apply(&lab, "--server-side --field-manager windlass", &old).exits(0);
    let new = with_volume(json!({"name": "v", "secret": {"secretName": "s"}}));
    let hook = file(ONE, &new);
    hook().on(lab.kubeconfig()).exits(0);
    let volume = lab.get(&lab.path(&new))["spec"]["template"]["spec"]["volumes"][0].take();
    assert_eq!(
        json!([volume["secret"]["secretName"], volume["emptyDir"]]),
        json!(["s", null])
    );
}

#[test]
fn a_migration_leaves_what_the_one_before_has_applied() {
    let lab = shop_with(json!({}));
    let mut script = Script::main("pass");
    let mut migrations = Vec::new();
    for number in [1, 2] {
        let object = with_data(json!({"last": number.to_string(), format!("by-{number}"): "a"}));
        let name = format!("{number}.star");
        script = script.file(
            &name,
            &format!("def main(): kube('configmaps').apply({object})"),
        );
        let allow = json!([{"resource": "configmaps", "verbs": ["create", "patch"]}]);
        migrations.push(json!({"number": number, "script": name, "allow": allow}));
    }
    let script = script.with(json!({"script": null, "allow": null, "ledger": {"name": "ledger"}, "migrations": migrations}));
    script
        .command("migrate script")
        .words(ONE)
        .on(lab.kubeconfig())
        .exits(0);
    assert_eq!(data(&lab), json!({"last": "2", "by-1": "a", "by-2": "a"}));
}

#[test]
fn two_hooks_of_a_rust_guest_stay_apart_under_one_rule_for_some_fields() {
    let (lab, scratch) = (shop_with(json!({})), Scratch::new());
    let rules =
        json!([{"verbs": ["create", "patch"], "resource": "configmaps", "fields": ["/data"]}]);
    for (hook, key) in [(ONE, "old"), (TWO, "two"), (ONE, "one")] {
        let batches = json!([[write(map("a"), json!({"apply": {"data": {key: "a"}}}))]]);
        scratch
            .raw(Some(rules.clone()), batches)
            .words(hook)
            .on(lab.kubeconfig())
            .exits(0);
    }
    assert_eq!(data(&lab), json!({"one": "a", "two": "a"}));
}
