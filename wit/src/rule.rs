//! The rules of a grant: what a task says that it may ask for.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::json::is_false;
use crate::names::split_group;
use crate::scope::{Scope, Subresource};

/// What a rule allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Verb {
    /// Reading one object by name. A label selector does not limit it.
    Get,
    /// Listing.
    List,
    /// Waiting. In RBAC, that is `list` and `watch`.
    Watch,
    /// Creating.
    Create,
    /// Merge patches and JSON patches; with `Create`, also server-side apply.
    Patch,
    /// Deleting.
    Delete,
    /// No effect takes it. A server may ask for it on an owner's `finalizers`.
    Update,
}

/// An RBAC rule, and what RBAC cannot say. A host refuses a key that it does not know, since that might narrow the rule.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Rule {
    /// What it allows.
    pub verbs: Vec<Verb>,
    /// The resource, as `plural.group`; `*.group` for any of a group, or `*` for any at all.
    pub resource: Option<String>,
    /// `Kind.group`, in place of the resource. The namespaces then count only if the kind is namespaced.
    pub kind: Option<String>,
    /// The part of the objects that it is for.
    pub subresource: Option<Subresource>,
    /// The objects' namespaces. An empty list means all, and the cluster's scope.
    pub namespaces: Vec<String>,
    /// The objects' names. An empty list means all.
    pub names: Vec<String>,
    /// The label selector that every listed, changed or deleted object must match.
    pub labels: Option<String>,
    /// The only JSON pointers that a write may change. One that ends in `*` ends in a key prefix.
    pub fields: Option<Vec<String>>,
    /// Whether it allows reading and writing only the objects' metadata.
    pub metadata_only: bool,
    /// Whether its namespace may be missing. No Role can be made there, so if the rule names its objects, its rights
    /// go into the ClusterRole. The grant still holds the task to the namespace.
    #[serde(skip_serializing_if = "is_false")]
    pub optional: bool,
}

impl Rule {
    /// The rule that allows these verbs on a scope. Its version and its field selector do not narrow the rule.
    pub fn over(verbs: &[Verb], scope: &Scope) -> Self {
        Self {
            verbs: verbs.to_vec(),
            resource: Some(scope.resource.to_string()),
            kind: None,
            subresource: scope.subresource,
            namespaces: scope.namespace.as_slice().to_vec(),
            names: scope.name.as_slice().to_vec(),
            labels: scope.labels.clone(),
            fields: None,
            metadata_only: scope.metadata_only,
            optional: false,
        }
    }

    /// Whether its `resource` is this one, or stands for it.
    pub fn is_for(&self, resource: &str) -> bool {
        self.resource.as_deref().is_some_and(|own| {
            own == "*" || own == resource || own.strip_prefix("*.") == Some(split_group(resource).1)
        })
    }
}

impl Verb {
    /// Whether it changes objects.
    pub fn writes(self) -> bool {
        match self {
            Self::Get | Self::List | Self::Watch => false,
            Self::Create | Self::Patch | Self::Delete | Self::Update => true,
        }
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
            Self::Update => &["update"],
        }
    }
}

impl Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Get => "get",
            Self::List => "list",
            Self::Watch => "watch",
            Self::Create => "create",
            Self::Patch => "patch",
            Self::Delete => "delete",
            Self::Update => "update",
        })
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verbs: Vec<String> = self.verbs.iter().map(Verb::to_string).collect();
        let subject = self
            .resource
            .as_deref()
            .or(self.kind.as_deref())
            .unwrap_or_default();
        write!(
            f,
            "{} {}",
            verbs.join(", "),
            Subresource::append_to(self.subresource, subject)
        )?;
        let limits = [
            (" named ", self.names.as_slice()),
            (" in ", &self.namespaces),
            (" with ", self.labels.as_slice()),
            (", only ", self.fields.as_deref().unwrap_or_default()),
        ];
        for (lead, values) in limits {
            if !values.is_empty() {
                write!(f, "{lead}{}", values.join(" and "))?;
            }
        }
        if self.metadata_only {
            f.write_str(" (metadata only)")?;
        }
        Ok(())
    }
}
