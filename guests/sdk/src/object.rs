//! An object that was read from the cluster.

use std::fmt::{self, Display};
use std::ops::{Deref, Index};

use serde_json::Value;

use crate::{Field, Objects, Patch, Write};

/// An object as the cluster gave it, less `managedFields`. It prints as `Kind namespace/name`.
#[derive(Clone, Debug)]
pub struct Object {
    resource: String,
    value: Value,
}

impl Object {
    pub(crate) fn new(of: &Objects, value: Value) -> Self {
        Self { resource: of.resource().to_owned(), value }
    }

    /// Its kind, such as `Deployment`.
    pub fn kind(&self) -> &str {
        self.value["kind"].as_str().unwrap_or_default()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        self.metadata("name").unwrap_or_default()
    }

    /// Its namespace, unless it is cluster-scoped.
    pub fn namespace(&self) -> Option<&str> {
        self.metadata("namespace")
    }

    /// Its uid, which tells it from another object of the same name.
    pub fn uid(&self) -> &str {
        self.metadata("uid").unwrap_or_default()
    }

    /// The version of it that was read.
    pub fn resource_version(&self) -> &str {
        self.metadata("resourceVersion").unwrap_or_default()
    }

    /// Whether it has been deleted and is waiting for its finalizers.
    pub fn is_terminating(&self) -> bool {
        self.metadata("deletionTimestamp").is_some()
    }

    /// Its finalizers.
    pub fn finalizers(&self) -> Vec<&str> {
        self.value["metadata"]["finalizers"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// Whether it has an owner reference of this kind and name.
    pub fn is_owned_by(&self, kind: &str, name: &str) -> bool {
        let mut owners = self.value["metadata"]["ownerReferences"].as_array().into_iter().flatten();
        owners.any(|owner| owner["kind"] == kind && owner["name"] == name)
    }

    /// The string in a field, unless it is missing, empty or something else.
    pub fn text(&self, field: Field<'_>) -> Option<&str> {
        self[field].as_str().filter(|text| !text.is_empty())
    }

    /// This object's place, to read it again or wait for it.
    pub fn address(&self) -> Objects {
        let api_version = self.value["apiVersion"].as_str().unwrap_or_default();
        let version = api_version.rsplit('/').next().unwrap_or_default();
        let address = Objects::resource_named(&self.resource).version(version).named(self.name());
        match self.namespace() {
            Some(namespace) => address.within(namespace),
            None => address,
        }
    }

    /// A merge patch of this object.
    pub fn patch(&self, patch: impl Into<Patch>) -> Write {
        self.address().patch(patch)
    }

    /// As [`patch`](Self::patch), but nothing if the object is right already.
    pub fn ensure(&self, patch: Patch) -> Option<Write> {
        patch.changes(self).then(|| self.patch(patch))
    }

    /// The deletion of this object.
    pub fn delete(&self) -> Write {
        self.address().delete()
    }

    /// The whole object.
    pub fn into_value(self) -> Value {
        self.value
    }

    fn metadata(&self, key: &str) -> Option<&str> {
        self.value["metadata"][key].as_str()
    }
}

impl Deref for Object {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.value
    }
}

/// A missing field is null.
impl Index<Field<'_>> for Object {
    type Output = Value;

    fn index(&self, field: Field<'_>) -> &Value {
        self.value.pointer(&field.pointer()).unwrap_or(&Value::Null)
    }
}

/// A missing key is null.
impl Index<&str> for Object {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.value[key]
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace() {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind(), self.name()),
            None => write!(f, "{} {}", self.kind(), self.name()),
        }
    }
}
