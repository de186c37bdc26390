//! `windlass rbac`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use windlass::arguments::bounds::Bounds;
use windlass::arguments::input::Input;
use windlass::arguments::with::With;
use windlass::{Call, Guest, Loader, Snapshot, to_yaml_documents};

use crate::flags::{self, Printing};
use crate::guests::Selection;
use crate::kubeconfig::ClusterFlags;
use crate::terminal::Terminal;

/// What `rbac` and `job` share.
#[derive(Args)]
pub struct Deploying {
    #[command(flatten)]
    pub selection: Selection,
    /// The first migration to cover [default: the guest's first]
    #[arg(long, value_name = "N", conflicts_with = "task")]
    from: Option<u32>,
    /// YAML files with the CRDs of the kinds that the task applies
    #[arg(long, value_name = "PATH")]
    objects: Vec<PathBuf>,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    kubeconfig: ClusterFlags,
}

#[derive(Args)]
pub struct RbacFlags {
    /// Print the `allow` list of a hook file, in place of roles
    #[arg(long)]
    rules: bool,
    #[command(flatten)]
    pub deploying: Deploying,
    #[command(flatten)]
    bounds: Bounds,
}

impl Deploying {
    pub fn call(&self, guest: &Guest, terminal: &Terminal) -> Result<Call> {
        let call = self.input.apply(self.selection.call(guest))?;
        let terminal = terminal.clone();
        Ok(flags::in_context(call, &self.input, &self.kubeconfig)?
            .with(self.from, Call::first_migration)
            .on_event(move |event| terminal.event(event)))
    }

    pub fn definitions(&self) -> Result<Snapshot> {
        Ok(Snapshot::read(&self.objects)?)
    }
}

impl RbacFlags {
    pub async fn run(self, loader: &Loader, terminal: &Terminal) -> Result<()> {
        let guest = self.deploying.selection.load(loader).await?;
        let call = self.bounds.apply(self.deploying.call(&guest, terminal)?);
        let definitions = self.deploying.definitions()?;
        if !self.rules {
            return print_objects(&call.rbac(&definitions)?, terminal);
        }
        let document = json!({"allow": call.allow_list(&definitions)?});
        let text = to_yaml_documents(std::slice::from_ref(&document));
        terminal.result("rules", text.trim_start_matches("---\n"), &document)
    }
}

pub fn print_objects(objects: &[Value], terminal: &Terminal) -> Result<()> {
    terminal.result(
        "objects",
        to_yaml_documents(objects),
        &json!({"objects": objects}),
    )
}
