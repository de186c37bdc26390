//! A tenant cluster that the new chart installs.

use serde_json::{Value, json};

use super::charts;
use super::tenant::*;
use crate::harness::*;

const TALOS_TEMPLATES: &str =
    "/apis/bootstrap.cluster.x-k8s.io/v1alpha3/namespaces/tenant-a/talosconfigtemplates";
const JOBS: &str = "/apis/batch/v1/namespaces/tenant-a/jobs";

/// What `pre-delete` removes. The tenant has its KamajiControlPlane already.
pub fn things_to_tear_down() -> Vec<Value> {
    let mut objects = yaml_file("tests/clusters/pre-delete.yaml");
    objects.retain(|object| object["kind"] != "KamajiControlPlane");
    objects
}

#[test]
fn each_effective_group_gets_its_workers_and_one_talos_reconcile() {
    let tenant = Tenant::new();
    let lab = &tenant.lab;
    tenant.release(&tenant.upgrade_to(json!({})));
    assert_eq!(tenant.names(DEPLOYMENTS), ["demo-md0"]);
    assert_eq!(tenant.names(TALOS_TEMPLATES), ["demo-md0"]);

    // Each of its 31 attempts may take 12 minutes, and a failed Job makes room for the next upgrade's.
    let job = lab.get(JOBS)["items"][0]["spec"].take();
    assert_eq!(job["activeDeadlineSeconds"], 31 * 12 * 60);
    assert_eq!(job["ttlSecondsAfterFinished"], 600);

    // Both versions come from the chart.
    let machine = lab.get(&format!("{DEPLOYMENTS}/demo-md0"))["spec"]["template"].take();
    assert_eq!(machine["spec"]["version"], "v1.35.99");
    let config = lab.get(&format!("{TALOS_TEMPLATES}/demo-md0")).to_string();
    assert!(config.contains("kubelet:v1.35.99"));
    assert_eq!(
        lab.get(&format!("{MONITORS}/demo-md0"))["spec"]["version"],
        "1.7.0"
    );

    let mut sized = group("");
    sized["resources"] = json!({"cpu": 8, "memory": "32Gi"});
    let mut groups = json!({"1": group("u1.large"), "sized": sized, "web": group("u1.large")});
    tenant.release(&tenant.upgrade_to(groups.clone()));
    let chosen = ["demo-1", "demo-sized", "demo-web"];
    assert_eq!(tenant.names(DEPLOYMENTS), chosen);
    for name in chosen {
        assert!(lab.is_there(&format!("{TALOS_TEMPLATES}/{name}")));
    }
    let jobs = tenant.names(JOBS);
    assert_eq!(jobs.len(), 3);

    // An upgrade takes the API's address out of the certificate, so each has new Jobs.
    groups["1"]["maxReplicas"] = 20.into();
    tenant.release(&tenant.upgrade_to(groups));
    let new_jobs = tenant.names(JOBS);
    assert_eq!(new_jobs.len(), 3);
    assert!(new_jobs.iter().all(|job| !jobs.contains(job)));

    // The result follows a rollback.
    tenant.release("rollback demo 1");
    assert_eq!(tenant.names(DEPLOYMENTS), ["demo-md0"]);
}

#[test]
fn a_failed_helper_leaves_the_workers_and_an_uninstall_removes_all() {
    let tenant = Tenant::new();
    tenant.release(&tenant.upgrade_to(json!({"web": group("u1.large")})));

    let (helm, pods) = tenant.try_release(&tenant.upgrade_to(json!({"api": group("u1.none")})));
    helm.exited(1);
    let [workers] = pods.try_into().unwrap();
    workers.exited(1).says("u1.none");
    assert_eq!(tenant.names(DEPLOYMENTS), ["demo-web"]);

    tenant.lab.create_all(&things_to_tear_down());
    let [pre_delete, _remove_workers, _remove_result] =
        tenant.release("uninstall demo").try_into().unwrap();
    pre_delete
        .says("delete KamajiControlPlane")
        .says("delete DataVolume")
        .hides("warning");
    tenant.assert_uninstalled();
}

#[test]
fn the_childs_name_must_fit_a_release() {
    let scratch = Scratch::new();
    let chart = charts::adopting(&scratch, "kubernetes");
    let render = |length| client("helm", format!("template {} {chart}", "a".repeat(length)));
    render(45).exits(0);
    render(46).exits(1).says("53 characters");
}

#[test]
fn a_tenant_cannot_choose_the_image() {
    let scratch = Scratch::new();
    let chart = charts::adopting(&scratch, "kubernetes");
    let render = |key: &str| {
        client(
            "helm",
            format!("template demo {chart} --set {key}=example.org"),
        )
        .exits(0)
    };
    render("_windlass.image.registry").says("example.org");
    render("windlass.image.registry").hides("example.org");
    render("global.imageRegistry").hides("example.org");
}
