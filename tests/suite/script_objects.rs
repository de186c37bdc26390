//! A script's dry runs, generated names, filtered waits, subresources of many objects, and rules for a group.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use lab::{Fate, Proxy};
use serde_json::{Value, json};

use crate::chart::{Chart, of_kind};
use crate::harness::*;
use crate::script::Script;

const MAPS: &str = "/api/v1/namespaces/shop/configmaps";

#[test]
fn a_dry_run_is_judged_by_the_server_and_is_no_write() {
    let lab = shop_with(json!({}));
    let trying = |name: &str| {
        Script::main(format!(
            "print(kube('configmaps').create({{'metadata': {{'name': '{name}'}}}}, dry_run = True)['kind'])"
        ))
    };
    let script = trying("b");
    let recording = script.folder.path("run.jsonl");
    let ended = script
        .on(&lab)
        .words(format!("-o json --record {recording}"))
        .exits(0);
    assert!(
        !ended
            .says("ConfigMap")
            .events()
            .iter()
            .any(|event| event.to_string().contains("wrote"))
    );
    assert!(!lab.is_there(&format!("{MAPS}/b")));
    windlass(format!("test {recording}")).exits(0);
    script.exits(0).hides("+kind");
    script.in_memory("sweep script run").exits(0);

    trying("B").on(&lab).exits(1).says("as a dry run: invalid");
    trying("a").on(&lab).exits(1).says("conflict");
    trying("a")
        .on(&lab)
        .arg("--dry-run")
        .exits(1)
        .says("conflict");
    trying("a").exits(1).says("conflict");
    let only_other_names = json!([{"resource": "configmaps", "name": "c", "verbs": ["create"]}]);
    script
        .with(json!({"allow": only_other_names}))
        .exits(1)
        .says("denied");
}

#[test]
fn a_lost_reply_makes_no_second_object_of_a_generated_name() {
    let lab = shop_with(json!({}));
    let has_lost = AtomicBool::new(false);
    let proxy = Proxy::start(&lab, move |request| match request.verb {
        "create" if !has_lost.swap(true, SeqCst) => Fate::Lose,
        _ => Fate::Forward,
    });
    let script = Script::main(
        "print(kube('configmaps').create({'metadata': {'generateName': 'run-'}})['metadata']['name'])",
    );
    let ended = script.on(&lab).on(&proxy.kubeconfig).exits(0);
    let maps = lab.get(MAPS);
    let [_, made] = items(&maps["items"]) else {
        panic!("{maps}")
    };
    let name = made["metadata"]["name"].as_str().unwrap();
    assert!(name.starts_with("run-") && name.len() == 9, "{name}");
    ended.says(name);
}

#[test]
fn a_wait_counts_only_what_passes_its_where() {
    let waiting = |until: &str, test: &str| {
        Script::main(format!(
            "kube('configmaps').wait_all({until}, where = [{test}])"
        ))
        .object(config_map("b", json!({"data": {"k": "2"}})))
    };
    let is = |value: &str| format!("{{'field': ['data', 'k'], 'in': ['{value}']}}");
    waiting("'absent'", &is("3")).exits(0);
    waiting("'absent'", &is("2")).exits(1).says("expired");
    waiting("'present'", &is("2")).exits(0);
    waiting("'present'", &is("3")).exits(1).says("expired");
    waiting("lambda map: map['metadata']['name'] == 'b'", &is("2")).exits(0);

    for (slip, said) in [
        (
            "{'field': ['metadata.name'], 'in': ['a']}",
            "write `[metadata, name]`",
        ),
        (
            "{'field': ['dtaa', 'k'], 'in': ['1']}",
            "`where` tests [dtaa, k]",
        ),
        ("{'field': ['data', 'k'], 'notIn': []}", "is a value unset?"),
        ("", "a list of tests"),
    ] {
        waiting("'absent'", slip).exits(1).says(said);
    }
}

fn deployment(namespace: &str, app: &str) -> Value {
    let labels = json!({"app": app});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": app, "namespace": namespace, "labels": labels},
        "spec": {"replicas": 2, "selector": {"matchLabels": labels}, "template": pod},
    })
}

#[test]
fn update_all_reaches_the_scale_and_the_status_of_what_is_selected() {
    let lab = lab::borrow();
    let all = [
        deployment("shop", "web"),
        deployment("other", "web"),
        deployment("shop", "db"),
    ];
    lab.create_all(&all);
    let rule = |more: Value| {
        let mut rule =
            json!({"resource": "deployments.apps", "clusterWide": true, "selector": "app=web"});
        json_patch::merge(&mut rule, &more);
        rule
    };
    let allow = [
        rule(json!({"verbs": ["list"]})),
        rule(json!({"subresource": "scale", "verbs": ["get", "patch"]})),
        rule(json!({"subresource": "status", "verbs": ["patch"]})),
    ];
    let script = Script::main(
        "webs = kube('deployments.apps', cluster_wide = True, selector = 'app=web')
webs.update_all(lambda scale: scale['spec'].update(replicas = scale['spec']['replicas'] * 2), subresource = 'scale')
webs.update_all(lambda web: web['status'].update(collisionCount = 7), subresource = 'status')",
    );
    script.with(json!({"allow": allow})).on(&lab).exits(0);
    let now = all.map(|it| lab.get(&lab.path(&it)));
    assert_eq!(
        now.map(|it| json!([it["spec"]["replicas"], it["status"]["collisionCount"]])),
        [json!([4, 7]), json!([4, 7]), json!([2, null])]
    );
}

#[test]
fn a_rule_for_a_group_covers_its_resources_and_no_others() {
    let allow = json!([{"resource": "*.shop.example.org", "verbs": ["list", "create"]}]);
    let script = |lines: &str| {
        let till = json!({"apiVersion": "shop.example.org/v1", "kind": "Till"});
        Script::main(lines)
            .with(json!({"allow": allow}))
            .object(config_map("t", till))
    };
    let all = script("print([(it, len(kube(it).list())) for it in resources('shop.example.org')])");
    all.exits(0).says(r#"[("tills.shop.example.org", 1)]"#);
    script("kube('configmaps').list()").exits(1).says("denied");

    let rule =
        json!({"apiGroups": ["shop.example.org"], "resources": ["*"], "verbs": ["create", "list"]});
    let printed = yaml(&all.command("rbac script run").exits(0).stdout);
    let chart = Chart::with_hook(json!({"phases": ["test"], "steps": [], "allow": allow}));
    for objects in [printed, chart.render("")] {
        assert!(items(&of_kind(&objects, "Role")["rules"]).contains(&rule));
    }
}
