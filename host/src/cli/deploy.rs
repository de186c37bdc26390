//! `windlass rbac` and `windlass job`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use windlass::arguments::bounds::{Bounds, duration};
use windlass::arguments::input::Input;
use windlass::arguments::with::With;
use windlass::{Call, Job, Snapshot, Values, to_yaml_documents};

use crate::flags::{self, Printing};
use crate::guests::Selection;
use crate::kubeconfig::flags::Kubeconfig;
use crate::terminal::Terminal;

/// What `rbac` and `job` share.
#[derive(Args)]
pub struct Deploying {
    #[command(flatten)]
    selection: Selection,
    /// The first migration to cover [default: the guest's first]
    #[arg(long, value_name = "N", conflicts_with = "task")]
    from: Option<u32>,
    /// YAML files with the CRDs of the kinds that the task applies
    #[arg(long, value_name = "PATH")]
    objects: Vec<PathBuf>,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    kubeconfig: Kubeconfig,
    #[command(flatten)]
    bounds: Bounds,
}

#[derive(Args)]
pub struct RbacFlags {
    /// Print the `allow` list of a hook file, in place of roles
    #[arg(long)]
    rules: bool,
    #[command(flatten)]
    pub deploying: Deploying,
}

#[derive(Args)]
pub struct JobFlags {
    /// The name of the Job and its account [default: the release, the guest, the task and a hash]
    #[arg(long)]
    name: Option<String>,
    /// The Job's place among the chart's hooks; its account and RBAC come before it [default: 10]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    weight: Option<i32>,
    /// A part of a pod template, with `metadata` and `spec`, to merge over the generated one
    #[arg(long, value_name = "FILE")]
    pod: Option<PathBuf>,
    /// The image with the windlass binary [default: windlass:VERSION]
    #[arg(long, env = "WINDLASS_IMAGE")]
    image: Option<String>,
    /// The Helm hook phases, or `none` [default: the task's own, or pre-delete; for migrations, pre-install,pre-upgrade]
    #[arg(long, value_name = "PHASE", value_delimiter = ',')]
    hook: Option<Vec<String>>,
    /// The time that Helm or Flux gives the hook [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    hook_timeout: Option<Duration>,
    /// Print a Helm template, with the release, the namespace and the values of -f left to Helm
    #[arg(long, conflicts_with = "output")]
    template: bool,
    #[command(flatten)]
    pub deploying: Deploying,
}

impl Deploying {
    async fn call(&self, terminal: &Terminal) -> Result<Call> {
        let call = self.selection.call(&self.selection.load().await?);
        let call = flags::in_context(self.input.apply(call)?, &self.input, &self.kubeconfig)?;
        let terminal = terminal.clone();
        Ok(self
            .bounds
            .apply(call)
            .with(self.from, Call::first_migration)
            .on_event(move |event| terminal.event(event)))
    }
}

impl RbacFlags {
    pub async fn run(self, terminal: &Terminal) -> Result<()> {
        let call = self.deploying.call(terminal).await?;
        let definitions = Snapshot::read(&self.deploying.objects)?;
        if !self.rules {
            return print_objects(&call.rbac(&definitions)?, terminal);
        }
        let document = json!({"allow": call.allow_list(&definitions)?});
        let text = to_yaml_documents(std::slice::from_ref(&document));
        terminal.result("rules", text.trim_start_matches("---\n"), &document)
    }
}

impl JobFlags {
    pub async fn run(self, terminal: &Terminal) -> Result<()> {
        let call = self
            .deploying
            .call(terminal)
            .await?
            .with(self.image, Call::image);
        let phases = self
            .hook
            .map(|phases| phases.into_iter().filter(|phase| phase != "none"));
        let pod = self.pod.map(|path| Values::new().file(path)).transpose()?;
        let job = Job::new(call)
            .definitions(Snapshot::read(&self.deploying.objects)?)
            .with(self.name, Job::name)
            .with(phases, Job::hooks)
            .with(self.weight, Job::weight)
            .with(self.hook_timeout, Job::hook_timeout)
            .with(pod.map(|pod| pod.to_value()), Job::pod);
        if self.template {
            terminal.print(job.template()?)
        } else {
            print_objects(&job.objects()?, terminal)
        }
    }
}

fn print_objects(objects: &[Value], terminal: &Terminal) -> Result<()> {
    terminal.result(
        "objects",
        to_yaml_documents(objects),
        &json!({"objects": objects}),
    )
}
