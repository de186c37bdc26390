//! The hooks of `examples/scripts` and of the manual, through real Helm, with each Job under its own account.

use std::fs;

use lab::Lab;
use serde_json::{Value, json};

use crate::chart::{Chart, Helm};
use crate::harness::*;
use crate::script::{Script, compile_once};

/// A chart with one of the example hooks, and all of the scripts.
pub fn example(hook: &str) -> Chart {
    compile_once();
    let examples = root().join("examples/scripts");
    let chart =
        Chart::with_hook(fs::read_to_string(examples.join(format!("hooks/{hook}.yaml"))).unwrap());
    for folder in ["scripts", "migrations"] {
        for file in fs::read_dir(examples.join(folder))
            .unwrap()
            .map(Result::unwrap)
        {
            chart.file(
                &format!("{folder}/{}", file.file_name().display()),
                fs::read(file.path()).unwrap(),
            );
        }
    }
    chart
}

#[track_caller]
fn helm(chart: &Chart, lab: &Lab, arguments: &str) {
    chart.succeeds(Helm::Four, lab, arguments);
}

fn in_shop(lab: &Lab, resource_and_name: &str) -> Value {
    lab.get(&format!("/api/v1/namespaces/shop/{resource_and_name}"))
}

fn with_role(name: &str, role: &str, data: Value) -> Value {
    config_map(
        name,
        json!({"metadata": {"labels": {"shop.example.org/role": role}}, "data": data}),
    )
}

#[test]
fn a_webhook_trusts_a_certificate_that_is_made_once() {
    let (lab, chart) = (lab::borrow(), example("webhook-certificate"));
    let configuration = yaml_file("tests/clusters/script-run.yaml").remove(1);
    chart.file("templates/webhook.yaml", configuration.to_string());
    helm(&chart, &lab, "install demo ./shop");
    let authority = in_shop(&lab, "secrets/demo-tls")["data"]["ca.crt"].take();
    assert!(authority.is_string());
    helm(&chart, &lab, "upgrade demo ./shop");
    let trusting = lab.get(&lab.path(&configuration));
    assert_eq!(
        trusting["webhooks"][0]["clientConfig"]["caBundle"],
        authority
    );
    helm(&chart, &lab, "uninstall demo");
}

#[test]
fn a_password_outlasts_an_upgrade() {
    let (lab, chart) = (lab::borrow(), example("password"));
    helm(&chart, &lab, "install demo ./shop");
    let made = in_shop(&lab, "secrets/demo-db");
    assert!(made["data"]["password"].is_string());
    helm(&chart, &lab, "upgrade demo ./shop");
    assert_eq!(in_shop(&lab, "secrets/demo-db"), made);
}

#[test]
fn objects_move_to_the_new_storage_version() {
    let (lab, chart) = (lab::borrow(), example("storage-version"));
    let crd = |stored: &str| {
        let schema = json!({"openAPIV3Schema": {"type": "object"}});
        let versions = ["v1alpha1", "v1"].map(|name| json!({"name": name, "served": true, "storage": name == stored, "schema": schema}));
        let names = json!({"plural": "queues", "kind": "Queue"});
        let spec = json!({"group": "shop.example.org", "scope": "Namespaced", "names": names, "versions": versions});
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "queues.shop.example.org"}, "spec": spec})
    };
    let (definition, queues) = (
        lab.path(&crd("v1")),
        "/apis/shop.example.org/v1/namespaces/shop/queues",
    );
    let create = |name: &str| {
        let queue = json!({"apiVersion": "shop.example.org/v1", "kind": "Queue", "metadata": {"name": name}});
        lab::until("the CRD to be served", || {
            (lab.call("POST", queues, &queue).0 == 201).then_some(())
        });
    };
    lab.create_all(&[crd("v1alpha1")]);
    helm(&chart, &lab, "install demo ./shop");
    create("orders");
    let version = || lab.get(&format!("{queues}/orders"))["metadata"]["resourceVersion"].take();
    let before = version();

    lab.patch(&definition, &crd("v1"));
    assert_eq!(
        lab.get(&definition)["status"]["storedVersions"],
        json!(["v1alpha1", "v1"])
    );
    helm(&chart, &lab, "upgrade demo ./shop");
    assert_ne!(version(), before);
    assert_eq!(
        lab.get(&definition)["status"]["storedVersions"],
        json!(["v1"])
    );
    lab.delete(&definition);
}

#[test]
fn a_stateful_sets_claims_grow_and_no_others() {
    let (lab, chart) = (lab::borrow(), example("grow-claims"));
    let _collector = lab.collect();
    let spec = |size: &str| json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "growing", "resources": {"requests": {"storage": size}}});
    let pod = json!({"metadata": {"labels": {"app": "db"}}, "spec": {"containers": [{"name": "db", "image": "db"}]}});
    let set = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "demo-db"}, "spec": {
        "selector": {"matchLabels": {"app": "db"}},
        "template": pod,
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": spec("{{ .Values.size }}")}],
    }});
    chart.file("templates/db.yaml", windlass::to_yaml_documents(&[set]));
    lab.create_all(&[json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "growing"},
        "provisioner": "example.org/disks", "allowVolumeExpansion": true,
    })]);
    let names = ["data-demo-db-0", "data-demo-db-backup-0"];
    for name in names {
        let claim = config_map(
            name,
            json!({"kind": "PersistentVolumeClaim", "spec": spec("2Gi")}),
        );
        lab.create_all(std::slice::from_ref(&claim));
        lab.patch(
            &format!("{}/status", lab.path(&claim)),
            &json!({"status": {"phase": "Bound"}}),
        );
    }
    helm(&chart, &lab, "install demo ./shop --set size=2Gi");
    helm(&chart, &lab, "upgrade demo ./shop --set size=10Gi");
    let sizes = names.map(|name| in_shop(&lab, &format!("persistentvolumeclaims/{name}"))["spec"]["resources"]["requests"]["storage"].take());
    assert_eq!(sizes, ["10Gi", "2Gi"]);
}

