//! What a ConfigMap or a Secret says of the helpers' results in it. The host stores a result and the guest `steps`
//! removes it, so both read this.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::json::items;

/// The annotation that holds [`Results`], as JSON.
pub const ANNOTATION: &str = "windlass.dev/results";

/// The results in one object, which may hold other people's keys too.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    /// Whether the object was made to hold a result, and so may go with the last.
    pub made: bool,
    /// The run that stored each key.
    pub keys: BTreeMap<String, Origin>,
    /// The annotations that got [a mark for Argo CD](crate::argo::MARKS) with a result, and lose it with the last.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub marked: BTreeSet<String>,
}

/// The run that a result comes from.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Origin {
    /// Its release, or nothing if that is not known.
    pub release: String,
    /// When it began, in milliseconds since 1970.
    pub started_ms: u64,
}

impl Results {
    /// The results in an object that was read with its `managedFields`.
    pub fn of(object: &Value) -> Self {
        match object["metadata"]["annotations"][ANNOTATION].as_str() {
            Some(text) => serde_json::from_str(text).unwrap_or_default(),
            None => Self::by_managers(items(&object["metadata"]["managedFields"])),
        }
    }

    /// The value of the annotation.
    pub fn to_text(&self) -> String {
        json!(self).to_string()
    }

    /// A result that windlass 0.1.0 stored has no annotation. Its field manager shows it, and an object that has no
    /// other manager was made for it.
    fn by_managers(entries: &[Value]) -> Self {
        let keys: BTreeMap<String, Origin> = entries
            .iter()
            .filter_map(key_stored_by)
            .map(|key| (key.to_owned(), Origin::default()))
            .collect();
        Self {
            made: !keys.is_empty() && keys.len() == entries.len(),
            keys,
            marked: BTreeSet::new(),
        }
    }
}

/// The field manager that stores a key. An apply drops what its manager set before, so each key has its own.
pub fn manager_of(key: &str) -> String {
    format!("windlass-{key}")
}

fn key_stored_by(entry: &Value) -> Option<&str> {
    let owned = entry["fieldsV1"]["f:data"].as_object()?.keys();
    owned
        .filter_map(|step| step.strip_prefix("f:"))
        .find(|key| entry["manager"] == manager_of(key))
}
