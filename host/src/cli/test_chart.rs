//! `windlass test`, for a folder that is a chart.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use quick_junit::TestSuite;
use serde_json::json;
use windlass::arguments::with::With;
use windlass::{ChartTests, Loader, TestedChart};

use crate::junit::test_case;
use crate::signals;
use crate::sweep::Sweeping;
use crate::terminal::Terminal;

#[derive(Args)]
#[command(next_help_heading = "For a chart")]
pub struct ChartFlags {
    /// Play the tests through Helm, on an etcd and a kube-apiserver that are started for them
    #[arg(long)]
    real: bool,
    /// Run only the tests that have this in their `about`, or in the name of their file
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Write which lines of the scripts ran, as LCOV
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    #[command(flatten)]
    sweeping: Sweeping,
}

impl ChartFlags {
    pub fn are_given(&self) -> bool {
        self.real || self.filter.is_some() || self.coverage.is_some() || self.sweeping.sweep
    }

    /// Tests each chart, and prints how that goes.
    pub async fn run(
        &self,
        charts: &[PathBuf],
        loader: &Loader,
        terminal: &Terminal,
    ) -> Result<Vec<TestedChart>> {
        let mut all = Vec::new();
        if charts.is_empty() {
            return Ok(all);
        }
        let cancel = signals::token()?;
        for chart in charts {
            let printer = terminal.clone();
            let tests = ChartTests::new(chart)
                .real(self.real)
                .with(self.filter.as_ref(), ChartTests::filter)
                .with(self.sweeping.settings(terminal), ChartTests::sweep)
                .loader(loader.clone())
                .cancel_on(cancel.clone())
                .on_test(move |tested| {
                    let mut fields = json!(tested);
                    fields["passed"] = tested.passed().into();
                    // If the output is lost, printing the verdict fails too.
                    _ = printer.result("test", tested, &fields);
                });
            let tested = tests.run().await?;
            let verdict = json!({
                "chart": tested.chart, "real": tested.real, "passed": tested.passed(), "problem": tested.problem(),
                "tests": tested.tests.len(), "coverage": tested.coverage,
            });
            terminal.result("chartTested", &tested, &verdict)?;
            all.push(tested);
        }
        if let Some(path) = &self.coverage {
            let lcov: String = all.iter().map(|tested| tested.coverage.lcov()).collect();
            std::fs::write(path, lcov).with_context(|| path.display().to_string())?;
        }
        Ok(all)
    }
}

pub fn is_chart(path: &Path) -> bool {
    path.join("Chart.yaml").is_file()
}

/// A test case for each test, and one for the whole run if that has a problem of its own.
pub fn junit(tested: &TestedChart) -> TestSuite {
    let mut suite = TestSuite::new(tested.chart.display().to_string());
    for test in &tested.tests {
        let mut case = test_case(test.about.trim(), test.failure(), test.to_string());
        case.set_classname(test.place.as_str()).set_time(test.took);
        suite.add_test_case(case);
    }
    if let Some(problem) = tested.problem() {
        suite.add_test_case(test_case(
            "the chart",
            Some(problem.into()),
            tested.to_string(),
        ));
    }
    suite
}
