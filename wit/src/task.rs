//! What a task is given, what it tells while it runs, and how it ends.

use std::fmt::{self, Display};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::EffectError;
use crate::json::parse_pointer;

/// A task's input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Input {
    /// The Helm release's name. It is empty if none was given, unless the task says that it needs one.
    pub release: String,
    /// The namespace that the task works in, which as a rule is the release's; for a migration, the ledger's.
    pub namespace: String,
    /// The release's namespace, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release_namespace: Option<String>,
    /// Which of the release's hooks this is, such as `charts/queue/hooks/migrate`. It is empty if none was given.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub hook: String,
    /// The values, merged as Helm merges them. Always a map.
    pub values: Value,
    /// Whether writes stay in memory. Most tasks need not care.
    pub dry_run: bool,
    /// JSON pointers to the keys that a values file wrote twice. As in Helm, the last one counts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repeated_keys: Vec<String>,
}

impl Input {
    /// The input of a run that is no dry run.
    pub fn new(release: &str, namespace: &str, values: Value) -> Self {
        Self {
            release: release.to_owned(),
            namespace: namespace.to_owned(),
            values,
            ..Self::default()
        }
    }

    /// The namespace that Helm's marks on the release's objects name.
    pub fn namespace_of_release(&self) -> &str {
        self.release_namespace.as_ref().unwrap_or(&self.namespace)
    }

    /// Drops all values but those under these top-level keys.
    #[doc(hidden)]
    pub fn keep_only(&mut self, keys: &[String]) {
        if let Value::Object(values) = &mut self.values {
            values.retain(|key, _| keys.contains(key));
        }
        self.repeated_keys.retain(|pointer| {
            parse_pointer(pointer)
                .first()
                .is_some_and(|key| keys.contains(key))
        });
    }

    /// The values as a type of yours. The error names the offending path; whether that makes it [`Failure::new`] or
    /// [`Failure::usage`] is for the task to say.
    pub fn values_as<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_path_to_error::deserialize(&self.values).map_err(|error| format!("values: {error}"))
    }
}

/// Something that a task tells the person who runs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// A step of this name begins.
    Step(String),
    /// A line of log.
    Info(String),
    /// Some work was left undone, so the run will not be called clean.
    Warning(String),
    /// One of possibly many causes of the failure to come.
    Problem(String),
    /// An object is left behind.
    Residue {
        /// Its name.
        object: String,
        /// Why it stays.
        why: String,
    },
}

/// What a helper returns: one value, or objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rendered {
    /// The value, if there are no objects.
    #[serde(default)]
    pub value: Value,
    /// Kubernetes objects.
    pub objects: Option<Vec<Value>>,
    /// The hooks whose Jobs a guest of 0.1.0 asks for. Only a replay takes any, since only a hook file makes a Job.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<JobCall>,
}

/// A hook of the same guest, for which a helper wants a Job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct JobCall {
    /// The hook's name.
    pub task: String,
    /// Its values.
    pub values: Value,
}

/// Why a task did not succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// It failed or refused, invalid chart values included (exit 1).
    Failed(String),
    /// Its own parameters are wrong (exit 2).
    Usage(String),
}

impl Failure {
    /// The task failed or refused.
    pub fn new(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    /// The task was called wrongly.
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Failed(message) | Self::Usage(message)) = self;
        f.write_str(message)
    }
}

impl From<EffectError> for Failure {
    fn from(error: EffectError) -> Self {
        Self::Failed(error.message)
    }
}
