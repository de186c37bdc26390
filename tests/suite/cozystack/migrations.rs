//! The platform chart's migrations.

use lab::Lab;
use serde_json::{Value, json};

use super::charts;
use crate::harness::*;
use crate::kubelet::alongside;

fn helm_upgrade(lab: &Lab, chart: &str) -> (Ended, Vec<Ended>) {
    let command = format!("upgrade --install platform {chart} -n cozy-system --create-namespace");
    alongside(lab, client("helm", command).on(lab.kubeconfig()))
}

pub fn set_ledger(lab: &Lab, version: &str) {
    lab.patch(LEDGER, &json!({"data": {"version": version}}));
}

fn ledger(lab: &Lab) -> Value {
    lab.get(LEDGER)["data"]["version"].take()
}

/// Something for every migration to do, but for the ledger.
pub fn unmigrated_objects() -> Vec<Value> {
    let mut objects = yaml_file("tests/clusters/migrations-42-50.yaml");
    for object in yaml_file("tests/clusters/migrations-51-56.yaml") {
        if !objects
            .iter()
            .any(|known| lab::title(known) == lab::title(&object))
        {
            objects.push(object);
        }
    }
    objects.retain(|object| object["metadata"]["name"] != "cozystack-version");
    objects
}

#[test]
fn a_fresh_install_runs_nothing_and_an_upgrade_runs_42_to_56_in_order() {
    let (lab, scratch) = (lab::borrow(), Scratch::new());
    let chart = charts::adopting(&scratch, "platform");
    let (installed, pods) = helm_upgrade(&lab, &chart);
    installed.exited(0);
    assert!(pods.is_empty());
    assert_eq!(ledger(&lab), "56");

    // These lie in `cozy-fluxcd` and `cozy-linstor`, which not every cluster has.
    let (deployments, others): (Vec<_>, Vec<_>) = unmigrated_objects()
        .into_iter()
        .partition(|object| object["kind"] == "Deployment");
    lab.create_all(&others);
    for namespace in ["cozy-fluxcd", "cozy-linstor"] {
        assert!(!lab.is_there(&format!("/api/v1/namespaces/{namespace}")));
    }
    set_ledger(&lab, "42");
    let (upgraded, pods) = helm_upgrade(&lab, &chart);
    assert_eq!(upgraded.status, Some(0), "{upgraded:?} {pods:?}");
    let [to_50, shell_runner, from_51] = pods.try_into().unwrap();
    to_50.says("tenant-a").hides("warning");
    shell_runner.says("cozystack-version");
    from_51.says("RedisFailover").hides("warning");
    assert_eq!(ledger(&lab), "56");

    lab.create_all(&deployments);
    set_ledger(&lab, "42");
    helm_upgrade(&lab, &chart).0.exited(0);
    for deployment in &deployments {
        assert!(!lab.is_there(&lab.path(deployment)));
    }
    assert!(helm_upgrade(&lab, &chart).1.is_empty());
}

#[test]
fn a_ledger_below_42_is_refused_and_one_past_50_skips_the_shell_runner() {
    let (lab, scratch) = (lab::borrow(), Scratch::new());
    let chart = charts::adopting(&scratch, "platform");
    helm_upgrade(&lab, &chart).0.exited(0);

    set_ledger(&lab, "41");
    let (refused, pods) = helm_upgrade(&lab, &chart);
    refused.exited(1);
    let [to_50] = pods.try_into().unwrap();
    to_50.says("41");
    assert_eq!(ledger(&lab), "41");

    set_ledger(&lab, "53");
    let (upgraded, pods) = helm_upgrade(&lab, &chart);
    upgraded.exited(0);
    assert_eq!(pods.len(), 1);
    assert_eq!(ledger(&lab), "56");
}

#[test]
fn a_failed_upgrade_leaves_a_record_that_replays_with_no_cluster() {
    let (lab, scratch) = (lab::borrow(), Scratch::new());
    let chart = charts::adopting(&scratch, "platform");
    helm_upgrade(&lab, &chart).0.exited(0);
    set_ledger(&lab, "41");
    helm_upgrade(&lab, &chart).0.exited(1);

    let history = |flags| windlass(format!("history -n cozy-system {flags}")).on(lab.kubeconfig());
    let listed = history(String::new()).exits(0);
    listed
        .says("migrate-to-50")
        .says("the ledger is at 41")
        .says("cozy-system/cozystack-version");
    let file = scratch.path("customer.jsonl");
    history(format!("last --save {file}")).exits(0);
    windlass(format!("test {file}")).exits(0).says("1 passed");
}
