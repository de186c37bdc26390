//! `windlass test` and `windlass sweep`.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;
use windlass::arguments::bounds::Bounds;
use windlass::arguments::input::Input;
use windlass::arguments::with::With;
use windlass::{Error, Report, Suite, Sweep};

use crate::flags::{self, Printing};
use crate::guests::{Selection, loader};
use crate::terminal::Terminal;

#[derive(Args)]
pub struct Test {
    /// Recordings, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A build to try in place of the recorded guest of the same name
    #[arg(long, value_name = "GUEST")]
    guest: Vec<String>,
    /// Write a JUnit report too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct SweepFlags {
    #[command(flatten)]
    selection: Selection,
    /// The YAML files to run on; the task must succeed on them
    #[arg(long, required = true, value_name = "PATH")]
    objects: Vec<PathBuf>,
    #[command(flatten)]
    extent: Extent,
    /// Accept the findings of this name, in which * stands for any one part
    #[arg(long, value_name = "NAME=REASON", value_parser = acceptance)]
    accept: Vec<(String, String)>,
    /// Where the recordings of findings go, in place of those of the last sweep
    #[arg(long, value_name = "DIR", default_value = "findings")]
    recordings: PathBuf,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    bounds: Bounds,
}

/// How much a sweep tries.
#[derive(Args, Clone, Copy)]
pub struct Extent {
    /// How many to try of alike effects, of an object's fields and of second faults [default: 10]
    #[arg(long, value_name = "N")]
    sample: Option<NonZero<usize>>,
    /// With 2, follow each fault by a second one, in the same run or in the next
    #[arg(long, value_name = "1|2", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=2))]
    depth: u8,
    /// Which sample to take of the fields and of the second faults
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Extent {
    pub fn apply(self, sweep: Sweep) -> Sweep {
        sweep
            .with(self.sample, Sweep::sample)
            .depth(self.depth)
            .seed(self.seed)
    }
}

impl Test {
    /// The exit status is the highest that any one replay would have had.
    pub async fn run(self, terminal: &Terminal) -> Result<u8> {
        let mut suite = Suite::new(&self.paths).loader(loader());
        for guest in &self.guest {
            suite = suite.guest(&loader().load(guest).await?);
        }
        let report = suite.run().await?;
        let verdicts = report
            .verdicts
            .iter()
            .map(|verdict| json!({"path": verdict.path, "error": verdict.error.as_ref().map(Error::to_string)}));
        terminal.result(
            "tested",
            &report,
            &json!({"recordings": verdicts.collect::<Vec<_>>()}),
        )?;
        if let Some(path) = &self.junit {
            std::fs::write(path, junit(&report).to_string()?)
                .with_context(|| path.display().to_string())?;
        }
        Ok(report
            .verdicts
            .iter()
            .filter_map(|verdict| Some(verdict.error.as_ref()?.exit_code()))
            .max()
            .unwrap_or(0))
    }
}

impl SweepFlags {
    pub async fn run(self, terminal: &Terminal) -> Result<u8> {
        let call = self.selection.call(&self.selection.load().await?);
        let call = self.bounds.apply(self.input.apply(call)?);
        let watcher = terminal.clone();
        let sweep = Sweep::new(call, flags::objects(&self.objects, terminal)?);
        let sweep = self
            .extent
            .apply(sweep)
            .recordings(&self.recordings)
            .on_progress(move |done, total| watcher.progress(done, total));
        let sweep = self
            .accept
            .iter()
            .fold(sweep, |sweep, (name, reason)| sweep.accept(name, reason));
        let swept = tokio::task::spawn_blocking(|| sweep.run()).await??;
        terminal.result("swept", &swept, &swept)?;
        Ok(u8::from(!swept.passed()))
    }
}

fn junit(report: &Report) -> quick_junit::Report {
    let mut suite = TestSuite::new("recordings");
    for verdict in &report.verdicts {
        let mut status = match verdict.error {
            None => TestCaseStatus::success(),
            Some(Error::Diverged(_)) => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Some(_) => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        if let Some(error) = verdict.error.as_ref().map(Error::to_string) {
            status
                .set_message(error.lines().next().unwrap_or_default())
                .set_description(error.as_str());
        }
        let mut case = TestCase::new(verdict.path.display().to_string(), status);
        case.set_time(verdict.took);
        suite.add_test_case(case);
    }
    let mut junit = quick_junit::Report::new("windlass");
    junit.add_test_suite(suite);
    junit
}

pub fn acceptance(text: &str) -> Result<(String, String)> {
    let (name, reason) = text
        .split_once('=')
        .filter(|(_, reason)| !reason.trim().is_empty())
        .context("give the reason too, as NAME=REASON")?;
    Ok((name.to_owned(), reason.to_owned()))
}
