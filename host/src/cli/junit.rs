//! What the JUnit reports have in common.

use std::path::Path;

use anyhow::{Context, Result};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

pub fn write(path: &Path, suites: impl IntoIterator<Item = TestSuite>) -> Result<()> {
    let mut report = Report::new("windlass");
    report.add_test_suites(suites);
    std::fs::write(path, report.to_string()?).with_context(|| path.display().to_string())
}

/// `told` is the whole story, of which `failure` is the gist.
pub fn test_case(name: &str, failure: Option<String>, told: String) -> TestCase {
    let mut case = TestCase::new(name, TestCaseStatus::success());
    match failure {
        Some(failure) => {
            case.status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            let first_line = failure.lines().next().unwrap_or_default();
            case.status.set_message(first_line).set_description(told);
        }
        None => _ = case.set_system_out(told),
    }
    case
}
