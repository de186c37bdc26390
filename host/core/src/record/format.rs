//! The lines of a recording.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use windlass_contract::answer::Answer;
use windlass_contract::description::SecretField;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectError;
use windlass_contract::json::is_false;
use windlass_contract::task::Input;

use crate::event::Event;
use crate::outcome::Outcome;

/// The version of the format that is written, and the newest that is read.
pub const FORMAT: u32 = 1;

/// The version of the rules for what is secret, and for how placeholders are numbered. Raise it with
/// any change that redacts an effect differently.
pub const REDACTION: u32 = 1;

/// What to say of a recording that is [cut](Header::cut).
pub const CUT: &str = "this is only a summary, as the run was cut off or its recording did not fit its record: it does not replay, and may lack writes";

/// `ms` is the time since the run began. An answer follows its effect, though not always at once.
///
/// An answer's JSON does not say which kind of answer it is. So a line is first read with plain
/// JSON for `A`, and then typed by the effect that it answers.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Line<'a, A = Cow<'a, Answer>> {
    Header(Box<Header>),
    Effect {
        id: usize,
        ms: u64,
        request: Cow<'a, Effect>,
        /// Whether it is a read that the host has added, for the old values of a write.
        #[serde(default, skip_serializing_if = "is_false")]
        look: bool,
    },
    Answer {
        id: usize,
        ms: u64,
        value: A,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        warnings: Vec<String>,
    },
    Error {
        id: usize,
        ms: u64,
        error: EffectError,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        warnings: Vec<String>,
    },
    Note {
        ms: u64,
        note: Event,
    },
    Outcome {
        ms: u64,
        outcome: Outcome,
    },
    /// Redaction changed what the guest does, so the recording cannot be replayed.
    AuditOnly {},
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub format: u32,
    /// The version of windlass that wrote it.
    pub windlass: String,
    pub started_at: String,
    pub guest: GuestStamp,
    #[serde(default, skip_serializing_if = "is_false")]
    pub keeps_secrets: bool,
    /// The [version of the rules](REDACTION) that it was redacted by.
    #[serde(default)]
    pub redaction: u32,
    /// Whether it is only a summary, with no input and no reads, and perhaps without its later writes.
    #[serde(default, skip_serializing_if = "is_false")]
    pub cut: bool,
    /// Whether its effects reached no cluster.
    #[serde(default, skip_serializing_if = "is_false")]
    pub in_memory: bool,
    /// The fields that its tasks mark secret. What is made of the recording hides them too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secret_fields: Vec<SecretField>,
    /// Pointers to the secret values, if it keeps them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secret_values: Vec<String>,
    /// Where the helper's result was to be stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub into: Option<Value>,
    /// The lowest version of the ledger that the caller accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<u32>,
    #[serde(flatten)]
    pub call: RecordedCall,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GuestStamp {
    pub name: String,
    pub digest: String,
    /// The bundled name, path or reference that it was loaded by.
    pub source: String,
}

/// What a replay must be given too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedCall {
    pub task: Work,
    /// Its values are null if the task failed before it could say which of them are secret.
    pub input: Input,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Work {
    Helper(String),
    Hook(String),
    MigrateTo(u32),
}

impl Header {
    pub fn new(guest: GuestStamp, call: RecordedCall, keeps_secrets: bool) -> Self {
        Self {
            format: FORMAT,
            windlass: env!("CARGO_PKG_VERSION").into(),
            started_at: humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string(),
            guest,
            keeps_secrets,
            redaction: REDACTION,
            cut: false,
            in_memory: false,
            secret_fields: Vec::new(),
            secret_values: Vec::new(),
            into: None,
            from: None,
            call,
        }
    }

    /// Which run it was, as in `steps run for release demo in shop`.
    pub fn title(&self) -> String {
        let RecordedCall { task, input, .. } = &self.call;
        let release = match input.release.as_str() {
            "" => String::new(),
            name => format!(" for release {name}"),
        };
        format!("{} {task}{release} in {}", self.guest.name, input.namespace)
    }
}

impl Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Helper(task) | Self::Hook(task) => f.write_str(task),
            Self::MigrateTo(version) => write!(f, "migrate to {version}"),
        }
    }
}
