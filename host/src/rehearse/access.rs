//! What RBAC lets a service account do, by the Roles and bindings that stand in the cluster.

use serde_json::{Value, json};
use windlass_contract::error::EffectResult;
use windlass_contract::json::items;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_core::grant::rbac::{GROUP, Right, Rights};

use crate::rehearse::stand_in::StandIn;

#[derive(Clone, Default)]
pub struct Access {
    /// The rights from the bindings that name the account.
    pub own: Rights,
    /// The rights from the bindings that name one of the account's groups.
    common: Rights,
    /// The roles that it is bound to, and that are not in the cluster.
    pub missing_roles: Vec<String>,
}

impl Access {
    pub async fn of(namespace: &str, account: &str, cluster: &StandIn) -> EffectResult<Self> {
        let user = format!("system:serviceaccount:{namespace}:{account}");
        let groups = [
            "system:authenticated".to_owned(),
            "system:serviceaccounts".to_owned(),
            format!("system:serviceaccounts:{namespace}"),
        ];
        let mut access = Self::default();
        for plural in ["rolebindings", "clusterrolebindings"] {
            let all = Scope {
                resource: format!("{plural}.{GROUP}").into(),
                ..Scope::default()
            };
            for binding in cluster.list(all).await? {
                let subjects = items(&binding["subjects"]);
                let is_own = subjects
                    .iter()
                    .any(|subject| user_of(subject, &binding).as_ref() == Some(&user));
                let is_common = subjects.iter().any(|subject| {
                    subject.kind() == "Group" && groups.iter().any(|own| subject["name"] == *own)
                });
                if !is_own && !is_common {
                    continue;
                }
                let role = &binding["roleRef"];
                match rights_bound(role, binding.namespace(), cluster).await? {
                    Some(rights) if is_own => access.own.extend(rights),
                    Some(rights) => access.common.extend(rights),
                    None => access
                        .missing_roles
                        .push(role_of(role, binding.namespace()).to_string()),
                }
            }
        }
        Ok(access)
    }

    pub fn allows(&self, wanted: &Right) -> bool {
        self.own.allows(wanted) || self.common.allows(wanted)
    }
}

/// What a binding in this namespace hands out, or `None` if the role of its `roleRef` is not in the cluster.
pub async fn rights_bound(
    reference: &Value,
    namespace: &str,
    cluster: &StandIn,
) -> EffectResult<Option<Vec<Right>>> {
    let rules = match cluster.get(role_of(reference, namespace)).await? {
        Some(role) => role["rules"].clone(),
        // Every cluster has this one, whether or not a dump does.
        None if reference.kind() == "ClusterRole" && reference["name"] == "cluster-admin" => {
            json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}])
        }
        None => return Ok(None),
    };
    let namespace = Some(namespace).filter(|namespace| !namespace.is_empty());
    Ok(Some(Right::of_role(&rules, namespace)))
}

/// The role that a `roleRef` names, for a binding in this namespace.
pub fn role_of(reference: &Value, namespace: &str) -> Scope {
    let name = reference["name"].as_str().unwrap_or_default();
    match reference.kind() {
        "Role" => Scope::object(&format!("roles.{GROUP}"), namespace, name),
        _ => Scope::object(&format!("clusterroles.{GROUP}"), "", name),
    }
}

fn user_of(subject: &Value, binding: &Value) -> Option<String> {
    let name = subject["name"].as_str()?;
    match subject.kind() {
        "User" => Some(name.to_owned()),
        "ServiceAccount" => {
            let namespace = subject["namespace"].as_str().unwrap_or(binding.namespace());
            Some(format!("system:serviceaccount:{namespace}:{name}"))
        }
        _ => None,
    }
}
