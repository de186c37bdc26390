//! The three tasks of the guest `kubernetes` agree on which node groups there are.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use serde_json::{Value, json};
use windlass::{Call, Cluster, Event, Guest, Output, Snapshot, Values};

use crate::harness::*;

fn any_values() -> impl Strategy<Value = Value> {
    let size = prop::sample::select(vec![
        json!({"instanceType": "u1.medium"}),
        json!({"instanceType": "", "resources": {"cpu": 2, "memory": "4Gi"}}),
        json!({"instanceType": "u1.medium", "gpus": [{"name": "example.org/gpu"}], "roles": ["ingress-nginx"]}),
    ]);
    let group = size.prop_map(|mut group| {
        json_patch::merge(
            &mut group,
            &json!({"minReplicas": 0, "maxReplicas": 3, "diskSize": "20Gi"}),
        );
        group
    });
    // Some names are no strings to YAML.
    let name = prop_oneof!["md0|true|null|0|12|1e3", "[a-z]([a-z0-9-]{0,48}[a-z0-9])?"];
    let groups = prop::option::of(prop::collection::btree_map(name, group, 0..4));
    groups.prop_map(|groups| json!({"nodeGroups": groups, "_namespace": {"etcd": "tenant-root"}}))
}

/// Runs `talos-reconcile` for one group, and returns the objects that it writes.
fn written_for(group: &str, values: &Values, guest: &Guest, cluster: &Snapshot) -> Vec<String> {
    let values = values.clone().merge(json!({"group": group})).unwrap();
    let written = Arc::new(Mutex::new(Vec::new()));
    let seen = written.clone();
    let call = Call::hook(guest, "talos-reconcile")
        .release("demo")
        .namespace("tenant-a")
        .values(values)
        .on_event(move |event| {
            if let Event::Wrote { object, .. } = event {
                seen.lock().unwrap().push(object.clone());
            }
        });
    let outcome = lab::RUNTIME
        .block_on(call.run(Cluster::in_memory(cluster.clone())))
        .unwrap();
    assert!(outcome.is_clean(), "{outcome}");
    written.lock().unwrap().clone()
}

#[test]
fn every_deployments_bootstrap_reference_is_made_by_talos_reconcile() {
    let guest = loader().bundled("kubernetes").unwrap();
    let cluster = Snapshot::read([root().join("tests/clusters/talos-reconcile.yaml")]).unwrap();
    for_any(any_values(), |values| {
        let values = Values::new().merge(values)?;
        let render = |task: &str| {
            let call = Call::render(&guest, task)
                .release("demo")
                .namespace("tenant-a")
                .values(values.clone());
            let outcome = lab::RUNTIME.block_on(call.run(Cluster::in_memory(cluster.clone())));
            outcome.unwrap().output
        };
        let (Some(Output::Value(Value::Object(groups))), Some(Output::Objects(objects))) =
            (render("node-groups"), render("workers"))
        else {
            panic!("a helper has failed")
        };

        let made: BTreeSet<String> = groups
            .keys()
            .flat_map(|group| written_for(group, &values, &guest, &cluster))
            .collect();
        let deployments = || {
            objects
                .iter()
                .filter(|it| it["kind"] == "MachineDeployment")
        };
        prop_assert_eq!(deployments().count(), groups.len());
        for deployment in deployments() {
            let reference = &deployment["spec"]["template"]["spec"]["bootstrap"]["configRef"];
            let title = lab::title(
                &json!({"kind": reference["kind"], "metadata": {"namespace": "tenant-a", "name": reference["name"]}}),
            );
            prop_assert!(made.contains(&title), "no run makes {title}");
        }
        Ok(())
    });
}
