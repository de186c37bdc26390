//! The files that a task is granted.

use serde_json::Value;
use windlass_contract::glob;

use crate::host::{self, decode};

/// The text of a file in the folder granted by `--files`.
///
/// The files that a task reads while it states its needs are part of its input, so they are
/// recorded and shipped with its Job. It may read those, and no others, when it runs.
pub fn read_file(path: &str) -> Result<String, String> {
    host::current().read_file(path)
}

/// The paths of the granted files that fit a glob of `*`, `?` and `**`, in order. They all count as read. A task that
/// asks [`requires`](crate::Needs::requires) [`feature::FILE_GLOBS`](crate::feature).
pub fn files_matching(pattern: &str) -> Result<Vec<String>, String> {
    let pattern = pattern.strip_prefix("./").unwrap_or(pattern);
    read_file(&format!("{}{pattern}", glob::LISTING)).map(|paths| decode(&paths))
}

/// The documents of a YAML or JSON text, read as Helm reads them. Empty documents are left out.
pub fn parse_yaml(text: &str) -> Result<Vec<Value>, String> {
    host::current()
        .parse_yaml(text)
        .map(|documents| decode(&documents))
}
