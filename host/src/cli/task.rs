//! Running `render`, `run` or `migrate` from this machine.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use console::Style;
use windlass::arguments::task::{Running, TaskCommand};
use windlass::arguments::turn::Turn;
use windlass::arguments::version::VERSION;
use windlass::{Call, Cluster, Loader};

use crate::flags::{self, Printing};
use crate::kubeconfig::ClusterFlags;
use crate::signals;
use crate::terminal::Terminal;

/// The flags that a Job has no use for.
#[derive(Args)]
pub struct LocalFlags {
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    kubeconfig: ClusterFlags,
    /// Run against the objects in these YAML files or recordings, in memory
    #[arg(long, value_name = "PATH", conflicts_with_all = ["replay", "kubeconfig", "context"])]
    objects: Vec<PathBuf>,
    /// Run against a recording; exit 3 if the run differs from it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kubeconfig", "context", "turn"])]
    replay: Option<PathBuf>,
}

/// Returns the exit status.
pub async fn run(
    task: &TaskCommand<LocalFlags>,
    loader: &Loader,
    terminal: &Terminal,
) -> Result<u8> {
    if let Some(record) = &task.running().record {
        check_record(record, &inputs(task)?)?;
    }
    mention_an_older_library(task.running(), terminal);
    let (input, local) = (&task.running().input, &task.running().more);
    let guest = loader.load(task.guest()).await;
    let mut call = match guest.and_then(|guest| task.call(&guest)) {
        Ok(call) => call,
        Err(error) => {
            keep_failure(task.running(), &error, terminal).await;
            return Err(error.into());
        }
    };
    let cluster = match (&local.replay, local.objects.as_slice()) {
        (Some(recording), _) => Cluster::replay(recording),
        (None, []) => {
            call = flags::in_context(call, input, &local.kubeconfig)?;
            local.kubeconfig.cluster()
        }
        (None, paths) => Cluster::in_memory(flags::objects(paths, terminal)?),
    };
    follow(call, &task.running().turn.turn(), cluster, terminal).await
}

/// Runs a call until it ends or a signal comes, prints its events and its outcome, and returns the exit status.
pub async fn follow(call: Call, turn: &Turn, cluster: Cluster, terminal: &Terminal) -> Result<u8> {
    let (listener, printer) = terminal.follow();
    let call = call.cancel_on(signals::token()?).on_event(listener);
    let outcome = turn.run(call, cluster).await;
    printer
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    terminal.finish(outcome?)
}

async fn keep_failure(running: &Running<LocalFlags>, error: &windlass::Error, terminal: &Terminal) {
    let local = &running.more;
    if local.replay.is_none() && local.objects.is_empty() {
        for warning in running
            .keep_failure(error, &local.kubeconfig.cluster())
            .await
        {
            terminal.warn(&warning);
        }
    }
}

/// The Job of an older library works, and lacks the checks that have come since. The first named no version.
fn mention_an_older_library(running: &Running<LocalFlags>, terminal: &Terminal) {
    if running.job.is_some() && running.needs_windlass.as_deref() != Some(VERSION) {
        let advice = format!(
            "this Job is from a library older than windlass {VERSION}; run `windlass init` again in its chart"
        );
        terminal.say(&Style::new(), &advice);
    }
}

fn inputs(task: &TaskCommand<LocalFlags>) -> Result<Vec<PathBuf>> {
    let (running, local) = (task.running(), &task.running().more);
    let mut inputs = running.input.paths()?;
    inputs.push(task.guest().into());
    inputs.extend(running.allow.clone());
    inputs.extend(local.objects.clone());
    inputs.extend(local.replay.clone());
    inputs.extend(local.kubeconfig.chosen().paths());
    Ok(inputs)
}

/// Refuses a `--record` that would overwrite one of the call's inputs.
pub fn check_record(record: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(record) = record.canonicalize() else {
        return Ok(());
    };
    let is_recording = record
        .extension()
        .is_some_and(|extension| extension == "jsonl");
    for input in inputs.iter().filter_map(|input| input.canonicalize().ok()) {
        let is_input = record == input || (record.starts_with(&input) && !is_recording);
        ensure!(
            !is_input,
            "--record: {} is an input of this call, and would be overwritten",
            record.display()
        );
    }
    Ok(())
}
