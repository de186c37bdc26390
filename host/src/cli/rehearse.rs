//! `windlass rehearse`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;
use serde_json::json;
use windlass::arguments::with::With;
use windlass::{Cluster, Loader, Operation, Rehearsal, Rehearsed, RehearsedHook, Sweep};

use crate::flags::{self, Printing};
use crate::kubeconfig::ClusterFlags;
use crate::signals;
use crate::sweep::{Extent, acceptance};
use crate::terminal::Terminal;

#[derive(Args)]
#[command(mut_group("Extent", |flags| flags.requires("sweep")))]
pub struct Rehearse {
    /// What to play; `sync` is Argo CD's
    #[arg(value_parser = operation())]
    operation: Operation,
    /// The release's namespace [default: the one that the chart was rendered for]
    #[arg(short, long)]
    namespace: Option<String>,
    /// YAML files with the objects that stand in the cluster, which is in memory
    #[arg(long, value_name = "PATH")]
    objects: Vec<PathBuf>,
    /// Play on the live cluster, and keep every write in memory
    #[arg(long, conflicts_with = "objects")]
    dry_run: bool,
    /// Also break every effect of each hook in turn, and check that it copes
    #[arg(long)]
    sweep: bool,
    #[command(flatten)]
    extent: Extent,
    /// Accept the sweep's findings of this name, in which * stands for any one part
    #[arg(long, value_name = "NAME=REASON", value_parser = acceptance, requires = "sweep")]
    accept: Vec<(String, String)>,
    /// Record the sweep's findings, in a folder for each Job below this one
    #[arg(long, value_name = "DIR", requires = "sweep")]
    recordings: Option<PathBuf>,
    /// Write a JUnit report too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    kubeconfig: ClusterFlags,
}

/// A report's own fields, and its verdict.
#[derive(Serialize)]
struct Judged<T> {
    passed: bool,
    #[serde(flatten)]
    report: T,
}

impl Rehearse {
    /// Returns the exit status.
    pub async fn run(self, loader: &Loader, terminal: &Terminal, verbose: bool) -> Result<u8> {
        ensure!(
            !io::stdin().is_terminal(),
            "the rendered chart goes on standard input, as in `helm template demo ./shop | windlass rehearse {}`",
            self.operation
        );
        let mut rehearsal = Rehearsal::new(self.operation, io::stdin(), "standard input")?
            .with(self.namespace.as_ref(), Rehearsal::namespace)
            .with(self.cluster(terminal)?, Rehearsal::on)
            .loader(loader.clone())
            .cancel_on(signals::token()?);
        if self.sweep {
            rehearsal = rehearsal.sweep(self.sweep_settings(terminal));
        }
        let printer = terminal.clone();
        let rehearsal = rehearsal.on_hook(move |report| {
            let passed = report.passed();
            // If the output is lost, printing the verdict fails too.
            _ = printer.result("hook", told(report, verbose), &Judged { passed, report });
        });

        let rehearsed = rehearsal.run().await?;

        let mut verdict = json!(rehearsed);
        verdict["hooks"] = rehearsed.hooks.len().into();
        verdict["passed"] = rehearsed.passed().into();
        terminal.result("rehearsed", &rehearsed, &verdict)?;
        if let Some(path) = &self.junit {
            std::fs::write(path, junit(&rehearsed, verbose).to_string()?)
                .with_context(|| path.display().to_string())?;
        }
        Ok(u8::from(!rehearsed.passed()))
    }

    fn cluster(&self, terminal: &Terminal) -> Result<Option<Cluster>> {
        if self.dry_run {
            return Ok(Some(self.kubeconfig.cluster()));
        }
        ensure!(
            self.kubeconfig.kubeconfig.is_none() && self.kubeconfig.context.is_none(),
            "a rehearsal asks a cluster only with --dry-run, so --kubeconfig and --context need that too"
        );
        if self.objects.is_empty() {
            return Ok(None);
        }
        Ok(Some(Cluster::in_memory(flags::objects(
            &self.objects,
            terminal,
        )?)))
    }

    fn sweep_settings(&self, terminal: &Terminal) -> impl Fn(Sweep, &str) -> Sweep + use<> {
        let (accepted, recordings) = (self.accept.clone(), self.recordings.clone());
        let (extent, terminal) = (self.extent, terminal.clone());
        move |mut sweep, job| {
            for (name, reason) in &accepted {
                sweep = sweep.accept(name, reason);
            }
            let folder = recordings.as_ref().map(|folder| folder.join(job));
            let terminal = terminal.clone();
            extent
                .apply(sweep)
                .with(folder, Sweep::recordings)
                .on_progress(move |done, total| terminal.progress(done, total))
        }
    }
}

fn told(hook: &RehearsedHook, verbose: bool) -> String {
    if verbose {
        format!("{hook:#}")
    } else {
        hook.to_string()
    }
}

fn operation() -> impl TypedValueParser<Value = Operation> {
    let names = Operation::ALL.iter().map(|operation| operation.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Operation>())
}

/// A test case for each hook, and one for the rest of the chart.
fn junit(rehearsed: &Rehearsed, verbose: bool) -> Report {
    let mut suite = TestSuite::new(rehearsed.operation.name());
    for hook in &rehearsed.hooks {
        let mut case = test_case(&hook.object, hook.failure(), told(hook, verbose));
        if let Some(why) = &hook.skipped {
            case.status = TestCaseStatus::skipped();
            case.status.set_message(why.as_str());
        }
        case.set_classname(hook.source.as_str()).set_time(hook.took);
        suite.add_test_case(case);
    }
    let problem = rehearsed.problems.first().cloned();
    suite.add_test_case(test_case("the chart", problem, rehearsed.to_string()));
    let mut report = Report::new("windlass");
    report.add_test_suite(suite);
    report
}

fn test_case(name: &str, failure: Option<String>, told: String) -> TestCase {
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
