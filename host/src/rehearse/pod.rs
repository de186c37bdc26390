//! What a pod needs in order to start, besides its image.

use std::fmt::{self, Display};

use serde_json::Value;
use windlass_contract::json::items;
use windlass_contract::names::split_api_version;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;

/// Every cluster has these.
const SYSTEM_PRIORITIES: [&str; 2] = ["system-cluster-critical", "system-node-critical"];

/// An object that must stand before a pod can start.
#[derive(Clone, PartialEq)]
pub struct Need {
    pub purpose: Purpose,
    pub kind: &'static str,
    pub scope: Scope,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Account,
    PullSecret,
    Priority,
    Files,
    Claim,
    Variables,
}

/// The spec of a Pod, or of the pods that a Job or a workload starts at once.
pub fn spec_of(object: &Value) -> Option<&Value> {
    match (split_api_version(object.api_version()).0, object.kind()) {
        ("", "Pod") => Some(&object["spec"]),
        ("batch", "Job") | ("apps", "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet") => {
            Some(&object["spec"]["template"]["spec"])
        }
        _ => None,
    }
}

/// Whether it runs to an end, which Helm waits for if it is a hook.
pub fn runs_once(object: &Value) -> bool {
    matches!(object.kind(), "Job" | "Pod") && spec_of(object).is_some()
}

/// What the pods of an object that has its namespace need.
pub fn needs_of(object: &Value) -> Vec<Need> {
    let Some(spec) = spec_of(object).filter(|_| object["spec"]["replicas"] != 0) else {
        return Vec::new();
    };
    let mut named = vec![
        (
            Purpose::Account,
            "ServiceAccount",
            spec,
            "serviceAccountName",
        ),
        (
            Purpose::Priority,
            "PriorityClass",
            spec,
            "priorityClassName",
        ),
    ];
    for secret in items(&spec["imagePullSecrets"]) {
        named.push((Purpose::PullSecret, "Secret", secret, "name"));
    }
    for volume in items(&spec["volumes"]) {
        let claim = &volume["persistentVolumeClaim"];
        named.push((Purpose::Claim, "PersistentVolumeClaim", claim, "claimName"));
        named.push((Purpose::Files, "Secret", &volume["secret"], "secretName"));
        for source in items(&volume["projected"]["sources"])
            .iter()
            .chain([volume])
        {
            named.push((Purpose::Files, "Secret", &source["secret"], "name"));
            named.push((Purpose::Files, "ConfigMap", &source["configMap"], "name"));
        }
    }
    for container in items(&spec["initContainers"])
        .iter()
        .chain(items(&spec["containers"]))
    {
        let single = items(&container["env"]).iter().map(|it| &it["valueFrom"]);
        for source in single.chain(items(&container["envFrom"])) {
            for (kind, field) in [
                ("Secret", "secretRef"),
                ("Secret", "secretKeyRef"),
                ("ConfigMap", "configMapRef"),
                ("ConfigMap", "configMapKeyRef"),
            ] {
                named.push((Purpose::Variables, kind, &source[field], "name"));
            }
        }
    }

    let mut needs: Vec<Need> = Vec::new();
    for (purpose, kind, reference, field) in named {
        let name = reference[field].as_str().unwrap_or_default();
        if name.is_empty() || reference["optional"] == true || is_always_there(kind, name) {
            continue;
        }
        let scope = scope_of(kind, object.namespace(), name);
        if needs.iter().all(|need| need.scope != scope) {
            needs.push(Need {
                purpose,
                kind,
                scope,
            });
        }
    }
    needs
}

fn is_always_there(kind: &str, name: &str) -> bool {
    matches!(
        (kind, name),
        ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt")
    ) || (kind == "PriorityClass" && SYSTEM_PRIORITIES.contains(&name))
}

fn scope_of(kind: &str, namespace: &str, name: &str) -> Scope {
    match kind {
        "PriorityClass" => Scope::object("priorityclasses.scheduling.k8s.io", "", name),
        _ => Scope::object(&format!("{}s", kind.to_lowercase()), namespace, name),
    }
}

impl Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.scope.name.as_deref().unwrap_or_default();
        match self.purpose {
            Purpose::Account => write!(f, "its service account {name}"),
            Purpose::PullSecret => write!(f, "its pull secret {name}"),
            Purpose::Priority => write!(f, "its priority class {name}"),
            Purpose::Claim => write!(f, "its claim {name}"),
            Purpose::Files => write!(f, "the {} {name} of its volumes", self.kind),
            Purpose::Variables => write!(f, "the {} {name} of its variables", self.kind),
        }
    }
}
