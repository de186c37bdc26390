//! Texts: reading them within a limit, decoding and comparing them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use windlass_contract::limits;

use crate::compression::inflated;
use crate::error::Error;

pub fn read_bytes(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    limits::check_size(bytes.len(), limit).map_err(io::Error::other)?;
    Ok(bytes)
}

/// UTF-8, or what a byte-order mark says.
pub fn read(source: impl Read, limit: usize) -> io::Result<String> {
    let bytes = read_bytes(source, limit)?;
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = text
            .split(char::REPLACEMENT_CHARACTER)
            .next()
            .map_or(1, |before| before.split('\n').count());
        return Err(io::Error::other(format!(
            "line {line} is not valid {}; save the file as UTF-8",
            encoding.name()
        )));
    }
    Ok(text.into_owned())
}

/// `None` unless it is base64 of UTF-8.
pub fn from_base64(encoded: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
}

/// Someone else's text must not pass for further lines of a report.
pub fn on_one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

pub fn read_file(path: &Path, limit: usize) -> Result<String, Error> {
    File::open(path)
        .and_then(|file| read(inflated(path, file), limit))
        .map_err(|error| Error::file(path, error))
}

/// The file at `path`, or the files below it that have one of the extensions in any case, in order of name.
pub fn files_at(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let is_wanted = |file: &Path| {
        let found = file.extension().unwrap_or_default();
        file == path
            || extensions
                .iter()
                .any(|wanted| found.eq_ignore_ascii_case(wanted))
    };
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
    {
        match entry {
            Ok(entry) if entry.file_type().is_dir() || !is_wanted(entry.path()) => {}
            Ok(entry) => files.push(entry.into_path()),
            Err(error) => {
                let place = error.path().unwrap_or(path).to_owned();
                if error.loop_ancestor().is_some() {
                    return Err(Error::file(path, error));
                }
                let cause = error.into_io_error().expect("only a loop is no I/O error");
                // A link that leads nowhere is no error if it would not have been read.
                if cause.kind() != io::ErrorKind::NotFound || is_wanted(&place) {
                    return Err(Error::file(&place, cause));
                }
            }
        }
    }
    Ok(files)
}

/// The lines of two texts, marked `-` and `+` where they differ, with `context` lines around each
/// difference.
pub fn diff(old: &str, new: &str, context: usize) -> String {
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(old, new);
    let hunks = diff.grouped_ops(context).into_iter().map(|hunk| {
        let changes = hunk
            .iter()
            .flat_map(|operation| diff.iter_changes(operation));
        changes
            .map(|change| format!("{} {}", change.tag(), change.value()))
            .collect::<String>()
    });
    hunks.collect::<Vec<_>>().join("  ...\n")
}

/// `1 warning`, `2 warnings`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The text, or as much of its start as fits in so many bytes.
pub fn shortened(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()));
    format!("{}…", &text[..end])
}

/// The first texts, in about so many bytes, and then one that counts the rest.
pub fn first_that_fit(texts: &[String], bytes: usize) -> Vec<String> {
    /// What a text costs in a list, however short it is.
    const OVERHEAD: usize = 32;
    let mut room = bytes;
    let mut kept = Vec::new();
    for text in texts {
        if room < OVERHEAD {
            kept.push(format!("and {} more", texts.len() - kept.len()));
            break;
        }
        kept.push(shortened(text, room));
        room = room.saturating_sub(text.len() + OVERHEAD);
    }
    kept
}
