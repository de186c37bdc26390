//! The files that a task may read.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::Dir;
use serde_json::json;
use windlass_contract::{glob, limits};
use windlass_core::compression::inflated;
use windlass_core::error::Error;
use windlass_core::text;

/// What has been read so far, and the folder that more may come from.
#[derive(Clone, Debug, Default)]
pub struct Files {
    folder: Option<Arc<Dir>>,
    read: Arc<BTreeMap<String, String>>,
    sealed: bool,
}

impl Files {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let opened = Dir::open_ambient_dir(folder, cap_std::ambient_authority());
        Ok(Self {
            folder: Some(opened.map_err(|error| Error::file(folder, error))?.into()),
            ..Self::default()
        })
    }

    pub fn recorded(read: BTreeMap<String, String>) -> Self {
        Self {
            read: read.into(),
            ..Self::default()
        }
    }

    /// Ends the reading of the folder: what has been read is the task's input.
    pub fn sealed(self) -> Self {
        Self {
            sealed: true,
            ..self
        }
    }

    pub fn texts(&self) -> &BTreeMap<String, String> {
        &self.read
    }

    /// A file's text, or the [listing](glob::LISTING) of a glob.
    pub fn read(&mut self, path: &str) -> Result<String, String> {
        if let Some(pattern) = path.strip_prefix(glob::LISTING) {
            return Ok(json!(self.matching(pattern)?).to_string());
        }
        if let Some(text) = self.read.get(path) {
            return Ok(text.clone());
        }
        let text = self
            .fetch(path)
            .map_err(|cause| format!("{path}: {cause}"))?;
        Arc::make_mut(&mut self.read).insert(path.to_owned(), text.clone());
        Ok(text)
    }

    /// Each match is read at once, so that a run and a replay find the same among the files that were read.
    fn matching(&mut self, pattern: &str) -> Result<Vec<String>, String> {
        if let Some(folder) = self.folder.clone().filter(|_| !self.sealed) {
            let fixed = pattern.split(['*', '?']).next().unwrap_or_default();
            let start = &fixed[..fixed.rfind('/').map_or(0, |slash| slash + 1)];
            let depth = if pattern.contains("**") {
                limits::DEPTH
            } else {
                pattern[start.len()..].matches('/').count()
            };
            let below = files_below(&folder, start, depth)
                .map_err(|error| format!("{error}, in the folder of --files"))?;
            for path in below.iter().filter(|path| glob::matches(pattern, path)) {
                self.read(path)?;
            }
        }
        let is_plain = |path: &str| path.split('/').all(|part| !matches!(part, "" | "." | ".."));
        let paths = self.read.keys();
        Ok(paths
            .filter(|path| is_plain(path) && glob::matches(pattern, path))
            .cloned()
            .collect())
    }

    fn fetch(&self, path: &str) -> Result<String, String> {
        if self.sealed {
            return Err(
                "a task can run only with the files that it read while it stated its needs".into(),
            );
        }
        let folder = self
            .folder
            .as_ref()
            .ok_or("no folder is granted; pass --files DIR")?;
        // Opening a pipe would wait for its writer without a bound.
        if !folder
            .metadata(path)
            .map_err(|error| format!("{error}, in the folder of --files"))?
            .is_file()
        {
            return Err("not a regular file".into());
        }
        let text = folder
            .open(path)
            .and_then(|file| text::read(inflated(path.as_ref(), file), limits::TEXT))
            .map_err(|error| error.to_string())?;
        if self
            .read
            .iter()
            .map(|(path, text)| path.len() + text.len())
            .sum::<usize>()
            + text.len()
            > limits::TEXT
        {
            return Err(format!(
                "the files together are larger than the limit of {}",
                limits::mib(limits::TEXT)
            ));
        }
        Ok(text)
    }
}

/// The paths of the files in `start`, which is empty or ends in `/`, and so many folders down. A link to a folder is
/// not followed, since it may lead in a circle.
fn files_below(root: &Dir, start: &str, depth: usize) -> io::Result<Vec<String>> {
    let entries = match root.read_dir(format!("./{start}")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut paths = Vec::new();
    for entry in entries {
        let entry = entry?;
        let path = format!("{start}{}", entry.file_name().to_string_lossy());
        if !root.is_dir(&path) {
            paths.push(path);
        } else if depth > 0 && entry.file_type()?.is_dir() {
            paths.extend(files_below(root, &format!("{path}/"), depth - 1)?);
        }
    }
    Ok(paths)
}
