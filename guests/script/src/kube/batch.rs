//! Sending a write for each of many objects, where the script decides on each.

use windlass_sdk::{Error, Object, Objects, Tally, Write, Written, write_all};

use crate::error::{Result, failed};

/// What has become of the objects so far.
#[derive(Default)]
pub struct Batch {
    /// The uids of those that were written.
    pub written: Vec<String>,
    /// Whether one has gone meanwhile.
    pub has_missed: bool,
    errors: Vec<Error>,
}

impl Batch {
    /// Writes to each of the objects, a page at a time.
    pub fn over(
        objects: &Objects,
        mut decide: impl FnMut(&Object) -> Result<Option<Write>>,
    ) -> Result<Self> {
        let mut batch = Self::default();
        for page in objects.pages() {
            match page {
                Ok(page) => batch.send(page, &mut decide)?,
                Err(error) => batch.errors.push(error),
            }
        }
        Ok(batch)
    }

    /// Sends what `decide` returns for each object, and asks it again after a conflict. A request that fails does not
    /// stop the others, but an error in the script does.
    pub fn send(
        &mut self,
        objects: Vec<Object>,
        mut decide: impl FnMut(&Object) -> Result<Option<Write>>,
    ) -> Result<()> {
        let mut script_error = None;
        let attempts = write_all(objects, |object| {
            if script_error.is_some() {
                return Ok(None);
            }
            Ok(decide(object).unwrap_or_else(|error| {
                script_error = Some(error);
                None
            }))
        });
        for attempt in attempts {
            match attempt.result {
                Ok(Written::Done) => self.written.push(attempt.object.uid().to_owned()),
                Ok(Written::Gone) => self.has_missed = true,
                Ok(Written::NotNeeded) => {}
                Err(error) => self.errors.push(error),
            }
        }
        script_error.map_or(Ok(()), Err)
    }

    /// The number of objects that were written, if no request has failed.
    pub fn finish(self) -> Result<usize> {
        let worst = self.errors.iter().min_by_key(|error| !error.ends_the_run());
        let reason = worst.map(|error| error.reason);
        match (Tally::from_iter(self.errors).strict(), reason) {
            (Err(failure), Some(reason)) => Err(failed(Error::new(reason, failure.to_string()))),
            _ => Ok(self.written.len()),
        }
    }
}
