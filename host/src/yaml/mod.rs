//! YAML as Helm reads it, and as every reader reads alike.
//!
//! `saphyr-parser` does the syntax. What a plain scalar means is decided here, since Helm's meaning is
//! neither quite YAML 1.1 nor 1.2.

mod read;
mod scalar;
mod write;

use std::fmt::Display;
use std::path::Path;

use serde_json::Value;

pub(crate) use self::read::{Document, documents};
pub use self::write::{to_yaml, to_yaml_documents};
use crate::{Error, limits, text};

/// Reads the documents of a YAML or JSON text as Helm does, leaving out empty ones. An error is placed in `source`.
pub fn from_yaml(text: &str, source: impl Display) -> Result<Vec<Value>, Error> {
    Ok(documents(text, source)?.into_iter().map(|document| document.value).collect())
}

/// The objects in a file, or in the files below a folder, with each `List` taken apart. Each comes with its place.
pub(crate) fn objects_at(path: &Path) -> Result<Vec<(String, Value)>, Error> {
    let mut objects = Vec::new();
    for file in text::files_at(path, &["yaml", "yml", "json"])? {
        for Document { value, line, .. } in documents(&text::read_file(&file, limits::DUMP)?, file.display())? {
            let place = format!("{}:{line}", file.display());
            objects.extend(crate::object::unlisted(value).into_iter().map(|object| (place.clone(), object)));
        }
    }
    Ok(objects)
}

#[cfg(test)]
mod tests;
