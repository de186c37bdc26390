//! What the server drops, rejects or warns of is never a clean success.

use lab::{Fate, Lab, Proxy};
use serde_json::{Value, json};

use crate::harness::*;

const A: &str = "/api/v1/namespaces/shop/configmaps/a";
const WIDGET: &str = "/apis/contract.test/v1/namespaces/shop/widgets/w";

fn apply(scratch: &Scratch, object: &Value) -> Program {
    scratch.file("files/object.json", object.to_string());
    steps(json!([{"apply": {"files": ["object.json"]}}]))
        .words(format!("--files {}", scratch.path("files")))
}

fn with_widget() -> lab::Borrowed {
    let lab = lab::borrow();
    lab.create_all(&yaml_file("tests/contract/objects.yaml")[..2]);
    lab
}

#[test]
fn an_unknown_field_is_refused_by_its_name() {
    let lab = shop_with(json!({}));
    let patch = |key: &str| {
        steps(
            json!([{"patch": {"resource": "configmaps", "name": "a", "merge": {key: {"k": "v"}}}}]),
        )
    };
    patch("date")
        .on(lab.kubeconfig())
        .exits(1)
        .says("invalid")
        .says("unknown field \"date\"");
    patch("data")
        .on(lab.kubeconfig())
        .exits(0)
        .says("nothing left over");
}

#[test]
fn a_body_that_is_rejected_under_a_500_is_invalid_and_is_sent_once() {
    let lab = shop_with(json!({}));
    let scratch = Scratch::new();
    let secret = |fields: Value| {
        let mut secret = config_map("s", fields);
        secret["kind"] = "Secret".into();
        apply(&scratch, &secret)
    };
    for fields in [
        json!({"stringData": {"pin": 777}}),
        json!({"data": {"k": "no base64!"}}),
        json!({"unknown": 1}),
    ] {
        let proxy = Proxy::start(&lab, |_| Fate::Forward);
        secret(fields)
            .on(&proxy.kubeconfig)
            .exits(1)
            .says("invalid")
            .hides("may have landed")
            .hides("777");
        assert_eq!(proxy.count("patch", "secrets"), 1);
    }
    secret(json!({"stringData": {"pin": "777"}}))
        .on(lab.kubeconfig())
        .exits(0);
}

#[test]
fn a_servers_warning_is_told_once_and_is_replayed() {
    let lab = lab::borrow();
    let scratch = Scratch::new();
    let endpoints = ["a", "b"].map(|name| config_map(name, json!({"kind": "Endpoints"})));
    lab.create_all(
        &[
            &endpoints[..],
            &["a", "b"].map(|name| config_map(name, json!({}))),
        ]
        .concat(),
    );
    let label = |resource: &str| {
        let merge = json!({"metadata": {"labels": {"a": "b"}}});
        steps(json!([{"patch": {"resource": resource, "name": ["a", "b"], "merge": merge}}]))
    };
    let recording = scratch.path("run.jsonl");
    let live = label("endpoints")
        .words(format!("--record {recording}"))
        .on(lab.kubeconfig())
        .exits(0);
    for ended in [
        live,
        label("endpoints")
            .words(format!("--replay {recording}"))
            .exits(0),
    ] {
        ended
            .says("the server warns: v1 Endpoints is deprecated")
            .says("but with 1 warning");
    }
    label("configmaps")
        .on(lab.kubeconfig())
        .exits(0)
        .says("nothing left over");
}

#[test]
fn a_patch_of_status_fails_with_the_remedy_and_the_remedy_works() {
    let lab = with_widget();
    let mut step = json!({"resource": "widgets.contract.test", "all": true, "merge": {"status": {"ready": true}}});
    steps(json!([{"patch": step}]))
        .on(lab.kubeconfig())
        .exits(1)
        .says("`subresource: status`");
    step["subresource"] = "status".into();
    let roles = steps_command("rbac", json!([{"patch": step}]))
        .exits(0)
        .says("widgets/status")
        .stdout;
    grant_to_user(&lab, "hook", yaml(&roles));
    steps(json!([{"patch": step}]))
        .words("--as hook")
        .on(lab.kubeconfig())
        .exits(0);
    assert_eq!(
        lab.get(WIDGET)["status"],
        json!({"replicas": 1, "ready": true})
    );
}

#[test]
fn a_patch_of_a_subresource_is_refused_if_the_server_would_drop_a_part() {
    let lab = with_widget();
    let patch = |subresource: &str, merge: Value| {
        let step = json!({"resource": "widgets.contract.test", "name": "w", "subresource": subresource, "merge": merge});
        steps(json!([{"patch": step}])).on(lab.kubeconfig())
    };
    patch("status", json!({"metadata": {"labels": {"a": "b"}}}))
        .exits(1)
        .says("would drop the change to `metadata`");
    patch("scale", json!({"status": {"replicas": 3}}))
        .exits(1)
        .says("would drop the change to `status`");
    patch("scale", json!({"spec": {"replicas": 3}})).exits(0);
}

#[test]
fn an_optional_step_fails_on_another_spelling_of_a_resource_that_is_served() {
    let lab = with_widget();
    let delete = |resource: &str| {
        steps(json!([{"delete": {"resource": resource, "all": true, "optional": true}}]))
            .on(lab.kubeconfig())
    };
    for slip in ["widget.contract.test", "widgets.v1.contract.test"] {
        delete(slip)
            .exits(1)
            .says("the server calls this resource `widgets.contract.test`");
    }
    delete("gadgets.contract.test")
        .exits(0)
        .says("does not serve");
}

