//! Keeping a chart's tests from Helm, which stores every other file of a chart with each release.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

const LINE: &str = "hook-tests/";

/// Adds the line to a `.helmignore`, which is made if it is missing. Returns whether that was needed.
pub fn ignore_tests(path: &Path) -> io::Result<bool> {
    let rules = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let rules = String::from_utf8_lossy(&rules);
    let names_it = |rule: &str| rule.trim_matches(['/', ' ', '\t', '\u{feff}']) == "hook-tests";
    if rules.lines().any(names_it) {
        return Ok(false);
    }
    let is_unended = !rules.is_empty() && !rules.ends_with('\n');
    let mut file = fs::OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)?;
    writeln!(file, "{}{LINE}", if is_unended { "\n" } else { "" })?;
    Ok(true)
}
