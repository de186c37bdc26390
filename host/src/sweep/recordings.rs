//! The folder that holds a recording of each finding.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use windlass_contract::json::is_digits;
use windlass_core::error::Error;

use crate::sweep::trial::Offence;
use crate::sweep::violation::Check;

/// Removes the recordings of an earlier sweep, and nothing else.
pub fn clear(folder: &Path) -> Result<(), Error> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        other => other.map_err(|error| Error::file(folder, error))?,
    };
    for entry in entries {
        let entry = entry.map_err(|error| Error::file(folder, error))?;
        if entry.file_name().to_str().is_some_and(is_of_a_finding) {
            let path = entry.path();
            fs::remove_file(&path).map_err(|error| Error::file(&path, error))?;
        }
    }
    Ok(())
}

pub fn write(folder: &Path, number: usize, offence: Offence) -> Result<PathBuf, Error> {
    fs::create_dir_all(folder).map_err(|error| Error::file(folder, error))?;
    let path = folder.join(format!("{number}-{}.jsonl", offence.name.replace('/', "-")));
    offence.baseline.record(offence.setup, &path)?;
    Ok(path)
}

fn is_of_a_finding(file: &str) -> bool {
    let stem = file.strip_suffix(".jsonl");
    let Some((number, name)) = stem.and_then(|stem| stem.split_once('-')) else {
        return false;
    };
    let is_named_after = |check: &Check| match name.strip_prefix(check.name()) {
        Some(rest) if matches!(check, Check::SecondRun | Check::NeverMade) => rest.is_empty(),
        // The fault, the verb and the resource follow.
        Some(rest) => rest.starts_with('-') && rest.matches('-').count() >= 3,
        None => false,
    };
    is_digits(number) && Check::ALL.iter().any(is_named_after)
}