#[test]
fn one_finalizer_goes_and_the_others_stay() {
    let finalizers = json!([
        "example.org/first",
        "shop.example.org/cleanup",
        "example.org/last"
    ]);
    let (lab, chart) = (
        shop_with(json!({"metadata": {"finalizers": finalizers}})),
        example("finalizer"),
    );
    helm(&chart, &lab, "install demo ./shop");
    helm(&chart, &lab, "uninstall demo");
    assert_eq!(
        in_shop(&lab, "configmaps/a")["metadata"]["finalizers"],
        json!(["example.org/first", "example.org/last"])
    );
}

#[test]
fn a_check_stops_an_upgrade_with_its_own_message() {
    let (lab, chart) = (lab::borrow(), example("upgrade-check"));
    let queue = with_role("orders", "queue", json!({"engine": "classic"}));
    lab.create_all(std::slice::from_ref(&queue));
    helm(&chart, &lab, "install demo ./shop");
    let (ended, mut pods) = chart.deploy(Helm::Four, &lab, "upgrade demo ./shop");
    ended.exited(1);
    pods.remove(0).says("first set `engine: stream` in orders");
    lab.patch(&lab.path(&queue), &json!({"data": {"engine": "stream"}}));
    helm(&chart, &lab, "upgrade demo ./shop");
}

#[test]
fn a_helper_stores_the_objects_that_it_returns() {
    let (lab, chart) = (lab::borrow(), example("backends"));
    lab.create_all(&yaml_file("tests/clusters/script-render.yaml"));
    helm(&chart, &lab, "install demo ./shop");
    let stored = in_shop(&lab, "configmaps/demo-backends")["data"]["values.yaml"].take();
    let proxy = yaml(stored.as_str().unwrap())[0]["objects"][0]["data"]["proxy.yaml"].take();
    assert_eq!(
        yaml(proxy.as_str().unwrap()),
        [json!({"backends": ["orders.shop.svc:8080"]})]
    );
}

#[test]
fn two_migrations_run_on_old_data_and_on_none() {
    let chart = example("migrations");
    let old = [
        with_role("web", "settings", json!({"colour": "blue"})),
        config_map("mail", json!({"data": {"token": "hunter22", "host": "mx"}})),
    ];
    for objects in [&old[..], &[]] {
        let lab = lab::borrow();
        lab.create_all(objects);
        helm(&chart, &lab, "install demo ./shop");
        assert_eq!(
            in_shop(&lab, "configmaps/demo-version")["data"]["version"],
            "3"
        );
        if !objects.is_empty() {
            assert_eq!(
                in_shop(&lab, "configmaps/web")["data"],
                json!({"theme": "blue"})
            );
            assert_eq!(
                in_shop(&lab, "configmaps/mail")["data"],
                json!({"host": "mx"})
            );
            assert_eq!(
                in_shop(&lab, "secrets/mail")["data"]["token"],
                "aHVudGVyMjI="
            );
        }
    }
}

#[test]
fn the_token_leaves_the_config_map_only_for_a_secret_that_holds_it() {
    let text =
        fs::read_to_string(root().join("examples/scripts/migrations/2-move-token.star")).unwrap();
    let over_secret_with = |key: &str| {
        let lab = lab::borrow();
        lab.create_all(&[
            config_map("mail", json!({"data": {"token": "hunter22"}})),
            config_map(
                "mail",
                json!({"kind": "Secret", "stringData": {key: "other"}}),
            ),
        ]);
        let status = Script::new(&text).on(&lab).run().status;
        let data = |resource| in_shop(&lab, &format!("{resource}/mail"))["data"].take();
        json!([status, data("configmaps"), data("secrets")])
    };
    assert_eq!(
        over_secret_with("password"),
        json!([0, null, {"password": "b3RoZXI=", "token": "aHVudGVyMjI="}])
    );
    assert_eq!(
        over_secret_with("token"),
        json!([1, {"token": "hunter22"}, {"token": "b3RoZXI="}])
    );
}

#[test]
fn the_tutorial_runs_as_it_is_written() {
    compile_once();
    let page = fs::read_to_string(root().join("docs/first-script.md")).unwrap();
    let (lab, chart) = (lab::borrow(), Chart::new());
    // A block that starts with a path in a comment is a file of the chart.
    for block in page.split("```").skip(1).step_by(2) {
        let (_, text) = block.split_once('\n').unwrap();
        if let Some(path) = text.lines().next().and_then(|line| line.strip_prefix("# ")) {
            chart.file(path, text);
        }
    }
    let commands = page
        .lines()
        .filter_map(|line| line.strip_prefix("    windlass "));
    assert!(commands.clone().count() >= 3);
    for command in commands {
        windlass(command).within(chart.path("")).exits(0);
    }
    lab.create_all(&yaml(
        &fs::read_to_string(chart.path("cluster.yaml")).unwrap(),
    ));
    helm(&chart, &lab, "install demo ./shop");
    assert!(in_shop(&lab, "secrets/db")["data"]["password"].is_string());
    assert_eq!(
        in_shop(&lab, "configmaps/web")["data"]["passwordSecret"],
        "db"
    );
}
