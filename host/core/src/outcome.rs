//! How a run ended.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::count;
use crate::yaml::{to_yaml, to_yaml_documents};

/// How a run ended. It prints as the closing summary.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
#[must_use = "the task may have failed"]
pub struct Outcome {
    /// Whether the task was done.
    pub status: Status,
    /// Why it was not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The migration and step that the run had reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// Work that was left undone.
    pub warnings: Vec<String>,
    /// Objects that were left behind.
    pub residue: Vec<Residue>,
    /// How many writes succeeded.
    pub writes: usize,
    /// The writes that got no answer, and may have landed.
    pub uncertain: Vec<String>,
    /// Whether the writes stayed in memory.
    pub dry_run: bool,
    /// For migrations, the version that the ledger was last known to hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// What a helper returned. This alone is not redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Output>,
}

/// Whether a task was done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Status {
    /// It was, perhaps with warnings or residue.
    Done,
    /// It failed or refused, or the deadline or a cancellation ended it.
    #[default]
    Failed,
    /// The call proved wrong once the cluster had been read, as with a gap in the migrations.
    /// Nothing was written.
    WrongCall,
}

/// An object that a hook left behind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Residue {
    /// The step that left it.
    pub step: Option<String>,
    /// Its name.
    pub object: String,
    /// Why it stays.
    pub why: String,
}

/// What a helper returns. It prints as YAML.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Output {
    /// One value.
    Value(Value),
    /// Kubernetes objects.
    Objects(Vec<Value>),
}

impl Outcome {
    /// Whether the task was done, perhaps with warnings or residue.
    pub fn is_done(&self) -> bool {
        self.status == Status::Done
    }

    /// Whether the task was done with nothing left over.
    pub fn is_clean(&self) -> bool {
        self.is_done() && self.warnings.is_empty() && self.residue.is_empty()
    }

    /// The command line's exit status for this outcome.
    pub fn exit_code(&self) -> u8 {
        match self.status {
            Status::Done => 0,
            Status::Failed => 1,
            Status::WrongCall => 2,
        }
    }

    #[doc(hidden)]
    pub fn failed(failure: String) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }

    #[doc(hidden)]
    pub fn may_have_written(&self) -> bool {
        self.writes > 0 || !self.uncertain.is_empty()
    }

    #[doc(hidden)]
    pub fn progress(&self) -> String {
        let writes = count(self.writes, "write") + if self.dry_run { " in memory" } else { "" };
        let ledger = self.version.map(|version| format!(", ledger at {version}"));
        writes + &ledger.unwrap_or_default()
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failure = self.failure.as_deref().unwrap_or_default();
        let left = [
            (self.residue.len(), "leftover"),
            (self.warnings.len(), "warning"),
        ];
        let left: Vec<String> = left
            .into_iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, noun)| count(n, noun))
            .collect();
        match (self.status, &self.step) {
            (Status::WrongCall, _) => write!(f, "error: {failure}")?,
            (Status::Failed, Some(step)) => {
                write!(f, "failed in {step} ({}): {failure}", self.progress())?
            }
            (Status::Failed, None) => write!(f, "failed ({}): {failure}", self.progress())?,
            (Status::Done, _) if left.is_empty() => {
                write!(f, "done, with nothing left over ({})", self.progress())?
            }
            (Status::Done, _) => write!(
                f,
                "done, but with {} ({})",
                left.join(" and "),
                self.progress()
            )?,
        }
        for residue in self.residue.chunk_by(|a, b| a.step == b.step) {
            let objects: Vec<&str> = residue
                .iter()
                .map(|residue| residue.object.as_str())
                .collect();
            write!(
                f,
                "\n  left by {}: {}",
                residue[0].step.as_deref().unwrap_or("the task"),
                objects.join(", ")
            )?;
        }
        for write in &self.uncertain {
            write!(f, "\n  may have landed: {write}")?;
        }
        Ok(())
    }
}

impl Output {
    #[doc(hidden)]
    pub fn values_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Value(value) => std::slice::from_mut(value),
            Self::Objects(objects) => objects,
        }
    }
}

impl Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Value(value) => to_yaml(value),
            Self::Objects(objects) => to_yaml_documents(objects),
        })
    }
}
