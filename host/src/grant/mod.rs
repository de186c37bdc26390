//! What a task may ask for. Nothing here does I/O.

mod ceiling;
mod fields;
mod guard;

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub use self::ceiling::Ceiling;
pub(crate) use self::guard::Guard;
use crate::effect::{Action, Effect, Scope, Subresource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verb {
    Get,
    List,
    /// A wait, which lists and then watches.
    Watch,
    Create,
    Patch,
    Delete,
}

/// An RBAC rule, and what RBAC cannot say. An unknown key is refused, since it might narrow the rule.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Rule {
    pub verbs: Vec<Verb>,
    /// `plural.group`, or `*` for any.
    pub resource: Option<String>,
    /// `Kind.group`, in place of the resource. The namespaces then count only if the kind is namespaced.
    pub kind: Option<String>,
    pub subresource: Option<Subresource>,
    /// None means all, and the cluster's scope.
    pub namespaces: Vec<String>,
    /// None means all.
    pub names: Vec<String>,
    /// The label selector that every listed, changed or deleted object must match.
    pub labels: Option<String>,
    /// The only JSON pointers that a write may change. One that ends in `*` ends in a key prefix.
    pub fields: Option<Vec<String>>,
    pub metadata_only: bool,
}

impl Rule {
    /// The rule for exactly the resource, namespace and name in a scope.
    pub fn over(verbs: &[Verb], scope: &Scope) -> Self {
        Self {
            verbs: verbs.to_vec(),
            resource: Some(scope.resource.clone()),
            namespaces: scope.namespace.iter().cloned().collect(),
            names: scope.name.iter().cloned().collect(),
            ..Self::default()
        }
    }
}

impl Verb {
    pub fn writes(self) -> bool {
        self >= Self::Create
    }

    /// The RBAC verbs that it takes.
    pub fn in_rbac(self) -> &'static [&'static str] {
        match self {
            Self::Get => &["get"],
            Self::List => &["list"],
            Self::Watch => &["list", "watch"],
            Self::Create => &["create"],
            Self::Patch => &["patch"],
            Self::Delete => &["delete"],
        }
    }

    /// The verbs that an effect needs on each of its scopes.
    fn needed_by(effect: &Effect) -> &'static [Self] {
        match effect {
            Effect::Discover(_) | Effect::DiscoverKind { .. } => &[],
            Effect::Get(_) => &[Self::Get],
            Effect::List { .. } => &[Self::List],
            Effect::Wait(_) => &[Self::Watch],
            Effect::Write(write) => match write.action {
                Action::Create(_) => &[Self::Create],
                Action::Merge(_) | Action::JsonPatch(_) => &[Self::Patch],
                // A subresource, or an object that must have a certain uid, cannot come into being.
                Action::Apply(_) if write.uid.is_some() || write.to.subresource.is_some() => &[Self::Patch],
                Action::Apply(_) => &[Self::Patch, Self::Create],
                Action::Delete(_) => &[Self::Delete],
            },
        }
    }
}

impl Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.in_rbac().last().copied().unwrap_or_default())
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verbs: Vec<String> = self.verbs.iter().map(Verb::to_string).collect();
        write!(f, "{} {}", verbs.join(", "), self.resource.as_ref().or(self.kind.as_ref()).map_or("", String::as_str))?;
        self.subresource.iter().try_for_each(|subresource| write!(f, "/{}", subresource.name()))?;
        let parts = [
            (" named ", self.names.as_slice()),
            (" in ", &self.namespaces),
            (" with ", self.labels.as_slice()),
            (", only ", self.fields.as_deref().unwrap_or_default()),
        ];
        for (lead, values) in parts.into_iter().filter(|(_, values)| !values.is_empty()) {
            write!(f, "{lead}{}", values.join(" and "))?;
        }
        f.write_str(if self.metadata_only { " (metadata only)" } else { "" })
    }
}

#[cfg(test)]
mod tests;
