//! What a sweep found.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::Serialize;
use windlass_core::text::count;

/// How many assumptions are printed.
const ASSUMPTIONS: usize = 10;

/// The result of a [`Sweep`](crate::Sweep). It prints as its findings, and a last line that counts
/// them.
#[derive(Debug, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct Swept {
    /// The effects of the run without a fault.
    pub effects: usize,
    /// How many of them were broken. The others are like one that was.
    pub sampled: usize,
    /// How many of the broken ones are writes of the task that succeed without a fault.
    pub writes: usize,
    /// The runs that were checked.
    pub runs: usize,
    /// What the controllers were taken to do, so that the waits of the run without a fault hold.
    pub assumed: Vec<String>,
    /// Why the sweep may show less than it seems to.
    pub warnings: Vec<String>,
    /// One for each cause, the accepted ones too.
    pub findings: Vec<Finding>,
}

/// One cause for which runs broke an invariant, told by the first of those runs.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// `check/fault/verb/resource`, `second-run` or `never-made`: the name to accept it by.
    pub name: String,
    /// The effect, and how it was broken.
    pub cause: Option<String>,
    /// What went wrong.
    pub what: String,
    /// How the result differs from that of the run without the fault.
    pub difference: String,
    /// A recording of the run.
    pub recording: Option<PathBuf>,
    /// The reason for which it is accepted.
    pub accepted: Option<String>,
    /// The migration, the step and the script's line to look at, as far as the task has any.
    pub place: Option<String>,
    /// What to change.
    pub remedy: String,
    /// How many runs went wrong for this cause.
    pub runs: usize,
    /// The other names of those runs. Each is accepted by its own.
    pub also: Vec<String>,
}

impl Swept {
    /// Whether every finding is an accepted one.
    pub fn passed(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| finding.accepted.is_some())
    }
}

impl Display for Swept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for assumption in self.assumed.iter().take(ASSUMPTIONS) {
            writeln!(f, "assumed: {assumption}")?;
        }
        if self.assumed.len() > ASSUMPTIONS {
            writeln!(f, "assumed: {} more", self.assumed.len() - ASSUMPTIONS)?;
        }
        let mut open = 0;
        let mut reasons = BTreeSet::new();
        for finding in &self.findings {
            let Some(reason) = &finding.accepted else {
                open += 1;
                writeln!(f, "{finding}")?;
                continue;
            };
            let names = finding.also.iter().chain([&finding.name]);
            reasons.extend(names.map(|name| (name, reason)));
        }
        for (name, reason) in reasons {
            writeln!(f, "accepted {name}: {reason}")?;
        }
        if self.sampled < self.effects {
            writeln!(
                f,
                "sampled {} of {}; each of the others is like one of those",
                self.sampled,
                count(self.effects, "effect")
            )?;
        }
        for warning in &self.warnings {
            writeln!(f, "warning: {warning}")?;
        }
        write!(
            f,
            "{} tried, {}, {}",
            count(self.writes, "write"),
            count(self.runs, "run"),
            count(open, "finding")
        )?;
        match self.findings.len() - open {
            0 => writeln!(f),
            accepted => writeln!(f, ", {accepted} accepted"),
        }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "finding {}", self.name)?;
        if let Some(place) = &self.place {
            writeln!(f, "  in {place}")?;
        }
        if let Some(cause) = &self.cause {
            writeln!(f, "  {cause}")?;
        }
        writeln!(f, "  {}", self.what)?;
        for line in self.difference.lines() {
            writeln!(f, "    {line}")?;
        }
        writeln!(f, "  to mend it: {}", self.remedy)?;
        if self.runs > 1 {
            write!(f, "  {} have this cause", count(self.runs, "run"))?;
            match self.also.as_slice() {
                [] => writeln!(f)?,
                names => writeln!(f, ", also as {}", names.join(", "))?,
            }
        }
        if let Some(path) = &self.recording {
            writeln!(f, "  recording: {}", path.display())?;
        }
        Ok(())
    }
}
