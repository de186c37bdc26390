//! Which objects an effect is about.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::{Path, is_false};
use crate::object::ObjectExt;
use crate::selector::{FieldSelector, LabelSelector};

/// Some objects of one resource: all of them, less what each further field rules out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Scope {
    /// The resource, as `plural.group`, or `plural` in the core group.
    pub resource: Cow<'static, str>,
    /// Its version. By default, the first that serves it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Cow<'static, str>>,
    /// The objects' namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The objects' name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A label selector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<String>,
    /// A field selector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<String>,
    /// The part of one object to read or write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subresource: Option<Subresource>,
    /// Whether to read only each object's type and metadata.
    #[serde(skip_serializing_if = "is_false")]
    pub metadata_only: bool,
    /// The fields to read besides each object's type and metadata, each as the map keys that lead to it. By default,
    /// all. It counts for `get` and `list`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep: Option<Vec<Path>>,
}

/// A part of an object that has a URL and RBAC rules of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Subresource {
    /// The object's `status`.
    Status,
    /// Its number of replicas.
    Scale,
    /// The right to make an object that blocks this one's deletion. Only a rule can name it, since it has no URL.
    Finalizers,
    /// What a Service serves. Only a rule and a probe can name it.
    Proxy,
}

impl Scope {
    /// One object, at the first version that serves it. An empty namespace is none.
    pub fn object(resource: &str, namespace: &str, name: &str) -> Self {
        Self {
            resource: resource.to_owned().into(),
            namespace: (!namespace.is_empty()).then(|| namespace.to_owned()),
            name: Some(name.to_owned()),
            ..Self::default()
        }
    }

    /// The whole of the same object, whatever part of it this scope asks for.
    pub fn whole(&self) -> Self {
        Self {
            subresource: None,
            metadata_only: false,
            keep: None,
            labels: None,
            fields: None,
            ..self.clone()
        }
    }

    /// Whether `keep` names `managedFields`, which an answer leaves out otherwise.
    pub fn keeps_managed_fields(&self) -> bool {
        let mut kept = self.keep.iter().flatten();
        kept.any(|path| *path == ["metadata", "managedFields"])
    }

    /// The label selector, parsed. Validate the scope first: a malformed selector matches everything.
    pub fn label_selector(&self) -> LabelSelector {
        self.labels
            .as_deref()
            .and_then(|selector| selector.parse().ok())
            .unwrap_or_default()
    }

    /// The field selector of a list or a watch, in which the name is one more term.
    pub fn field_selector(&self) -> Option<String> {
        let by_name = self.name.as_deref().map(FieldSelector::term_for_name);
        match (by_name, &self.fields) {
            (Some(by_name), Some(fields)) => Some(format!("{by_name},{fields}")),
            (by_name, fields) => by_name.or_else(|| fields.clone()),
        }
    }

    /// A test of whether an object of the resource lies in this scope. Validate the scope first.
    pub fn selects(&self) -> impl Fn(&Value) -> bool {
        let fields: FieldSelector = self
            .field_selector()
            .and_then(|text| text.parse().ok())
            .unwrap_or_default();
        let labels = self.label_selector();
        move |object| {
            self.namespace
                .as_ref()
                .is_none_or(|namespace| namespace == object.namespace())
                && labels.matches(&object["metadata"]["labels"])
                && fields.matches(object)
        }
    }
}

impl Subresource {
    /// Its name in a URL and in RBAC.
    pub fn name(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Scale => "scale",
            Self::Finalizers => "finalizers",
            Self::Proxy => "proxy",
        }
    }

    /// `base/subresource`, or just `base` if there is no subresource.
    pub fn append_to(subresource: Option<Self>, base: &str) -> String {
        match subresource {
            Some(subresource) => format!("{base}/{}", subresource.name()),
            None => base.to_owned(),
        }
    }
}

impl Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Subresource::append_to(self.subresource, &self.resource))?;
        match (&self.namespace, &self.name) {
            (Some(namespace), Some(name)) => write!(f, " {namespace}/{name}")?,
            (Some(namespace), None) => write!(f, " in {namespace}")?,
            (None, Some(name)) => write!(f, " {name}")?,
            (None, None) => {}
        }
        for selector in [&self.labels, &self.fields].into_iter().flatten() {
            write!(f, " with {selector}")?;
        }
        Ok(())
    }
}
