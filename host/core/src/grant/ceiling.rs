//! The most that a guest from elsewhere may do, whatever it grants itself.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use windlass_contract::allow;
use windlass_contract::effect::{Effect, Permit};
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::limits;
use windlass_contract::object::ObjectExt;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;

use crate::error::Error;
use crate::grant::rbac::{Right, Rights};
use crate::yaml;

/// Stands for the release's namespace in a rule that names none, until that is known. No namespace is empty.
const RELEASE_NAMESPACE: &str = "";

/// The rules of some Roles and ClusterRoles, or of a hook file, as a limit on a guest.
///
/// ```
/// # use windlass_core::{error::Error, grant::ceiling::Ceiling};
/// let ceiling = Ceiling::from_roles(vec![serde_json::json!({
///     "apiVersion": "rbac.authorization.k8s.io/v1",
///     "kind": "Role",
///     "metadata": {"name": "reader", "namespace": "shop"},
///     "rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}],
/// })])?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Ceiling {
    rights: Rights,
    /// The rules of a hook file's `allow`, if the ceiling is made of those. They can also limit selectors and fields,
    /// which takes a guard.
    hook_rules: Option<Vec<Rule>>,
}

/// A rule of a role. It is read strictly, since a misspelt `resourceNames` would allow every name.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct PolicyRule {
    api_groups: Vec<String>,
    resources: Vec<String>,
    resource_names: Vec<String>,
    verbs: Vec<String>,
    #[serde(rename = "nonResourceURLs")]
    non_resource_urls: Vec<String>,
}

impl Ceiling {
    /// Reads a YAML file such as `windlass rbac` prints. Objects other than Roles and ClusterRoles are ignored.
    /// The file may instead be one document with an `allow` list, as a hook file has.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let documents = yaml::objects_at(path.as_ref(), limits::TEXT)?;
        if let [(place, only)] = documents.as_slice()
            && let Some(allow) = only.get("allow")
        {
            let rules = allow::parse(allow, RELEASE_NAMESPACE)
                .map_err(|cause| Error::input(place, cause))?;
            return Ok(Self::from_hook_rules(rules));
        }
        Self::from_placed(documents)
    }

    /// From Roles and ClusterRoles, such as `Call::rbac` returns.
    pub fn from_roles(roles: Vec<Value>) -> Result<Self, Error> {
        Self::from_placed(roles.into_iter().map(|role| (role.title(), role)).collect())
    }

    /// ConfigMaps in the release's namespace.
    #[doc(hidden)]
    pub fn by_default() -> Self {
        let rules = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]);
        Self {
            rights: Rights::from_iter(Right::of_role(&rules, Some(RELEASE_NAMESPACE))),
            hook_rules: None,
        }
    }

    /// Says which namespace is the release's. It must be the caller's word, never the guest's.
    #[doc(hidden)]
    pub fn for_release_in(mut self, namespace: Option<&str>) -> Self {
        let Some(namespace) = namespace else {
            return self;
        };
        let placed = |mut right: Right| {
            if right.namespace.as_deref() == Some(RELEASE_NAMESPACE) {
                right.namespace = Some(namespace.to_owned());
            }
            right
        };
        self.rights = self.rights.iter().cloned().map(placed).collect();
        for rule in self.hook_rules.iter_mut().flatten() {
            if rule.namespaces == [RELEASE_NAMESPACE] {
                rule.namespaces = vec![namespace.to_owned()];
            }
        }
        self
    }

    /// The rules that a task's guard must hold it to, beside its own.
    #[doc(hidden)]
    pub fn hook_rules(&self) -> Option<&[Rule]> {
        self.hook_rules.as_deref()
    }

    /// A dry run only reads what it would write, so the right to read is enough for it.
    #[doc(hidden)]
    pub fn admit(&self, effect: &Effect, dry_run: bool) -> EffectResult<()> {
        let (verbs, scopes) = match effect.profile().permit {
            Permit::Anyone => return Ok(()),
            Permit::Rules { verbs, scopes } => (verbs, scopes),
        };
        // Unlike RBAC, a hook file's rule may name a Service and no port.
        if let (Effect::Probe(probe), Some(_)) = (effect, &self.hook_rules) {
            let all_ports = Scope {
                subresource: probe.of.subresource,
                ..probe.service()
            };
            if self.permits(Verb::Get, &all_ports) {
                return Ok(());
            }
        }
        for scope in scopes {
            for verb in verbs {
                let is_permitted = self.permits(*verb, scope);
                let may_pretend =
                    dry_run && verb.writes() && self.permits(Verb::Get, &scope.whole());
                if !is_permitted && !may_pretend {
                    return Err(Reason::Denied.because(format!(
                        "the ceiling does not let this guest {verb} {scope}; review what `windlass rbac` prints, and pass it with --allow"
                    )));
                }
            }
        }
        Ok(())
    }

    fn permits(&self, verb: Verb, scope: &Scope) -> bool {
        let wanted = Right::of_rule(&Rule::over(&[verb], scope));
        wanted.iter().all(|right| self.rights.allows(right))
    }

    fn from_hook_rules(hook_rules: Vec<Rule>) -> Self {
        Self {
            rights: hook_rules.iter().flat_map(Right::of_rule).collect(),
            hook_rules: Some(hook_rules),
        }
    }

    fn from_placed(objects: Vec<(String, Value)>) -> Result<Self, Error> {
        let mut ceiling = Self::default();
        for (place, object) in objects {
            let namespace = match (object.kind(), object.namespace()) {
                ("", _) => {
                    return Err(Error::input(
                        place,
                        "this is no Kubernetes object; expected Roles and ClusterRoles",
                    ));
                }
                ("ClusterRole", _) => None,
                ("Role", "") => Some(RELEASE_NAMESPACE),
                ("Role", namespace) => Some(namespace),
                _ => continue,
            };
            let rules = Option::<Vec<PolicyRule>>::deserialize(&object["rules"])
                .map_err(|error| Error::input(place, error))?;
            ceiling
                .rights
                .extend(Right::of_role(&json!(rules), namespace));
        }
        Ok(ceiling)
    }
}
