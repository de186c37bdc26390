//! What a chart's tests found.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use windlass_core::text::count;

use crate::rehearse::operation::Operation;
use crate::rehearse::report::{RehearsedHook, paragraph};

/// The result of [`ChartTests`](crate::ChartTests). It prints as what no test has used, and a last line with the verdict.
/// Secrets are redacted, but escape the text before it meets a terminal.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[must_use]
pub struct TestedChart {
    /// The chart's folder.
    pub chart: PathBuf,
    /// Whether real Helm and a real apiserver played the tests.
    pub real: bool,
    /// Each test, in order.
    pub tests: Vec<Tested>,
    /// What the tests have used of the chart.
    pub coverage: Coverage,
}

/// One test. It prints as one line if it has passed, and otherwise with the step that did not.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Tested {
    /// Its name.
    pub about: String,
    /// Its file and line.
    pub place: String,
    /// Its steps, up to the first that did not go as expected.
    pub steps: Vec<PlayedStep>,
    /// How long it took.
    #[serde(skip)]
    pub took: Duration,
}

/// One step of a test.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PlayedStep {
    /// What was played.
    pub operation: Operation,
    /// Why Helm or a hook failed, which the test may expect.
    pub failure: Option<String>,
    /// The names of the chart's hooks that ran.
    pub ran: Vec<String>,
    /// How many writes they made.
    pub writes: usize,
    /// What they warned of, and what they said that they left behind.
    pub warnings: Vec<String>,
    /// What may be wrong with the chart, or was only assumed of the cluster.
    pub doubts: Vec<String>,
    /// All that each hook did.
    pub hooks: Vec<RehearsedHook>,
    /// Where the step did not go as expected.
    pub mismatches: Vec<Mismatch>,
}

/// What a test expected, beside what it found.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// What it is about.
    pub what: String,
    /// What should be.
    pub expected: String,
    /// What is.
    pub found: String,
}

/// What the tests have used of a chart. It prints as what they have not.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Coverage {
    /// The hook files of which no hook ran.
    pub unrun_hook_files: Vec<PathBuf>,
    /// For each script, the lines on which a statement begins, and how many runs reached each.
    pub lines: BTreeMap<PathBuf, BTreeMap<u32, u32>>,
    /// What the hooks that ran may do, and never did.
    pub unused_rules: Vec<UnusedRule>,
}

/// The verbs of a rule that no request needed.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct UnusedRule {
    /// The file that it comes from.
    pub hook_file: PathBuf,
    /// The verbs.
    pub verbs: Vec<String>,
    /// The resource, and any names.
    pub objects: String,
}

impl TestedChart {
    /// Whether every test has passed, and some hook ran.
    pub fn passed(&self) -> bool {
        self.tests.iter().all(Tested::passed) && self.problem().is_none()
    }

    /// What is wrong with the whole run, apart from any one test.
    pub fn problem(&self) -> Option<&'static str> {
        let is_idle = self.steps().all(|step| step.ran.is_empty());
        is_idle.then_some("no hook ran in any test, so the tests show nothing of the hooks")
    }

    fn steps(&self) -> impl Iterator<Item = &PlayedStep> {
        self.tests.iter().flat_map(|test| &test.steps)
    }
}

impl Tested {
    /// Whether each step went as expected.
    pub fn passed(&self) -> bool {
        self.failure().is_none()
    }

    /// The first thing that did not, on one line.
    pub fn failure(&self) -> Option<String> {
        let step = self.steps.last()?;
        let Mismatch {
            what,
            expected,
            found,
        } = step.mismatches.first()?;
        let (number, operation) = (self.steps.len(), step.operation);
        let told =
            format!("step {number}, {operation}: {what}: expected {expected}; found {found}");
        Some(told.replace('\n', " "))
    }
}

impl Mismatch {
    pub(crate) fn new(
        what: impl Into<String>,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> Self {
        Self {
            what: what.into(),
            expected: expected.into(),
            found: found.into(),
        }
    }
}

impl Coverage {
    /// The scripts' lines, as an LCOV tracefile.
    pub fn lcov(&self) -> String {
        let mut text = String::new();
        for (script, lines) in &self.lines {
            _ = writeln!(text, "SF:{}", script.display());
            for (line, runs) in lines {
                _ = writeln!(text, "DA:{line},{runs}");
            }
            let reached = lines.values().filter(|&&runs| runs > 0).count();
            _ = writeln!(text, "LF:{}\nLH:{reached}\nend_of_record", lines.len());
        }
        text
    }
}

impl Display for TestedChart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let doubts: BTreeSet<&String> = self.steps().flat_map(|step| &step.doubts).collect();
        for doubt in doubts {
            paragraph(f, 0, format_args!("warning: {doubt}"))?;
        }
        write!(f, "{}", self.coverage)?;
        if let Some(problem) = self.problem() {
            writeln!(f, "problem: {problem}")?;
        }
        let failed = self.tests.iter().filter(|test| !test.passed()).count();
        let ran = self.steps().map(|step| step.ran.len()).sum();
        write!(
            f,
            "{} {}: {}, {failed} failed, {}",
            self.chart.display(),
            if self.passed() { "passes" } else { "fails" },
            count(self.tests.len(), "test"),
            count(ran, "hook run"),
        )?;
        if self.real {
            writeln!(f, ", through Helm on a real apiserver")
        } else {
            writeln!(f, ", in memory; --real asks Helm and a real apiserver")
        }
    }
}

impl Display for Tested {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(step) = self.steps.last().filter(|_| !self.passed()) else {
            return paragraph(f, 0, format_args!("ok      {}", self.about.trim()));
        };
        paragraph(f, 0, format_args!("FAILED  {}", self.about.trim()))?;
        let (number, operation) = (self.steps.len(), step.operation);
        paragraph(
            f,
            2,
            format_args!("{}, step {number}: {operation}", self.place),
        )?;
        let hooks = step.hooks.iter().map(ToString::to_string);
        for part in step.mismatches.iter().map(ToString::to_string).chain(hooks) {
            part.lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        Ok(())
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        paragraph(f, 0, &self.what)?;
        paragraph(f, 2, format_args!("expected: {}", self.expected))?;
        paragraph(f, 2, format_args!("found:    {}", self.found))
    }
}

impl Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for file in &self.unrun_hook_files {
            paragraph(f, 0, format_args!("never ran: {}", file.display()))?;
        }
        for (script, lines) in &self.lines {
            let lines: Vec<(&u32, &u32)> = lines.iter().collect();
            let stretches = lines.chunk_by(|a, b| (*a.1 == 0) == (*b.1 == 0));
            let unrun: Vec<String> = stretches
                .filter(|stretch| *stretch[0].1 == 0)
                .map(|stretch| match stretch {
                    [(first, _), .., (last, _)] => format!("{first}-{last}"),
                    only => only[0].0.to_string(),
                })
                .collect();
            if !unrun.is_empty() {
                let (script, unrun) = (script.display(), unrun.join(", "));
                paragraph(f, 0, format_args!("never ran: {script}:{unrun}"))?;
            }
        }
        for UnusedRule {
            hook_file,
            verbs,
            objects,
        } in &self.unused_rules
        {
            let (file, verbs) = (hook_file.display(), verbs.join(", "));
            paragraph(f, 0, format_args!("never used: {file}: {verbs} {objects}"))?;
        }
        Ok(())
    }
}
