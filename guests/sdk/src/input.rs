//! What a task is given.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::abi::{decode, host};

/// A task's input.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Input {
    /// The Helm release's name. Empty if none was given, which [`Task::needs_release`](crate::Task::needs_release) rules out.
    pub release: String,
    /// The release's namespace; for a migration, the ledger's.
    pub namespace: String,
    /// The values, merged as Helm merges them. Always a map.
    pub values: Value,
    /// Whether writes stay in memory. Most tasks need not care.
    pub dry_run: bool,
    /// JSON pointers to the keys that a values file wrote twice. As in Helm, the last one counts.
    pub repeated_keys: Vec<String>,
}

impl Input {
    /// The values as a type of yours. The error names the offending path; whether that makes it
    /// [`Failure::new`](crate::Failure::new) or [`Failure::usage`](crate::Failure::usage) is for the task to say.
    pub fn values_as<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_path_to_error::deserialize(&self.values).map_err(|error| format!("values: {error}"))
    }
}

/// The text of a file in the folder granted by `--files`.
///
/// The files that a task reads while it states its needs are part of its input, so they are recorded and
/// shipped with its Job. It may read those, and no others, when it runs.
pub fn read_file(path: &str) -> Result<String, String> {
    host::read_file(path)
}

/// The documents of a YAML or JSON text, read as Helm reads them. Empty documents are left out.
pub fn parse_yaml(text: &str) -> Result<Vec<Value>, String> {
    host::parse_yaml(text).map(|documents| decode(&documents))
}