#[test]
fn an_apply_to_an_object_that_is_being_deleted_warns() {
    let lab = shop_with(json!({"metadata": {"finalizers": ["example.org/hold"]}}));
    let scratch = Scratch::new();
    let apply =
        || apply(&scratch, &config_map("a", json!({"data": {"k": "v"}}))).on(lab.kubeconfig());
    apply().exits(0).says("nothing left over");
    lab.delete(A);
    for run in [apply().arg("--dry-run"), apply()] {
        run.exits(0)
            .says("ConfigMap shop/a is being deleted")
            .says("1 warning");
    }
}

fn kubectl_apply(lab: &Lab, flags: &str, object: &Value) {
    client("kubectl", format!("apply {flags} -f -"))
        .input(object.to_string())
        .on(lab.kubeconfig())
        .exits(0);
}

#[test]
fn an_apply_over_kubectls_leaves_what_a_server_side_kubectl_leaves() {
    for mode in ["old", "changed"] {
        let lab = lab::borrow();
        let scratch = Scratch::new();
        lab.namespace("shop");
        let path = |name: &str| format!("/api/v1/namespaces/shop/configmaps/{name}");
        let new = |name: &str| config_map(name, json!({"data": {"mode": mode}}));
        for name in ["ours", "theirs"] {
            kubectl_apply(
                &lab,
                "",
                &config_map(name, json!({"data": {"mode": "old", "legacy": "on"}})),
            );
            lab.patch(&path(name), &json!({"data": {"anothers": "stays"}}));
        }
        kubectl_apply(&lab, "--server-side", &new("theirs"));
        let ours = || apply(&scratch, &new("ours")).on(lab.kubeconfig());
        ours()
            .arg("--dry-run")
            .exits(0)
            .says("-   legacy")
            .hides("anothers");
        ours().exits(0).says("nothing left over");
        assert_eq!(
            lab.get(&path("ours"))["data"],
            lab.get(&path("theirs"))["data"]
        );
        assert_eq!(
            lab.get(&path("ours"))["data"],
            json!({"mode": mode, "anothers": "stays"})
        );
    }
}

#[test]
fn an_apply_that_is_limited_to_some_fields_drops_none_of_kubectls() {
    let lab = lab::borrow();
    let scratch = Scratch::new();
    lab.namespace("shop");
    kubectl_apply(
        &lab,
        "",
        &config_map("a", json!({"data": {"legacy": "on"}})),
    );
    let rules =
        json!([{"verbs": ["create", "patch"], "resource": "configmaps", "fields": ["/data/k"]}]);
    let batches = json!([[write(map("a"), json!({"apply": {"data": {"k": "v"}}}))]]);
    scratch
        .raw(Some(rules), batches)
        .on(lab.kubeconfig())
        .exits(0);
    assert_eq!(lab.get(A)["data"], json!({"legacy": "on", "k": "v"}));
}

#[test]
fn the_sdk_sets_a_field_of_a_lists_item_and_keeps_the_list() {
    let lab = with_widget();
    let scratch = Scratch::new();
    lab.patch(
        WIDGET,
        &json!({"spec": {"rules": [{"host": "a", "port": 1}, {"host": "b"}]}}),
    );
    windlass(format!(
        "run {} set-first-host -n shop {}",
        *TEST_GUEST,
        scratch.no_ceiling()
    ))
    .on(lab.kubeconfig())
    .exits(0);
    assert_eq!(
        lab.get(WIDGET)["spec"]["rules"],
        json!([{"host": "new", "port": 1}, {"host": "b"}])
    );
}

#[test]
fn what_an_unset_chart_value_leaves_in_a_step_is_refused() {
    let scratch = Scratch::new();
    let objects = scratch.objects(&[config_map("keep", json!({}))]);
    let delete = |mut target: Value| {
        target["resource"] = "configmaps".into();
        steps(json!([{"delete": target}])).words(format!("--objects {objects}"))
    };
    let names = |key: &str, values: Value| {
        delete(json!({"all": true, "where": [{"field": ["metadata", "name"], key: values}]}))
    };
    names("notIn", json!([])).exits(2).says("notIn` is empty");
    names("notIn", json!([""])).exits(2).says("is blank");
    names("notIn", json!(["keep"])).exits(0).hides("warning");
    // This one errs towards doing nothing.
    names("in", json!([]))
        .exits(0)
        .says("warning: step 1: `in` is empty");
    for (key, term) in [
        ("selector", "a=b,app!="),
        ("fieldSelector", "metadata.name!="),
    ] {
        delete(json!({key: term}))
            .exits(2)
            .says("a value after each `!=`");
        delete(json!({key: format!("{term}keep")})).exits(0);
    }
}

#[test]
fn restart_rolls_the_chosen_workloads_and_nothing_else() {
    let lab = lab::borrow();
    let deployment = |name: &str| {
        let labels = json!({"app": name});
        let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
        let spec = json!({"selector": {"matchLabels": labels}, "template": pod});
        config_map(
            name,
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"labels": labels}, "spec": spec}),
        )
    };
    let deployments = ["web", "db"].map(deployment);
    lab.create_all(&deployments);
    let restart = |target: Value| steps(json!([{"restart": target}])).on(lab.kubeconfig());

    restart(json!({"resource": "pods", "selector": "app=web"}))
        .exits(2)
        .says("must be one of deployments.apps");
    restart(json!({"resource": "deployments.apps", "name": "gone"}))
        .exits(1)
        .says("not found");
    restart(json!({"resource": "deployments.apps", "selector": "app=web"})).exits(0);
    let [web, db] = deployments.map(|deployment| lab.get(&lab.path(&deployment)));
    let time =
        &web["spec"]["template"]["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"];
    assert!(
        time.as_str() >= web["metadata"]["creationTimestamp"].as_str(),
        "{time}"
    );
    assert_eq!(db["metadata"]["generation"], 1);
}
