//! `windlass test`: a chart's tests, or replaying recordings.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;
use windlass::arguments::with::With;
use windlass::{Error, Loader, Report, Suite, TestedChart};

use crate::flags::Printing;
use crate::junit;
use crate::terminal::Terminal;
use crate::test_chart::{self, ChartFlags, is_chart};

#[derive(Args)]
pub struct Test {
    /// Charts, recordings, or folders of recordings
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The build for the recordings of the guest of the same name. Only a bundled guest needs none
    #[arg(long, value_name = "GUEST")]
    guest: Vec<String>,
    /// Run the scripts and files in this folder [default: each recording's own copies]
    #[arg(long, value_name = "DIR")]
    files: Option<PathBuf>,
    /// Write a JUnit report too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    for_charts: ChartFlags,
}

impl Test {
    /// The exit status is the highest that any one chart or replay would have had.
    pub async fn run(self, loader: &Loader, terminal: &Terminal) -> Result<u8> {
        let paths = self.paths.iter().cloned();
        let (charts, recordings): (Vec<_>, Vec<_>) = paths.partition(|path| is_chart(path));
        ensure!(
            !charts.is_empty() || !self.for_charts.are_given(),
            "--real, --sweep, --filter and --coverage are for a chart, and no path here is a folder with a Chart.yaml"
        );
        ensure!(
            !recordings.is_empty() || (self.guest.is_empty() && self.files.is_none()),
            "--guest and --files are for recordings; a chart's hook files name their own"
        );
        let tested = self.for_charts.run(&charts, loader, terminal).await?;
        let mut status = u8::from(!tested.iter().all(TestedChart::passed));
        let mut suites: Vec<TestSuite> = tested.iter().map(test_chart::junit).collect();
        if !recordings.is_empty() {
            let report = self.replay(&recordings, loader, terminal).await?;
            let errors = report
                .verdicts
                .iter()
                .filter_map(|verdict| verdict.error.as_ref());
            status = errors.map(Error::exit_code).fold(status, u8::max);
            suites.push(suite(&report));
        }
        if let Some(path) = &self.junit {
            junit::write(path, suites)?;
        }
        Ok(status)
    }

    async fn replay(
        &self,
        recordings: &[PathBuf],
        loader: &Loader,
        terminal: &Terminal,
    ) -> Result<Report> {
        let mut suite = Suite::new(recordings)
            .loader(loader.clone())
            .with(self.files.clone(), Suite::files);
        for guest in &self.guest {
            suite = suite.guest(&loader.load(guest).await?);
        }
        let report = suite.run().await?;
        let verdicts = report
            .verdicts
            .iter()
            .map(|verdict| json!({"path": verdict.path, "error": verdict.error.as_ref().map(Error::to_string), "ownCopies": verdict.own_copies}));
        terminal.result(
            "tested",
            &report,
            &json!({"recordings": verdicts.collect::<Vec<_>>()}),
        )?;
        Ok(report)
    }
}

fn suite(report: &Report) -> TestSuite {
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
    suite
}
