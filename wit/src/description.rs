//! What a task says that it needs, given its input. A host ignores the keys that it does not know, so a task that
//! relies on a new one also lists it under `requires`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::rule::Rule;

/// A task's grant, waits and secrets.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Description {
    /// The effects and features that the task relies on. A host that lacks one refuses the task before any effect.
    pub requires: Vec<String>,
    /// The rules that cover all of its effects.
    pub grant: Vec<Rule>,
    /// The bound of each of its waits, in milliseconds. Null is a wait that leaves its bound to the caller.
    pub waits_ms: Vec<Option<u64>>,
    /// The deadline of a run whose caller gives none, in milliseconds.
    pub deadline_ms: Option<u64>,
    /// The top-level keys of the values that it reads, if it says so. It is given no others, and none are recorded.
    pub reads_values: Option<Vec<String>>,
    /// JSON pointers to the values that are secret.
    pub secret_values: Vec<String>,
    /// The fields of objects that are secret, beyond a Secret's data.
    pub secret_fields: Vec<SecretField>,
    /// Whether each of its applies stands for a whole object, and so replaces what `kubectl apply` has set.
    pub applies_whole_objects: bool,
    /// The names of the sweep's findings that are inherent in the task, each with the reason.
    pub accepted_findings: BTreeMap<String, String>,
}

/// A field that is secret in every object of a resource.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SecretField {
    /// The resource, as `plural.group`.
    pub resource: String,
    /// A JSON pointer, which may go on into a string that holds YAML.
    pub path: String,
}
