//! What a server gives every object of a kind, before any controller has seen it.

use serde_json::{Value, json};
use windlass_contract::json::items;
use windlass_contract::object::ObjectExt;

use crate::object::CRDS;

/// When the clock in memory starts.
pub const START: &str = "2030-01-01T00:00:00Z";

/// Gives an object its time of creation and its first status, unless it has them.
pub fn complete(resource: &str, object: &mut Value, now: &str) {
    if object.meta("creationTimestamp").is_empty() {
        json_patch::merge(object, &json!({"metadata": {"creationTimestamp": now}}));
    }
    if object["status"].is_null()
        && let Some(status) = first_status(resource, object)
    {
        json_patch::merge(object, &json!({"status": status}));
    }
}

pub fn first_status(resource: &str, object: &Value) -> Option<Value> {
    Some(match resource {
        CRDS => definition_status(object),
        "cronjobs.batch" | "deployments.apps" | "jobs.batch" | "resourcequotas" => json!({}),
        "daemonsets.apps" => json!({
            "currentNumberScheduled": 0,
            "desiredNumberScheduled": 0,
            "numberMisscheduled": 0,
            "numberReady": 0,
        }),
        "horizontalpodautoscalers.autoscaling" => json!({"desiredReplicas": 0}),
        "ingresses.networking.k8s.io" | "services" => json!({"loadBalancer": {}}),
        "namespaces" => json!({"phase": "Active"}),
        "persistentvolumeclaims" | "persistentvolumes" | "pods" => json!({"phase": "Pending"}),
        "poddisruptionbudgets.policy" => json!({
            "currentHealthy": 0,
            "desiredHealthy": 0,
            "disruptionsAllowed": 0,
            "expectedPods": 0,
        }),
        "replicasets.apps" | "replicationcontrollers" => json!({"replicas": 0}),
        "statefulsets.apps" => json!({"availableReplicas": 0, "replicas": 0}),
        _ => return None,
    })
}

/// A CRD remembers each version that has been its storage version.
pub fn note_storage_version(crd: &mut Value) {
    if let Some(version) = storage_version(crd).cloned()
        && let Some(Value::Array(stored)) = crd.pointer_mut("/status/storedVersions")
        && !stored.contains(&version)
    {
        stored.push(version);
    }
}

/// The apiserver itself establishes a CRD, within moments.
fn definition_status(crd: &Value) -> Value {
    let condition = |kind: &str, reason: &str, message: &str| {
        json!({
            "type": kind,
            "status": "True",
            "reason": reason,
            "message": message,
            "lastTransitionTime": crd.meta("creationTimestamp"),
        })
    };
    json!({
        "acceptedNames": crd["spec"]["names"].as_object().cloned().unwrap_or_default(),
        "conditions": [
            condition("NamesAccepted", "NoConflicts", "no conflicts found"),
            condition("Established", "InitialNamesAccepted", "the initial names have been accepted"),
        ],
        "storedVersions": Vec::from_iter(storage_version(crd)),
    })
}

fn storage_version(crd: &Value) -> Option<&Value> {
    let mut versions = items(&crd["spec"]["versions"]).iter();
    Some(&versions.find(|version| version["storage"] == true)?["name"])
}
