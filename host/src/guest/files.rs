//! The files that a task may read.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::Dir;
use windlass_contract::limits;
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

    pub fn read(&mut self, path: &str) -> Result<String, String> {
        if let Some(text) = self.read.get(path) {
            return Ok(text.clone());
        }
        let text = self
            .fetch(path)
            .map_err(|cause| format!("{path}: {cause}"))?;
        Arc::make_mut(&mut self.read).insert(path.to_owned(), text.clone());
        Ok(text)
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
