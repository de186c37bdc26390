//! How the `script` guest tells a chart's test which lines have run. It is no part of the public contract.

use serde::{Deserialize, Serialize};

/// The key of the values that asks for them. Each note that tells some begins with it too.
pub const KEY: &str = "windlass.dev/lines";

/// So many lines fit into one note.
pub const PER_NOTE: usize = 500;

/// Some of the lines of one file on which a statement begins.
#[derive(Debug, Serialize, Deserialize)]
pub struct Lines {
    /// The file, as the hook file names it.
    pub path: String,
    /// Each line's number, and whether it has run.
    pub lines: Vec<(u32, bool)>,
}

impl Lines {
    /// The line of log that tells them.
    pub fn to_note(&self) -> String {
        format!("{KEY} {}", serde_json::json!(self))
    }

    /// What a line of log tells, if it is such a one.
    pub fn from_note(note: &str) -> Option<Self> {
        serde_json::from_str(note.strip_prefix(KEY)?).ok()
    }
}
