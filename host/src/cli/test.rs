//! `windlass test`: replaying recordings, and the report on them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;
use windlass::arguments::with::With;
use windlass::{Error, Loader, Report, Suite};

use crate::flags::Printing;
use crate::terminal::Terminal;

#[derive(Args)]
pub struct Test {
    /// Recordings, or folders of them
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
}

impl Test {
    /// The exit status is the highest that any one replay would have had.
    pub async fn run(self, loader: &Loader, terminal: &Terminal) -> Result<u8> {
        let mut suite = Suite::new(&self.paths)
            .loader(loader.clone())
            .with(self.files, Suite::files);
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
