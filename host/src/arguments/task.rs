//! `render`, `run` and `migrate`: the commands that run a task, and so those that a Job can have.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use windlass_core::error::Error;
use windlass_core::grant::ceiling::Ceiling;

use crate::arguments::bounds::Bounds;
use crate::arguments::input::Input;
use crate::arguments::into::IntoFlags;
use crate::arguments::keeping::Keeping;
use crate::arguments::turn::TurnFlags;
use crate::arguments::version;
use crate::arguments::with::With;
use crate::call::builder::Call;
use crate::guest::compiled::Guest;
use crate::keep::record::Record;
use crate::keep::run::KeptRun;
use crate::run::cluster::Cluster;

#[derive(Subcommand)]
pub enum TaskCommand<More: Args> {
    /// Print a helper's result
    #[command(
        after_help = "Example:\n  windlass render kubernetes workers --release demo -n tenant-a -f values.yaml"
    )]
    Render {
        #[command(flatten)]
        guest: GuestArg,
        /// The helper
        task: String,
        /// Has no effect. The Jobs of a chart with the library of 0.1.0 pass it
        #[arg(long, hide = true)]
        image: Option<String>,
        #[command(flatten)]
        running: Running<More>,
        #[command(flatten)]
        into: IntoFlags,
    },
    /// Run a hook
    #[command(
        after_help = "Example:\n  windlass run kubernetes pre-delete --release demo -n tenant-a --record teardown.jsonl"
    )]
    Run {
        #[command(flatten)]
        guest: GuestArg,
        /// The hook
        task: String,
        #[command(flatten)]
        running: Running<More>,
    },
    /// Run the pending migrations
    #[command(after_help = "Example:\n  windlass migrate platform --to 50 --dry-run")]
    Migrate {
        #[command(flatten)]
        guest: GuestArg,
        /// The version to migrate to [default: the last migration plus one]
        #[arg(long, value_name = "N")]
        to: Option<u32>,
        /// Refuse a ledger that is below this version
        #[arg(long, value_name = "N")]
        from: Option<u32>,
        #[command(flatten)]
        running: Running<More>,
    },
}

#[derive(Args)]
pub struct GuestArg {
    /// A bundled guest (kubernetes, platform, script, steps), a .wasm path, or oci://REGISTRY/REPOSITORY@sha256:DIGEST
    pub guest: String,
}

/// What `render`, `run` and `migrate` share. `More` has the flags that only the caller can act on, such as its choice
/// of a cluster.
#[derive(Args)]
pub struct Running<More: Args> {
    /// Record the run, for `show`, `test` and --replay
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Leave secrets in the recording
    #[arg(long, requires = "record")]
    keep_secrets: bool,
    /// Roles and ClusterRoles, or an `allow` list, that limit the guest [default, unless it is bundled: ConfigMaps in the namespace]
    #[arg(long, value_name = "FILE")]
    pub allow: Option<PathBuf>,
    /// Which of the release's hooks this is, such as hooks/crds: what it applies, and its ledger, belong to that hook
    #[arg(long, value_name = "NAME")]
    hook: Option<String>,
    /// The release's namespace, if the hook works in another, which -n then gives
    #[arg(long, value_name = "NAMESPACE")]
    release_namespace: Option<String>,
    /// The Job whose pod this is: its own objects are spared, and a late RoleBinding is awaited
    #[arg(long, value_name = "NAME")]
    pub job: Option<String>,
    /// The version of the template library that made the Job, which this windlass must have reached
    #[arg(long, value_name = "VERSION", value_parser = version::check_library)]
    pub needs_windlass: Option<String>,
    #[command(flatten)]
    pub more: More,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    bounds: Bounds,
    #[command(flatten)]
    pub turn: TurnFlags,
    #[command(flatten)]
    keeping: Keeping,
}

impl<More: Args> TaskCommand<More> {
    /// The guest's name, path or reference.
    pub fn guest(&self) -> &str {
        match self {
            Self::Render { guest, .. } | Self::Run { guest, .. } | Self::Migrate { guest, .. } => {
                &guest.guest
            }
        }
    }

    pub fn running(&self) -> &Running<More> {
        match self {
            Self::Render { running, .. }
            | Self::Run { running, .. }
            | Self::Migrate { running, .. } => running,
        }
    }

    /// The call that the arguments add up to. This reads the files that they name.
    pub fn call(&self, guest: &Guest) -> Result<Call, Error> {
        let call = match self {
            Self::Render { task, into, .. } => {
                Call::render(guest, task).with(into.destination(), Call::store_in)
            }
            Self::Run { task, .. } => Call::hook(guest, task),
            Self::Migrate { to, from, .. } => {
                Call::migrate(guest, *to).with(*from, Call::first_migration)
            }
        };
        self.running().apply(call)
    }
}

impl<More: Args> Running<More> {
    fn apply(&self, call: Call) -> Result<Call, Error> {
        let call = self.bounds.apply(self.input.apply(call)?);
        let ceiling = self.allow.as_ref().map(Ceiling::read).transpose()?;
        Ok(call
            .keep_secrets(self.keep_secrets)
            .with(self.hook.as_ref(), Call::hook_name)
            .with(self.release_namespace.as_ref(), Call::release_namespace)
            .with(self.job.as_ref(), Call::in_job)
            .with(self.record.as_ref(), Call::record)
            .with(self.kept_in(), Call::keep_in)
            .with(ceiling, Call::allow))
    }

    /// Keeps a run that has failed before it had a call, as for want of its guest. Returns what to warn of.
    pub async fn keep_failure(&self, error: &Error, cluster: &Cluster) -> Vec<String> {
        let record = self
            .kept_in()
            .filter(|it| !self.input.dry_run && it.check().is_ok());
        let (Some(record), Some(connection)) = (record, cluster.connection()) else {
            return Vec::new();
        };
        let release = self.input.release.as_deref().unwrap_or_default();
        let hook = self.hook.as_deref().unwrap_or_default();
        let kept = KeptRun::new(record, connection, Default::default(), release, hook);
        kept.fail_outside_a_run(error.to_string()).await
    }

    fn kept_in(&self) -> Option<Record> {
        let namespace = self
            .release_namespace
            .as_ref()
            .or(self.input.namespace.as_ref());
        self.keeping.record(namespace?)
    }
}
