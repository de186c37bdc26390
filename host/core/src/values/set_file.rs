//! The files that `--set-file` names.

use std::fs::File;
use std::io;

use serde_json::Value;
use windlass_contract::limits;

use crate::error::Error;
use crate::text;
use crate::yaml::budget::Budget;

/// The paths in an assignment's value, which is one text or a list of them. An empty one names no file.
pub fn paths(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(path) if !path.is_empty() => vec![path],
        Value::Array(items) => items.iter_mut().flat_map(paths).collect(),
        _ => Vec::new(),
    }
}

/// Replaces each path with the text of its file. `place` names the assignment in errors.
pub fn fill(value: &mut Value, place: &str, budget: &mut Budget) -> Result<(), Error> {
    for path in paths(value) {
        let text = read(path).map_err(|error| Error::input(format!("{place}: {path}"), error))?;
        budget
            .spend(text.len())
            .map_err(|cause| Error::input(place, cause))?;
        *path = text;
    }
    Ok(())
}

/// Byte for byte, as Helm does: a byte-order mark stays, and nothing is inflated.
fn read(path: &str) -> io::Result<String> {
    let bytes = match path {
        "-" => text::read_bytes(io::stdin(), limits::TEXT)?,
        _ => text::read_bytes(File::open(path)?, limits::TEXT)?,
    };
    String::from_utf8(bytes)
        .map_err(|_| io::Error::other("it is not UTF-8, and a value must be; encode it as base64"))
}
