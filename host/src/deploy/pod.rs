//! The spec of a Job, which passes the `restricted` Pod Security Standard.

use serde_json::{Value, json};

use super::input::{Invocation, MOUNT};
use crate::guest::JobNeeds;
use crate::object;

const IMAGE: &str = concat!("windlass:", env!("CARGO_PKG_VERSION"));
const USER: u32 = 65532;

/// `secret` names the Secret that holds the invocation's files.
pub fn job_spec(needs: &JobNeeds, account: &str, image: Option<&str>, invocation: &Invocation, secret: &str) -> Value {
    let user = needs.user.unwrap_or(USER);
    let identity = json!({"runAsNonRoot": true, "runAsUser": user, "runAsGroup": user, "seccompProfile": {"type": "RuntimeDefault"}});
    let confinement =
        json!({"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}});
    let resources = json!({"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"cpu": "200m", "memory": "128Mi"}});

    let (mut volumes, mut mounts) = (Vec::new(), Vec::new());
    if !invocation.items.is_empty() {
        volumes.push(json!({"name": "input", "secret": {"secretName": secret, "items": invocation.items}}));
        mounts.push(json!({"name": "input", "mountPath": MOUNT, "readOnly": true}));
    }
    if needs.scratch {
        volumes.push(json!({"name": "tmp", "emptyDir": {}}));
        mounts.push(json!({"name": "tmp", "mountPath": "/tmp"}));
    }

    let container = present(json!({
        "name": "windlass",
        "image": image.unwrap_or(IMAGE),
        "command": ["windlass"],
        "args": invocation.arguments,
        "env": needs.scratch.then(|| json!([{"name": "HOME", "value": "/tmp"}])),
        "resources": needs.resources.as_ref().unwrap_or(&resources),
        "securityContext": object::merged(confinement, &identity),
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": mounts,
    }));
    let pod = present(json!({
        "serviceAccountName": account,
        "restartPolicy": if needs.retries > 0 { "OnFailure" } else { "Never" },
        "securityContext": identity,
        "tolerations": needs.tolerations,
        "containers": [container],
        "volumes": volumes,
    }));
    present(json!({
        "backoffLimit": needs.retries,
        "ttlSecondsAfterFinished": needs.ttl_seconds,
        "template": present(json!({"metadata": present(json!({"labels": needs.pod_labels})), "spec": pod})),
    }))
}

/// A map without its null and empty fields.
pub fn present(mut map: Value) -> Value {
    if let Value::Object(fields) = &mut map {
        fields.retain(|_, value| !object::is_blank(value));
    }
    map
}
