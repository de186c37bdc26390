//! `windlass undo`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use console::Style;
use windlass::arguments::bounds::Bounds;
use windlass::arguments::turn::Turn;
use windlass::arguments::with::With;
use windlass::{Call, Ceiling, Loader, Undo};

use crate::flags::Printing;
use crate::kubeconfig::ClusterFlags;
use crate::task;
use crate::terminal::Terminal;

#[derive(Args)]
pub struct UndoFlags {
    /// The recording of a run in a cluster
    recording: PathBuf,
    /// Write. Without this, it is a dry run
    #[arg(long)]
    yes: bool,
    /// Read the cluster, keep every write in memory, and print the diff, even with --yes
    #[arg(long)]
    dry_run: bool,
    /// Roles and ClusterRoles, or an `allow` list, that limit the undo
    #[arg(long, value_name = "FILE")]
    allow: Option<PathBuf>,
    /// The namespace of the rules in --allow that name none [default: the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Record the undo, for `show` and `test`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    kubeconfig: ClusterFlags,
    #[command(flatten)]
    bounds: Bounds,
}

impl UndoFlags {
    /// Returns the exit status.
    pub async fn run(self, loader: &Loader, terminal: &Terminal) -> Result<u8> {
        if let Some(record) = &self.record {
            let mut inputs = self.kubeconfig.chosen().paths();
            inputs.push(self.recording.clone());
            inputs.extend(self.allow.clone());
            task::check_record(record, &inputs)?;
        }
        let undo = Undo::read(&self.recording)?;
        let mut call = self.bounds.apply(undo.call(loader)?);
        if let Some(allow) = &self.allow {
            let namespace = match self.namespace {
                Some(given) => Some(given),
                None => self.kubeconfig.chosen().namespace()?,
            };
            call = call
                .allow(Ceiling::read(allow)?)
                .with(namespace, Call::namespace);
        }
        terminal.result("plan", &undo, &undo)?;

        let call = call
            .dry_run(self.dry_run || !self.yes)
            .with(self.record, Call::record);
        let status = task::follow(call, &Turn::Now, self.kubeconfig.cluster(), terminal).await?;
        if !self.yes && !self.dry_run {
            terminal.say(
                &Style::new().bold(),
                "nothing was written; pass --yes to carry the plan out",
            );
        }
        Ok(status)
    }
}
