//! What several commands do with their flags for output and for a cluster.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use windlass::arguments::input::Input;
use windlass::arguments::with::With;
use windlass::{Call, Snapshot};

use crate::kubeconfig::ClusterFlags;
use crate::terminal::{Format, Terminal};

#[derive(Args)]
pub struct Printing {
    /// How to print
    #[arg(
        short,
        long = "output",
        value_name = "FORMAT",
        value_enum,
        default_value_t
    )]
    pub output: Format,
}

/// Gives a call the context's namespace, unless `-n` names one. The kubeconfig is read only then.
pub fn in_context(call: Call, input: &Input, kubeconfig: &ClusterFlags) -> Result<Call> {
    if input.namespace.is_some() {
        return Ok(call);
    }
    Ok(call.with(kubeconfig.chosen().namespace()?, Call::default_namespace))
}

/// The objects of `--objects`. An empty dump is more often a command that failed than an empty cluster.
pub fn objects(paths: &[PathBuf], terminal: &Terminal) -> Result<Snapshot> {
    let warn = |path: &Path| terminal.warn(&format!("{} holds no object", path.display()));
    Ok(Snapshot::read_noting_empty(paths, warn)?)
}
