//! The flags that keep a run in the cluster.

use clap::Args;

use crate::arguments::with::With;
use crate::keep::record::Record;

#[derive(Args)]
#[command(next_help_heading = "The record, which `history` reads")]
pub struct Keeping {
    /// Keep the run in this Secret, in the release's namespace
    #[arg(
        long,
        value_name = "SECRET",
        requires = "namespace",
        conflicts_with = "keep_secrets"
    )]
    keep_in: Option<String>,
    /// The ConfigMap that owns that Secret; while it is missing, a clean run that changed nothing of others' is not kept
    #[arg(long, value_name = "CONFIGMAP", requires = "keep_in")]
    anchor: Option<String>,
    /// The release's revision
    #[arg(long, value_name = "N", requires = "keep_in")]
    revision: Option<u32>,
}

impl Keeping {
    pub fn record(&self, namespace: &str) -> Option<Record> {
        let record = Record::new(namespace, self.keep_in.as_ref()?)
            .with(self.anchor.as_ref(), Record::anchor)
            .with(self.revision, Record::revision);
        Some(record)
    }
}
