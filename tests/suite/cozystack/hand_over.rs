//! From the old chart, which holds the workers itself, to the child release, and back.

use std::fs;

use serde_json::{Value, json};

use super::tenant::*;
use crate::harness::*;

fn groups() -> Value {
    json!({"batch": group("u1.medium"), "web": group("u1.large")})
}

/// A tenant with running nodes, whose release is of a chart that prints the workers under names that windlass would
/// not choose.
fn on_the_old_chart() -> Tenant {
    let tenant = Tenant::new();
    let values = json!({
        "nodeGroups": groups(),
        "_namespace": {"etcd": "tenant-root"},
        "_patchReleases": {"v1.35": "v1.35.99"},
    });
    let mut printed = windlass("render kubernetes workers --release demo -n tenant-a --set-json")
        .arg(values.to_string())
        .on(tenant.lab.kubeconfig())
        .exits(0)
        .stdout;
    for object in yaml(&printed) {
        if object["kind"] == "KubevirtMachineTemplate" {
            let name = object["metadata"]["name"].as_str().unwrap();
            let (deployment, _hash) = name.rsplit_once('-').unwrap();
            printed = printed.replace(name, &format!("{deployment}-abc123"));
        }
    }
    let chart = "{apiVersion: v2, name: kubernetes, version: 1.6.0}";
    tenant.scratch.file("old/Chart.yaml", chart);
    tenant.scratch.file("old/templates/workers.yaml", printed);
    tenant.release(&format!("install demo {}", tenant.scratch.path("old")));
    tenant.start_nodes();
    tenant
}

/// What must stay as it is, or nodes are replaced: each template's and MachineDeployment's name, uid and spec.
fn nodes(tenant: &Tenant) -> Vec<Value> {
    let mut found = Vec::new();
    for collection in [TEMPLATES, DEPLOYMENTS] {
        for object in items(&tenant.lab.get(collection)["items"]) {
            let metadata = &object["metadata"];
            found.push(json!([metadata["name"], metadata["uid"], object["spec"]]));
        }
    }
    found
}

fn holder_of_web(tenant: &Tenant) -> Value {
    let mut deployment = tenant.lab.get(&format!("{DEPLOYMENTS}/demo-web"));
    deployment["metadata"]["annotations"]["meta.helm.sh/release-name"].take()
}

#[test]
fn no_node_is_replaced_even_by_a_retry_and_a_group_removed_later_is_pruned() {
    let tenant = on_the_old_chart();
    let before = nodes(&tenant);

    let failing = tenant.scratch.file(
        "kubernetes/hooks/failing.yaml",
        "{phases: [post-upgrade], steps: [{patch: {resource: configmaps, name: missing, merge: {data: {a: b}}}}]}",
    );
    let (helm, _) = tenant.try_release(&tenant.upgrade_to(groups()));
    helm.exited(1).says("post-upgrade");
    fs::remove_file(failing).unwrap();
    tenant.release(&tenant.upgrade_to(groups()));
    assert_eq!(nodes(&tenant), before);
    assert_eq!(holder_of_web(&tenant), "demo-workers");

    let only_web = tenant.upgrade_to(json!({"web": group("u1.large")}));
    tenant.release(&only_web);
    for collection in [DEPLOYMENTS, HEALTH_CHECKS, MONITORS] {
        assert_eq!(tenant.names(collection), ["demo-web"]);
    }
    // A template stays for as long as a MachineSet uses it.
    assert_eq!(
        tenant.names(TEMPLATES),
        ["demo-batch-abc123", "demo-web-abc123"]
    );
    tenant.lab.delete(&format!("{MACHINE_SETS}/demo-batch"));
    tenant.release(&only_web);
    assert_eq!(tenant.names(TEMPLATES), ["demo-web-abc123"]);

    tenant.release("uninstall demo");
    tenant.assert_uninstalled();
}

#[test]
fn a_rollback_to_the_old_chart_keeps_the_child_and_the_way_back_replaces_no_node() {
    let tenant = on_the_old_chart();
    let before = nodes(&tenant);
    tenant.release(&tenant.upgrade_to(groups()));

    tenant.release("rollback demo 1");
    assert!(tenant.lab.is_there(CHILD));
    assert_eq!(nodes(&tenant), before);

    let manual = fs::read_to_string(root().join("examples/cozystack/README.md")).unwrap();
    let (_, way_back) = manual.split_once("### The way back").unwrap();
    let (_, script) = way_back.split_once("```sh\n").unwrap();
    client("bash", "-euc")
        .arg(script.split_once("```").unwrap().0)
        .env("R", "demo")
        .env("NS", "tenant-a")
        .on(tenant.lab.kubeconfig())
        .exits(0);
    assert_eq!(nodes(&tenant), before);
    assert_eq!(holder_of_web(&tenant), "demo");

    // The old chart holds the workers alone again.
    tenant.helm("uninstall demo").exits(0);
    tenant.assert_uninstalled();
}
