//! No selector matches Helm's records or a hook's objects, unless it asks for them.

use serde_json::{Value, json};

use crate::harness::*;

fn objects() -> Vec<Value> {
    let record = json!({"labels": {"owner": "helm", "name": "demo"}});
    let plain = json!({"labels": {"name": "demo"}});
    let of_hook = |job| json!({"labels": {"name": "demo", "windlass.dev/job": job}});
    let pod = |name, metadata| {
        let spec = json!({"containers": [{"name": "a", "image": "a"}]});
        config_map(
            name,
            json!({"kind": "Pod", "metadata": metadata, "spec": spec}),
        )
    };
    vec![
        config_map("default", json!({"kind": "ServiceAccount"})),
        config_map(
            "record",
            json!({"kind": "Secret", "type": "helm.sh/release.v1", "metadata": record}),
        ),
        config_map(
            "input",
            json!({"kind": "Secret", "metadata": of_hook("earlier")}),
        ),
        config_map("plain", json!({"kind": "Secret", "metadata": plain})),
        config_map("record", json!({"metadata": record})),
        config_map("plain", json!({"metadata": plain})),
        pod("earlier", of_hook("earlier")),
        pod("own", of_hook("own")),
        pod("plain", plain),
    ]
}

#[test]
fn a_selector_reaches_only_what_it_asks_for() {
    let (lab, scratch) = (lab::borrow(), Scratch::new());
    lab.create_all(&objects());
    let dump = scratch.objects(&objects());
    for (resource, mut target, flags, reached) in [
        ("secrets", json!({"all": true}), "", "plain"),
        (
            "secrets",
            json!({"selector": "name=demo"}),
            "--job own",
            "plain",
        ),
        ("secrets", json!({"selector": "owner!=me"}), "", "plain"),
        (
            "secrets",
            json!({"selector": "owner=helm"}),
            "--job own",
            "record",
        ),
        (
            "secrets",
            json!({"fieldSelector": "type=helm.sh/release.v1"}),
            "",
            "record",
        ),
        ("secrets", json!({"name": "record"}), "", "record"),
        ("configmaps", json!({"selector": "name=demo"}), "", "plain"),
        (
            "configmaps",
            json!({"selector": "owner in (helm,me)"}),
            "",
            "record",
        ),
        ("pods", json!({"all": true}), "--job own", "plain"),
        ("pods", json!({"selector": "name=demo"}), "", "plain"),
        (
            "pods",
            json!({"selector": "windlass.dev/job"}),
            "--job own",
            "earlier",
        ),
    ] {
        json_patch::merge(
            &mut target,
            &json!({"resource": resource, "merge": {"metadata": {"annotations": {"a": "b"}}}}),
        );
        let hook = || steps(json!([{"patch": target}])).words(format!("-o json {flags}"));
        for run in [
            hook().on(lab.kubeconfig()),
            hook().arg("--objects").arg(&dump),
        ] {
            let events = run.exits(0).events();
            let written = events.iter().filter(|event| event["event"] == "wrote");
            let names = written.filter_map(|event| event["object"].as_str()?.rsplit('/').next());
            assert_eq!(Vec::from_iter(names), [reached], "{target}");
        }
    }
}

#[test]
fn a_wait_for_all_pods_to_go_counts_no_hooks_pod() {
    let lab = lab::borrow();
    lab.create_all(&objects());
    let wait = || {
        let step =
            json!({"wait": {"resource": "pods", "all": true, "until": "absent", "timeout": "1s"}});
        steps(json!([step])).words("--job own").on(lab.kubeconfig())
    };
    wait().exits(1).says("plain").hides("earlier");
    lab.delete("/api/v1/namespaces/shop/pods/plain");
    wait().exits(0);
}
