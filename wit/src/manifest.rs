//! What a guest says about itself before it is given any input. A host ignores the keys that it does not know.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::json::is_false;

/// What the host passes to `describe`, in place of a task's name, to get the [`Migrations`] of a guest that takes them
/// from its values. No task can have this name.
pub const MIGRATIONS: &str = "(migrations)";

/// A guest's name, its tasks and its ledger.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// The guest's name.
    pub name: String,
    /// Its helpers, hooks and migrations.
    pub tasks: Vec<Task>,
    /// Where its migrations are counted. A guest with migrations must have one.
    pub ledger: Option<Ledger>,
    /// Whether its ledger and its migrations depend on its values, and so are not listed here.
    #[serde(default, skip_serializing_if = "is_false")]
    pub migrations_from_values: bool,
}

/// The part of a manifest that a guest takes from its values.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Migrations {
    /// Where they are counted.
    pub ledger: Ledger,
    /// The migrations.
    pub tasks: Vec<Task>,
}

/// One of a guest's tasks.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Task {
    /// Its name. A migration's name is its number.
    pub name: String,
    /// What it may do.
    pub kind: TaskKind,
    /// A line on what it does.
    #[serde(default)]
    pub about: String,
    /// Whether it must be given a release.
    #[serde(default)]
    pub needs_release: bool,
}

/// What a task may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum TaskKind {
    /// Read the cluster, and return objects or a value.
    Helper,
    /// Read, write and wait.
    Hook,
    /// Read, write and wait, to take the ledger from the task's number to the next.
    Migration,
}

/// The ConfigMap key that holds the number of a guest's next migration.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Ledger {
    /// The ConfigMap's name.
    pub name: String,
    /// The key in it.
    pub key: String,
    /// Its namespace, if the guest fixes that.
    pub namespace: Option<String>,
    /// The labels that every stamp sets.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// The migrations that the guest leaves to another runner, and why.
    #[serde(default)]
    pub external: BTreeMap<u32, String>,
    /// Whether a missing ledger starts at the first migration. Otherwise it is a new install, with nothing to migrate.
    #[serde(default, skip_serializing_if = "is_false")]
    pub starts_at_first: bool,
    /// Whether a stamp records its release, so that another release is refused.
    #[serde(default, skip_serializing_if = "is_false")]
    pub belongs_to_release: bool,
    /// The lowest version that is accepted. The migrations below it neither run nor have rights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<u32>,
}

impl Task {
    /// A task that needs no release.
    pub fn new(kind: TaskKind, name: &str, about: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            about: about.to_owned(),
            needs_release: false,
        }
    }

    /// A migration's number. Any other task has none, and neither has a migration with a name such as `07`.
    pub fn number(&self) -> Option<u32> {
        let number: u32 = self.name.parse().ok()?;
        let has_a_successor = number < u32::MAX;
        (self.kind == TaskKind::Migration && has_a_successor && number.to_string() == self.name)
            .then_some(number)
    }
}

impl Display for TaskKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Helper => "helper",
            Self::Hook => "hook",
            Self::Migration => "migration",
        })
    }
}
