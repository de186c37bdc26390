//! A namespace in which runs are kept, as a chart's Job would keep them.

use lab::Lab;
use serde_json::{Value, json};

use crate::harness::*;

pub const RECORD: &str = "/api/v1/namespaces/shop/secrets/record";
pub const FLAGS: &str = "--release demo --hook hooks/tidy --keep-in record --anchor anchor";

/// A lab with the ConfigMap `a`, which is someone else's.
pub fn without_anchor() -> lab::Borrowed {
    shop_with(json!({"data": {"k": "1"}}))
}

pub fn with_anchor() -> lab::Borrowed {
    let lab = without_anchor();
    lab.create_all(&[anchor()]);
    lab
}

pub fn anchor() -> Value {
    let labels = json!({"windlass.dev/anchor": "true"});
    config_map("anchor", json!({"metadata": {"labels": labels}}))
}

/// A kept run of these steps.
pub fn kept(list: Value) -> Program {
    steps(list).words(FLAGS)
}

/// The step that sets the key `k` of a ConfigMap. It fails if there is none.
pub fn set(name: &str, value: &str) -> Value {
    json!({"patch": {"resource": "configmaps", "name": name, "merge": {"data": {"k": value}}}})
}

/// A step that only reads.
pub fn look() -> Value {
    json!({"wait": {"resource": "configmaps", "name": "lock", "until": "absent"}})
}

pub fn history(lab: &Lab, arguments: &str) -> Program {
    windlass(format!("history {arguments}")).on(lab.kubeconfig())
}

pub fn of_kind(ended: &Ended, event: &str) -> Vec<Value> {
    let mut events = ended.events();
    events.retain(|it| it["event"] == event);
    events
}

/// The `run` events of the namespace.
pub fn runs(lab: &Lab) -> Vec<Value> {
    of_kind(&history(lab, "-n shop -o json").exits(0), "run")
}

pub fn statuses(lab: &Lab) -> Vec<Value> {
    let runs = runs(lab);
    runs.iter().map(|run| run["status"].clone()).collect()
}

/// The Kubernetes Events about the runs that are on record. A lab keeps those of earlier tests.
pub fn notices(lab: &Lab) -> Vec<Value> {
    let path = |run: &Value| {
        let id = run["id"].as_str().unwrap();
        format!("/api/v1/namespaces/shop/events/windlass.{id}")
    };
    let paths = Vec::from_iter(runs(lab).iter().map(path));
    let found = paths.iter().filter(|path| lab.is_there(path));
    found.map(|path| lab.get(path)).collect()
}
