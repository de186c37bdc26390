//! The node group that Cozystack's `kubernetes` chart has built in.
//!
//! The `kubernetes` guest falls back on it and the `platform` guest writes it down, so both take it from here.

use serde_json::{Value, json};

/// The group's name.
pub const NAME: &str = "md0";

/// The group, as it stands under `nodeGroups`.
pub fn built_in() -> Value {
    json!({
        "minReplicas": 0,
        "maxReplicas": 10,
        "instanceType": "u1.medium",
        "diskSize": "20Gi",
        "storageClass": "",
        "roles": ["ingress-nginx"],
        "resources": {},
        "gpus": [],
        "kubelet": {},
    })
}
