//! `windlass rehearse`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use quick_junit::{TestCaseStatus, TestSuite};
use serde::Serialize;
use serde_json::json;
use windlass::arguments::with::With;
use windlass::{Cluster, Loader, Operation, Rehearsal, Rehearsed, RehearsedHook};

use crate::flags::{self, Printing};
use crate::junit::{self, test_case};
use crate::kubeconfig::ClusterFlags;
use crate::signals;
use crate::sweep::Sweeping;
use crate::terminal::Terminal;

#[derive(Args)]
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
    #[command(flatten)]
    sweeping: Sweeping,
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
        let rehearsal = Rehearsal::new(self.operation, io::stdin(), "standard input")?
            .with(self.namespace.as_ref(), Rehearsal::namespace)
            .with(self.cluster(terminal)?, Rehearsal::on)
            .with(self.sweeping.settings(terminal), Rehearsal::sweep)
            .loader(loader.clone())
            .cancel_on(signals::token()?);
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
            junit::write(path, [suite(&rehearsed, verbose)])?;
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
fn suite(rehearsed: &Rehearsed, verbose: bool) -> TestSuite {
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
    suite
}
