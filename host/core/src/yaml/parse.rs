//! From a text to its documents, whether it is YAML or JSON.

use std::fmt::Display;
use std::path::Path;

use serde_json::Value;
use windlass_contract::limits;

use crate::error::Error;
use crate::text;

use super::budget::Budget;
use super::document::{Document, Keeping};
use super::position::Refusal;
use super::{json, read};

/// Reads the documents of a YAML or JSON text as Helm does, leaving out empty ones. An error is
/// placed in `source`.
pub fn from_yaml(text: &str, source: impl Display) -> Result<Vec<Value>, Error> {
    let documents = with_lines(text, source)?;
    Ok(documents.into_iter().map(|(_, value)| value).collect())
}

/// As [`from_yaml`], for a file within the limit of a values file.
pub fn from_yaml_file(path: impl AsRef<Path>) -> Result<Vec<Value>, Error> {
    let path = path.as_ref();
    from_yaml(&text::read_file(path, limits::TEXT)?, path.display())
}

/// The documents of a text that a guest has asked to have parsed. Only the guest knows its name, so
/// an error has just the line and the column.
pub fn for_guest(text: &str) -> Result<Vec<Value>, String> {
    limits::check_size(text.len(), limits::TEXT)?;
    from_yaml(text, "")
        .map_err(|error| format!("line {}", error.to_string().trim_start_matches(':')))
}

/// As [`from_yaml`], but each document comes with the line on which it begins.
pub fn with_lines(text: &str, source: impl Display) -> Result<Vec<(usize, Value)>, Error> {
    let documents = documents(text, source, &mut Budget::new(limits::YAML_MEMORY))?.into_iter();
    Ok(documents.map(|it| (it.line, it.value)).collect())
}

/// The documents that are not empty.
pub fn documents(
    text: &str,
    source: impl Display,
    budget: &mut Budget,
) -> Result<Vec<Document>, Error> {
    documents_kept(text, source, budget, Keeping::Whole)
}

pub fn documents_kept(
    text: &str,
    source: impl Display,
    budget: &mut Budget,
    keeping: Keeping,
) -> Result<Vec<Document>, Error> {
    parse(text.trim_start_matches('\u{feff}'), budget, keeping).map_err(|Refusal { at, cause }| {
        Error::input(format!("{source}:{}:{}", at.line, at.column), cause)
    })
}

/// As kubectl does, this reads JSON as JSON: YAML has neither its streams nor its surrogate pairs.
fn parse(text: &str, budget: &mut Budget, keeping: Keeping) -> Result<Vec<Document>, Refusal> {
    if !text.trim_start().starts_with(['{', '[']) {
        return read::documents(text, budget, keeping);
    }
    let Err(as_json) = json::check(text) else {
        return json::documents(text, budget, keeping);
    };
    // YAML may begin with a bracket too. If the text is neither, it was meant as the one that reads further.
    read::documents(text, budget, keeping).map_err(|as_yaml| {
        if as_json.at > as_yaml.at {
            as_json
        } else {
            as_yaml
        }
    })
}
