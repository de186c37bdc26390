//! What a record says of one run, apart from its recording.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use windlass_contract::names::{is_namespace, is_subdomain};
use windlass_contract::scope::Scope;

use crate::outcome::Outcome;
use crate::text::{first_that_fit, shortened};

/// All entries share one annotation, and `history` holds those of a whole cluster. The recording has the whole texts.
const FAILURE_BYTES: usize = 2000;
const WARNINGS_BYTES: usize = 3000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub id: String,
    pub release: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    pub hook: String,
    /// In milliseconds since 1970.
    pub started_ms: u64,
    pub status: RunStatus,
    pub writes: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The ledger that it has migrated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ledger: Option<LedgerKey>,
    /// That of the compressed recording, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

/// How a kept run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum RunStatus {
    /// Its task was done, perhaps with warnings.
    Done,
    /// Its task failed, or could not start.
    Failed,
    /// It has told of no end: it was killed, or is still going.
    #[default]
    CutOff,
}

/// Where a ledger's version stands.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LedgerKey {
    pub namespace: String,
    pub name: String,
    pub key: String,
}

impl Entry {
    /// The entry of a run that has come this far. What it has left behind counts among its warnings.
    pub fn after(&self, so_far: &Outcome) -> Self {
        let left = so_far.residue.iter();
        let left = left.map(|left| format!("left behind: {}: {}", left.object, left.why));
        let warnings: Vec<String> = so_far.warnings.iter().cloned().chain(left).collect();
        Self {
            writes: so_far.writes,
            warnings: first_that_fit(&warnings, WARNINGS_BYTES),
            ..self.clone()
        }
    }

    /// The entry of a run that has ended so.
    pub fn ended(&self, outcome: &Outcome) -> Self {
        Self {
            status: if outcome.is_done() {
                RunStatus::Done
            } else {
                RunStatus::Failed
            },
            failure: (outcome.failure.as_deref()).map(|text| shortened(text, FAILURE_BYTES)),
            ..self.after(outcome)
        }
    }

    pub fn is_clean(&self) -> bool {
        self.status == RunStatus::Done && self.warnings.is_empty()
    }

    /// The key of its recording in the Secret's data.
    pub fn key(&self) -> String {
        format!("{}.jsonl.gz", self.id)
    }

    /// Whether its names can go into a request, and its time can be printed. Anyone who may write a Secret can have
    /// made it.
    pub fn is_sound(&self) -> bool {
        const YEAR_9999_MS: u64 = 253_370_764_800_000;
        let is_named = |it: &LedgerKey| is_namespace(&it.namespace) && is_subdomain(&it.name);
        (1..=32).contains(&self.id.len())
            && self.id.bytes().all(|byte| byte.is_ascii_hexdigit())
            && self.started_ms < YEAR_9999_MS
            && self.ledger.iter().all(is_named)
    }
}

impl LedgerKey {
    pub fn scope(&self) -> Scope {
        Scope::object("configmaps", &self.namespace, &self.name)
    }
}

impl Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Done => "done",
            Self::Failed => "failed",
            Self::CutOff => "cutOff",
        })
    }
}
