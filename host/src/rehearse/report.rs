//! What a rehearsal found.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::Serialize;
use windlass_core::event::Event;
use windlass_core::outcome::Outcome;
use windlass_core::text::{count, on_one_line};

use crate::rehearse::operation::Operation;
use crate::sweep::findings::Swept;

/// The lines of the longest diff that is printed whole, and those that are printed of a longer one.
const LONG_DIFF: usize = 60;
const DIFF_HEAD: usize = 10;

/// The result of a [`Rehearsal`](crate::Rehearsal). It prints as what concerns the whole chart, and a last line with
/// the verdict. Secrets are redacted, but escape the text before it meets a terminal.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[must_use]
pub struct Rehearsed {
    /// What was played.
    pub operation: Operation,
    /// The release's namespace.
    pub namespace: String,
    /// The hooks that were reached, and the chart's other windlass Jobs, in order.
    pub hooks: Vec<RehearsedHook>,
    /// What is wrong with the chart, apart from any one hook.
    pub problems: Vec<String>,
    /// What may be wrong with it.
    pub warnings: Vec<String>,
    /// The objects that were deleted because the chart no longer has them, each as `Kind namespace/name`.
    pub pruned: Vec<String>,
    /// Whether an upgrade was played as the retry of a failed install.
    pub retried: bool,
    /// Whether Helm would have stopped before the end.
    pub stopped: bool,
}

/// One hook, or one windlass Job that is no hook. It prints as a heading, with all that it did below. A long
/// diff is summed up, unless it is printed with `{:#}`.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RehearsedHook {
    /// Its phase. A Job that is no hook has none.
    pub phase: Option<String>,
    /// `Kind namespace/name`.
    pub object: String,
    /// Its hook file or template.
    pub source: String,
    /// Why it was not run.
    pub skipped: Option<String>,
    /// What its run said. Each change is an [`Event::Diff`].
    pub events: Vec<Event>,
    /// What the controllers were taken to do, so that its waits were met.
    pub assumed: Vec<String>,
    /// How its run ended, if it began.
    pub outcome: Option<Outcome>,
    /// What is wrong with it, apart from how its run ended.
    pub problems: Vec<String>,
    /// What may be wrong with it.
    pub warnings: Vec<String>,
    /// Its sweep, if one was asked for and there was something to sweep.
    pub swept: Option<Swept>,
    /// How long it took to rehearse.
    #[serde(skip)]
    pub took: Duration,
}

impl Rehearsed {
    /// Whether nothing is wrong with the chart or with any hook.
    pub fn passed(&self) -> bool {
        self.problems.is_empty() && self.hooks.iter().all(RehearsedHook::passed)
    }
}

impl RehearsedHook {
    /// Whether nothing is wrong with it.
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
            && self.outcome.as_ref().is_none_or(Outcome::is_done)
            && self.swept.as_ref().is_none_or(Swept::passed)
    }

    /// The first thing that is wrong with it.
    pub fn failure(&self) -> Option<String> {
        let failed = self.outcome.as_ref().filter(|outcome| !outcome.is_done());
        let found = self.swept.as_ref().filter(|swept| !swept.passed());
        let first = self.problems.first().cloned();
        first
            .or_else(|| failed.map(Outcome::to_string))
            .or_else(|| found.map(|_| "the sweep has findings".to_owned()))
    }
}

impl Display for Rehearsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.retried {
            writeln!(
                f,
                "no revision has been deployed, so this upgrade retries the install, with the hook files of an install"
            )?;
        }
        for object in &self.pruned {
            paragraph(f, 0, format_args!("pruned {object}"))?;
        }
        for warning in &self.warnings {
            paragraph(f, 0, format_args!("warning: {warning}"))?;
        }
        for problem in &self.problems {
            paragraph(f, 0, format_args!("problem: {problem}"))?;
        }
        let how_many = |is_one: fn(&RehearsedHook) -> bool| {
            self.hooks.iter().filter(|hook| is_one(hook)).count()
        };
        let skipped = how_many(|hook| hook.skipped.is_some());
        write!(
            f,
            "the {} in {} {}: {} played, {} failed, {skipped} skipped",
            self.operation,
            self.namespace,
            if self.passed() { "passes" } else { "fails" },
            count(self.hooks.len() - skipped, "hook"),
            how_many(|hook| !hook.passed()),
        )?;
        if self.stopped {
            f.write_str("; it stops there, and nothing later runs")?;
        }
        writeln!(
            f,
            ". This is a model's verdict; `windlass test --real` asks Helm and a real apiserver"
        )
    }
}

impl Display for RehearsedHook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phase = self.phase.as_deref().unwrap_or("with the release");
        let heading = format!("{phase}: {} ({})", self.object, self.source);
        writeln!(f, "{}", on_one_line(&heading))?;
        let is_whole = f.alternate();
        for line in self.events.iter().filter_map(|event| told(event, is_whole)) {
            paragraph(f, 2, line.trim_end())?;
        }
        let lists = [
            ("skipped", self.skipped.as_slice()),
            ("assumed", &self.assumed),
            ("warning", &self.warnings),
            ("problem", &self.problems),
        ];
        for (label, lines) in lists {
            for line in lines {
                paragraph(f, 2, format_args!("{label}: {line}"))?;
            }
        }
        if let Some(outcome) = &self.outcome {
            paragraph(f, 2, outcome)?;
        }
        if let Some(swept) = &self.swept {
            paragraph(f, 2, format_args!("sweep:\n{swept}"))?;
        }
        Ok(())
    }
}

fn told(event: &Event, is_whole: bool) -> Option<String> {
    Some(match event {
        Event::Migration { number, about, .. } => format!("migration {number}: {about}"),
        Event::Info { message, .. } => format!("log: {message}"),
        Event::Warning { message, .. } => format!("warning: {message}"),
        Event::Residue { object, why, .. } => format!("left behind: {object}: {why}"),
        Event::Diff {
            change,
            object,
            diff,
            ..
        } => match is_whole || diff.lines().count() <= LONG_DIFF {
            true => format!("{change} {object}\n{diff}"),
            false => format!("{change} {object}\n{}", summed_up(diff)),
        },
        _ => return None,
    })
}

fn summed_up(diff: &str) -> String {
    let head: Vec<&str> = diff.lines().take(DIFF_HEAD).collect();
    let rest = || diff.lines().skip(DIFF_HEAD);
    let [added, removed] = ['+', '-'].map(|sign| rest().filter(|it| it.starts_with(sign)).count());
    format!(
        "{}\n… and {} more lines, {added} added and {removed} removed; -v prints them",
        head.join("\n"),
        rest().count()
    )
}

/// Further lines are indented below the first, so that no text of a chart's or a guest's can pass for a line of ours.
pub(crate) fn paragraph(
    f: &mut fmt::Formatter<'_>,
    indent: usize,
    text: impl Display,
) -> fmt::Result {
    for (number, line) in text.to_string().lines().enumerate() {
        let width = if number == 0 { indent } else { indent + 4 };
        writeln!(f, "{:width$}{line}", "")?;
    }
    Ok(())
}
