//! "For these objects, set these fields", and what to do about the ones that fail.

use std::ops::Add;

use crate::{Error, Failure, Object, Objects, Patch, Result, Write, report, send_all};

/// How a number of writes went. Every one has been tried; end with a failure policy.
#[derive(Debug, Default)]
#[must_use = "end with `strict` or `best_effort`"]
pub struct Tally {
    changed: usize,
    skipped: usize,
    errors: Vec<Error>,
}

impl Objects {
    /// Merge-patches each object with what `change` returns for it, a page at a time.
    ///
    /// An object that is right already, or gone by the time of its patch, is skipped.
    pub fn update(&self, mut change: impl FnMut(&Object) -> Option<Patch>) -> Tally {
        self.write_each(|object| object.ensure(change(object)?))
    }

    /// Sends the write that `write` returns for each object, a page at a time.
    pub fn write_each(&self, mut write: impl FnMut(&Object) -> Option<Write>) -> Tally {
        let mut tally = Tally::default();
        for page in self.pages() {
            match page {
                Ok(objects) => {
                    let writes: Vec<Write> = objects.iter().filter_map(&mut write).collect();
                    tally.skipped += objects.len() - writes.len();
                    drop(objects);
                    tally = tally + Tally::send(writes);
                }
                Err(error) => tally.errors.push(error),
            }
        }
        tally
    }
}

impl Tally {
    /// Sends writes concurrently. A patch or deletion of an object that is gone is skipped.
    pub fn send(writes: impl IntoIterator<Item = Write>) -> Self {
        let writes: Vec<Write> = writes.into_iter().collect();
        let mut tally = Self::default();
        for (write, answer) in writes.iter().zip(send_all(&writes)) {
            match answer {
                Ok(_) => tally.changed += 1,
                Err(error) if error.is_absent() && write.needs_an_object() => tally.skipped += 1,
                Err(error) => tally.errors.push(error),
            }
        }
        tally
    }

    /// Logs the counts, as in `2 pinned, 5 skipped, 0 failed`.
    pub fn counted_as(self, changed: &str) -> Self {
        report::info(format!("{} {changed}, {} skipped, {} failed", self.changed, self.skipped, self.errors.len()));
        self
    }

    /// Fails the task if anything failed, naming each failure.
    pub fn strict(self) -> Result {
        let (stops, errors): (Vec<_>, Vec<_>) = self.errors.into_iter().partition(Error::ends_the_run);
        match (stops.first(), errors.as_slice()) {
            (None, []) => Ok(()),
            (None, [only]) => Err(Failure::new(only)),
            (stop, errors) => {
                errors.iter().for_each(report::problem);
                let count = || Failure::new(format!("{} requests failed, first of all: {}", errors.len(), errors[0]));
                Err(stop.map_or_else(count, Failure::new))
            }
        }
    }

    /// Warns of each failure, and goes on.
    pub fn best_effort(self) {
        self.errors.iter().filter(|error| !error.ends_the_run()).for_each(report::warning);
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.errors.extend(other.errors);
        Self { changed: self.changed + other.changed, skipped: self.skipped + other.skipped, errors: self.errors }
    }
}

impl From<Error> for Tally {
    fn from(error: Error) -> Self {
        Self::from_iter([error])
    }
}

impl FromIterator<Error> for Tally {
    fn from_iter<I: IntoIterator<Item = Error>>(errors: I) -> Self {
        Self { errors: errors.into_iter().collect(), ..Self::default() }
    }
}
