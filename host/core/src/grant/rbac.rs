//! What RBAC allows. A ceiling, a rehearsal and the printed roles all match rules through [`Rights`].

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde_json::{Value, json};
use windlass_contract::json::items;
use windlass_contract::names::{in_group, split_group};
use windlass_contract::rule::Rule;
use windlass_contract::scope::Subresource;

pub const GROUP: &str = "rbac.authorization.k8s.io";

/// One verb on one thing. `None` stands for every namespace, and for every name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Right {
    pub namespace: Option<String>,
    pub group: String,
    /// A plural, perhaps with a subresource, as in `deployments/scale`.
    pub resource: String,
    pub name: Option<String>,
    pub verb: String,
}

/// The rights that someone holds, in order.
#[derive(Clone, Debug, Default)]
pub struct Rights(BTreeSet<Right>);

impl Right {
    /// The rights that a rule of a grant spells out.
    pub fn of_rule(rule: &Rule) -> Vec<Self> {
        let (plural, group) = match rule.resource.as_deref() {
            Some("*") => ("*", "*"),
            resource => split_group(resource.unwrap_or_default()),
        };
        let mut rights = Vec::new();
        for namespace in each_or_all(&rule.namespaces) {
            for name in each_or_all(&rule.names) {
                let verbs = rule.verbs.iter().flat_map(|verb| verb.in_rbac());
                rights.extend(verbs.map(|&verb| Self {
                    namespace: namespace.clone(),
                    group: group.to_owned(),
                    resource: Subresource::append_to(rule.subresource, plural),
                    name: name.clone(),
                    verb: verb.to_owned(),
                }));
            }
        }
        rights
    }

    /// The rights that a role's `rules` give in a namespace, or with none, in the whole cluster.
    pub fn of_role(rules: &Value, namespace: Option<&str>) -> Vec<Self> {
        let mut rights = Vec::new();
        for rule in items(rules) {
            let words = |key: &str| items(&rule[key]).iter().filter_map(Value::as_str);
            let names: Vec<String> = words("resourceNames").map(str::to_owned).collect();
            for group in words("apiGroups") {
                for resource in words("resources") {
                    for verb in words("verbs") {
                        rights.extend(each_or_all(&names).into_iter().map(|name| Self {
                            namespace: namespace.map(str::to_owned),
                            group: group.to_owned(),
                            resource: resource.to_owned(),
                            name,
                            verb: verb.to_owned(),
                        }));
                    }
                }
            }
        }
        rights
    }

    /// Every right that allows this one, itself included. These are few, while an account may hold many thousands, so
    /// each is looked up and no list of rules is searched.
    fn covering(&self) -> Vec<Self> {
        let mut resources = vec![self.resource.clone(), "*".to_owned()];
        if let Some((_, subresource)) = self.resource.split_once('/') {
            resources.push(format!("*/{subresource}"));
        }
        let mut rights = Vec::new();
        for namespace in [&self.namespace, &None] {
            for name in [&self.name, &None] {
                for group in [&self.group, "*"] {
                    for verb in [&self.verb, "*"] {
                        rights.extend(resources.iter().map(|resource| Self {
                            namespace: namespace.clone(),
                            group: group.to_owned(),
                            resource: resource.clone(),
                            name: name.clone(),
                            verb: verb.to_owned(),
                        }));
                    }
                }
            }
        }
        rights
    }
}

impl Rights {
    pub fn allows(&self, wanted: &Right) -> bool {
        wanted.covering().iter().any(|right| self.0.contains(right))
    }

    /// These rights, less each that another of them allows already.
    pub fn least(&self) -> Self {
        let is_needed = |right: &&Right| {
            let mut wider = right.covering().into_iter().filter(|other| other != *right);
            !wider.any(|other| self.0.contains(&other))
        };
        self.iter().filter(is_needed).cloned().collect()
    }

    /// Those of these rights that allow nothing of what is wanted.
    pub fn unused_by(&self, wanted: &[Right]) -> Self {
        let mut unused = self.0.clone();
        for used in wanted.iter().flat_map(Right::covering) {
            unused.remove(&used);
        }
        Self(unused)
    }

    /// The `rules` of the Role that gives these rights in each of their namespaces, and under `None`, the ClusterRole's.
    pub fn policy_rules(&self) -> BTreeMap<Option<String>, Vec<Value>> {
        let mut verbs_by_thing: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for right in self.iter() {
            let thing = (&right.namespace, &right.group, &right.resource, &right.name);
            verbs_by_thing.entry(thing).or_default().push(&right.verb);
        }
        // The names that have the same verbs share a rule.
        let mut names_by_rule: BTreeMap<_, Vec<&String>> = BTreeMap::new();
        for ((namespace, group, resource, name), verbs) in verbs_by_thing {
            let rule = (namespace, group, resource, name.is_some(), verbs);
            names_by_rule.entry(rule).or_default().extend(name);
        }
        let mut roles: BTreeMap<_, Vec<Value>> = BTreeMap::new();
        for ((namespace, group, resource, is_named, verbs), names) in names_by_rule {
            let mut rule = json!({"apiGroups": [group], "resources": [resource], "verbs": verbs});
            if is_named {
                rule["resourceNames"] = json!(names);
            }
            roles.entry(namespace.clone()).or_default().push(rule);
        }
        roles
    }

    pub fn iter(&self) -> impl Iterator<Item = &Right> {
        self.0.iter()
    }
}

impl Extend<Right> for Rights {
    fn extend<I: IntoIterator<Item = Right>>(&mut self, rights: I) {
        self.0.extend(rights);
    }
}

impl FromIterator<Right> for Rights {
    fn from_iter<I: IntoIterator<Item = Right>>(rights: I) -> Self {
        Self(rights.into_iter().collect())
    }
}

impl Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, in_group(&self.resource, &self.group))?;
        if let Some(name) = &self.name {
            write!(f, " named {name}")?;
        }
        match &self.namespace {
            Some(namespace) => write!(f, " in {namespace}"),
            None => f.write_str(" in the whole cluster"),
        }
    }
}

fn each_or_all(given: &[String]) -> Vec<Option<String>> {
    if given.is_empty() {
        vec![None]
    } else {
        given.iter().cloned().map(Some).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rights(namespace: Option<&str>, resource: &str, names: &[&str]) -> Vec<Right> {
        let rule = json!({"apiGroups": ["apps"], "resources": [resource], "resourceNames": names, "verbs": ["get"]});
        Right::of_role(&json!([rule]), namespace)
    }

    #[test]
    fn a_right_is_allowed_by_itself_and_by_what_is_wider() {
        let wanted = rights(Some("shop"), "deployments/scale", &["web"]);
        for (held, is_allowed) in [
            (wanted.clone(), true),
            (rights(None, "deployments/scale", &[]), true),
            (rights(Some("shop"), "*/scale", &["web"]), true),
            (rights(Some("shop"), "*", &[]), true),
            (rights(Some("shop"), "deployments", &[]), false),
            (rights(Some("shop"), "*", &["db"]), false),
            (rights(Some("other"), "*", &[]), false),
        ] {
            let both = Rights::from_iter([held.clone(), wanted.clone()].concat());
            assert_eq!(both.least().iter().count() == 1, is_allowed, "{held:?}");

            let held = Rights::from_iter(held);
            assert_eq!(held.allows(&wanted[0]), is_allowed, "{held:?}");
            assert_eq!(held.unused_by(&wanted).iter().count() == 0, is_allowed);
        }
    }
}
