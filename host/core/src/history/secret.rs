//! The Secret that holds a hook's runs, and which of them it keeps.
//!
//! The entries stand in an annotation, so that the history of a whole cluster can be listed from metadata alone.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use windlass_contract::object::ObjectExt;

use crate::history::entry::{Entry, RunStatus};
use crate::record::tape::summary_of;

/// The type of every record.
pub const TYPE: &str = "windlass.dev/record";

/// The annotation that holds the format's version and the entries, as JSON.
pub const ANNOTATION: &str = "windlass.dev/runs";

/// The version of the format that is written, and the newest that is read.
pub const FORMAT: u64 = 1;

/// How many runs are kept, besides the last that failed, the last that was cut off, and one that failed halfway.
pub const RUNS: usize = 5;

/// What a Secret holds is enough for two whole recordings, those of the newest run and of the last failure, and for
/// summaries of the others.
const ROOM: usize = 1 << 20;
pub const LARGEST_RECORDING: usize = 400 << 10;
pub const LARGEST_SUMMARY: usize = 32 << 10;

/// Why a Secret is not read as a record.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error("is no record of windlass's")]
    Foreign,
    #[error("has format {0}, and this windlass reads up to {FORMAT}; use a newer windlass")]
    Newer(u64),
    #[error("is damaged: {0}")]
    Damaged(String),
}

/// A hook's runs.
#[derive(Debug, Default)]
pub struct Runs {
    /// The newest first.
    pub entries: Vec<Entry>,
    /// The compressed recordings, by their keys.
    recordings: BTreeMap<String, Vec<u8>>,
}

impl Runs {
    /// Reads a Secret, or only its metadata. The format is looked at first, since a later one may differ in anything
    /// else.
    pub fn read(secret: &Value) -> Result<Self, Unreadable> {
        if secret.get("type").is_some_and(|kind| kind != TYPE) {
            return Err(Unreadable::Foreign);
        }
        let damaged = |cause: &dyn ToString| {
            Unreadable::Damaged(format!("the annotation {ANNOTATION} {}", cause.to_string()))
        };
        let malformed = |error| damaged(&format_args!("cannot be read: {error}"));
        let text = secret["metadata"]["annotations"][ANNOTATION].as_str();
        let index: Value =
            serde_json::from_str(text.ok_or_else(|| damaged(&"is missing"))?).map_err(malformed)?;
        match index["format"].as_u64() {
            Some(FORMAT) => {}
            Some(newer) if newer > FORMAT => return Err(Unreadable::Newer(newer)),
            _ => return Err(damaged(&"names no format")),
        }
        let entries = Vec::<Entry>::deserialize(&index["runs"]).map_err(malformed)?;
        if !entries.iter().all(Entry::is_sound) {
            return Err(damaged(&"has a run with an invalid id, time or ledger"));
        }
        let intact = entries.iter().filter_map(|entry| {
            let encoded = secret["data"][entry.key()].as_str()?;
            let bytes = BASE64_STANDARD.decode(encoded).ok()?;
            (entry.sha256 == Some(checksum(&bytes))).then(|| (entry.key(), bytes))
        });
        Ok(Self {
            recordings: intact.collect(),
            entries,
        })
    }

    /// A run's compressed recording. One that failed before its guest started has none.
    pub fn recording(&self, entry: &Entry) -> Result<Option<&[u8]>, Unreadable> {
        match self.recordings.get(&entry.key()) {
            None if entry.sha256.is_some() => Err(Unreadable::Damaged(format!(
                "the recording of run {} is missing, or has been changed",
                entry.id
            ))),
            found => Ok(found.map(Vec::as_slice)),
        }
    }

    /// Enters a run, or brings it up to date. Of the others, those past the newest `runs` make way.
    pub fn put(&mut self, entry: Entry, recording: Option<&[u8]>, runs: usize) {
        let id = entry.id.clone();
        let at = self.entries.iter().position(|other| other.id == id);
        match at {
            Some(at) => self.entries[at] = entry,
            None => self.entries.insert(0, entry),
        }
        self.set_recording(at.unwrap_or(0), recording.map(<[u8]>::to_vec));

        // A run that is under way reads as cut off, and must not push out one that was.
        let last = |status| {
            let mut others = self.entries.iter().filter(|entry| entry.id != id);
            let own = self.entries.iter().find(|entry| entry.id == id);
            let own = own.filter(|own| status == RunStatus::Failed && own.status == status);
            let last = own.or_else(|| others.find(|entry| entry.status == status));
            last.map(|entry| entry.id.clone())
        };
        let (failed, cut_off) = (last(RunStatus::Failed), last(RunStatus::CutOff));
        let stays = |entry: &Entry| entry.id == id || Some(&entry.id) == failed.as_ref();
        // The retries of a run that failed halfway write nothing, and that run is the one to undo.
        let mut since_success = self
            .entries
            .iter()
            .take_while(|it| it.status != RunStatus::Done);
        let halfway = since_success
            .find(|it| it.writes > 0)
            .map(|it| it.id.clone());
        let mut seen = 0;
        self.entries.retain(|entry| {
            seen += 1;
            let is_telling = cut_off.iter().chain(&halfway).any(|id| *id == entry.id);
            seen <= runs || stays(entry) || is_telling
        });
        self.drop_unused_recordings();

        for at in (0..self.entries.len()).rev() {
            if self.bytes() > ROOM && !stays(&self.entries[at]) {
                self.cut_down(at);
            }
        }
    }

    pub fn remove(&mut self, id: &str) {
        self.entries.retain(|entry| entry.id != id);
        self.drop_unused_recordings();
    }

    /// The merge patch that makes a Secret hold these runs and nothing else. With null, it is all that a new one holds.
    pub fn changes_to(&self, secret: &Value) -> Value {
        let held = secret["data"].as_object().into_iter().flatten();
        let mut data: Map<_, _> = held.map(|(key, _)| (key.clone(), Value::Null)).collect();
        for (key, bytes) in &self.recordings {
            let encoded = BASE64_STANDARD.encode(bytes);
            if secret["data"][key] == encoded {
                data.remove(key);
            } else {
                data.insert(key.clone(), encoded.into());
            }
        }
        let index = json!({"format": FORMAT, "runs": self.entries}).to_string();
        json!({"type": TYPE, "metadata": {"annotations": {ANNOTATION: index}}, "data": data})
    }

    fn cut_down(&mut self, at: usize) {
        if let Some(whole) = self.recordings.get(&self.entries[at].key())
            && whole.len() > LARGEST_SUMMARY
        {
            self.set_recording(at, summary_of(whole, LARGEST_SUMMARY, |_| {}).ok());
        }
    }

    fn set_recording(&mut self, at: usize, recording: Option<Vec<u8>>) {
        let entry = &mut self.entries[at];
        entry.sha256 = recording.as_deref().map(checksum);
        match recording {
            Some(bytes) => self.recordings.insert(entry.key(), bytes),
            None => self.recordings.remove(&entry.key()),
        };
    }

    fn drop_unused_recordings(&mut self) {
        let keys: Vec<String> = self.entries.iter().map(Entry::key).collect();
        self.recordings.retain(|key, _| keys.contains(key));
    }

    fn bytes(&self) -> usize {
        self.recordings.values().map(Vec::len).sum()
    }
}

impl Unreadable {
    /// The whole message.
    pub fn about(&self, secret: &Value) -> String {
        format!("the Secret {}/{} {self}", secret.namespace(), secret.name())
    }
}

fn checksum(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
