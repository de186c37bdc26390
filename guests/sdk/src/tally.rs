//! Counting writes, and what to do about the ones that fail.

use std::ops::Add;

use windlass_contract::task::Failure;

use crate::attempt::{Attempt, Written};
use crate::error::{Error, Result};
use crate::report;

/// How a number of writes went. Every one has been tried; end with a failure policy.
///
/// ```no_run
/// use windlass_sdk::prelude::*;
///
/// const TIER: Field = Field::label("tier");
///
/// let label = |resource| Objects::of(resource).within("shop").update(|_| Some(TIER.set("web")));
/// let tally: Tally = label("services") + label("configmaps");
/// tally.counted_as("labelled").strict()?;
/// # Ok::<(), Failure>(())
/// ```
#[derive(Debug, Default)]
#[must_use = "end with `strict` or `best_effort`"]
pub struct Tally {
    changed: usize,
    skipped: usize,
    errors: Vec<Error>,
}

impl Tally {
    /// Logs the counts, as in `2 pinned, 5 skipped, 0 failed`.
    pub fn counted_as(self, changed: &str) -> Self {
        report::info(format!(
            "{} {changed}, {} skipped, {} failed",
            self.changed,
            self.skipped,
            self.errors.len()
        ));
        self
    }

    /// Fails the task if anything failed, naming each failure.
    pub fn strict(self) -> Result {
        let (stops, errors): (Vec<_>, Vec<_>) =
            self.errors.into_iter().partition(Error::ends_the_run);
        match (stops.first(), errors.as_slice()) {
            (None, []) => Ok(()),
            (None, [only]) => Err(Failure::new(only)),
            (stop, errors) => {
                for error in errors {
                    report::problem(error);
                }
                Err(match stop {
                    Some(stop) => Failure::new(stop),
                    None => Failure::new(format!(
                        "{} requests failed, first of all: {}",
                        errors.len(),
                        errors[0]
                    )),
                })
            }
        }
    }

    /// Warns of each failure, and goes on.
    pub fn best_effort(self) {
        for error in &self.errors {
            if !error.ends_the_run() {
                report::warning(error);
            }
        }
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.errors.extend(other.errors);
        Self {
            changed: self.changed + other.changed,
            skipped: self.skipped + other.skipped,
            errors: self.errors,
        }
    }
}

impl From<Vec<Attempt>> for Tally {
    fn from(attempts: Vec<Attempt>) -> Self {
        let mut tally = Self::default();
        for attempt in attempts {
            match attempt.result {
                Ok(Written::Done) => tally.changed += 1,
                Ok(Written::NotNeeded | Written::Gone) => tally.skipped += 1,
                Err(error) => tally.errors.push(error),
            }
        }
        tally
    }
}

impl From<Error> for Tally {
    fn from(error: Error) -> Self {
        Self::from_iter([error])
    }
}

impl FromIterator<Error> for Tally {
    fn from_iter<I: IntoIterator<Item = Error>>(errors: I) -> Self {
        Self {
            errors: errors.into_iter().collect(),
            ..Self::default()
        }
    }
}
