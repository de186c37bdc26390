//! The commands, and what the simpler ones do.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::FalseyValueParser;
use clap::{CommandFactory, Parser, Subcommand};
use windlass::arguments::task::TaskCommand;
use windlass::{Loader, Story};

use crate::add::Add;
use crate::flags::Printing;
use crate::history::HistoryFlags;
use crate::image::ImageFlags;
use crate::init::Init;
use crate::job::JobFlags;
use crate::rbac::RbacFlags;
use crate::rehearse::Rehearse;
use crate::sweep::SweepFlags;
use crate::task::{self, LocalFlags};
use crate::terminal::{Format, Terminal};
use crate::test::Test;
use crate::undo::UndoFlags;
use crate::{build, guests, inspect, new, post_render};

/// Runs a Helm chart's helpers, hooks and migrations as sandboxed, recorded WebAssembly guests
#[derive(Parser)]
#[command(
    name = "windlass",
    version,
    after_help = "\
Examples:
  windlass init ./shop
  helm template demo ./shop | windlass rehearse uninstall
  windlass migrate platform --objects cluster.yaml --to 48
  windlass run steps run --release shop -f hook.yaml --dry-run

Exit status: 0 done, 1 the task failed, 2 the call is wrong and nothing was written, 3 a replay diverged"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Show each request and retry, on standard error; and a rehearsal's long diffs whole
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Talk to registries without TLS
    #[arg(long, global = true, env = "WINDLASS_PLAIN_HTTP", value_parser = FalseyValueParser::new())]
    plain_http: bool,
}

#[derive(Subcommand)]
#[expect(clippy::large_enum_variant, reason = "a process has one")]
enum Command {
    /// Give a chart the template library, which turns each file in hooks/ into a Job
    #[command(after_help = "Example:\n  windlass init ./shop --image example.org/windlass:1")]
    Init(Init),
    /// Copy a recipe into a chart: a hook file, its script and its tests
    #[command(after_help = "\
Examples:
  windlass add --list
  windlass add password ./shop")]
    Add(Add),
    /// Make the Jobs' image from this binary, and push it or write it to a file
    #[command(after_help = "\
Examples:
  windlass image example.org/windlass:1
  windlass image --archive image.tar --guest shop.wasm")]
    Image(ImageFlags),
    /// Play an install, an upgrade or an uninstall of the rendered chart on standard input, and write nothing
    #[command(after_help = "\
Examples:
  helm template demo ./shop | windlass rehearse uninstall --objects dump.yaml --sweep
  helm template demo ./shop -n shop --is-upgrade | windlass rehearse upgrade --dry-run")]
    Rehearse(Rehearse),
    #[command(flatten)]
    Task(TaskCommand<LocalFlags>),
    /// List a guest's tasks and what they need
    #[command(after_help = "Example:\n  windlass inspect platform")]
    Inspect(inspect::Inspect),
    /// Print the least RBAC that a task needs
    #[command(after_help = "Example:\n  windlass rbac platform --from 42 --to 50")]
    Rbac(RbacFlags),
    /// Print the Job, service account and RBAC that run a task in a cluster, or their hook file
    #[command(after_help = "\
Examples:
  windlass job kubernetes pre-delete --release demo -n tenant-a --image example.org/windlass:1
  windlass job steps run -f values.yaml --hook-file > hooks/cleanup.yaml")]
    Job(JobFlags),
    /// List the runs that hooks have kept in a cluster, or tell or save one
    #[command(after_help = "\
Examples:
  windlass history -n shop
  windlass history -n shop last --save run.jsonl
  windlass history -A --context berlin --context paris -o json")]
    History(HistoryFlags),
    /// Tell what a recorded run did
    #[command(after_help = "Example:\n  windlass show teardown.jsonl")]
    Show {
        /// The recording
        recording: PathBuf,
        #[command(flatten)]
        printing: Printing,
    },
    /// Take back what a recorded run did, as far as that is safe
    #[command(
        after_help = "Examples:\n  windlass undo upgrade.jsonl --dry-run\n  windlass undo upgrade.jsonl --yes --record undo.jsonl"
    )]
    Undo(UndoFlags),
    /// Run a chart's tests, or replay recordings
    #[command(
        after_help = "Examples:\n  windlass test ./shop --sweep\n  windlass test ./shop --real\n  windlass test tests/recordings --guest shop.wasm --junit report.xml"
    )]
    Test(Test),
    /// Break every effect in turn, and check that the task copes
    #[command(after_help = "Example:\n  windlass sweep platform --to 48 --objects cluster.yaml")]
    Sweep(SweepFlags),
    /// Run the helpers that are called in the manifests on standard input, for Helm, kustomize or kpt
    #[command(after_help = "Example:\n  helm install shop ./chart --post-renderer windlass")]
    PostRender(post_render::flags::PostRender),
    /// Start a guest of your own
    #[command(after_help = "Example:\n  windlass new shop")]
    New {
        /// The folder to make; its last part names the guest
        folder: PathBuf,
    },
    /// Build a guest's crate into a component
    #[command(after_help = "Example:\n  windlass build shop --output shop.wasm")]
    Build(build::Build),
    /// Push a guest to a registry, and print the reference that pins it
    #[command(after_help = "Example:\n  windlass push shop.wasm oci://example.org/guests/shop:1")]
    Push {
        /// The .wasm file
        guest: String,
        /// oci://REGISTRY/REPOSITORY:TAG
        reference: String,
    },
    /// Compile guests into the cache, so that a later start compiles nothing
    #[command(after_help = "Example:\n  WINDLASS_CACHE_DIR=/var/cache/windlass windlass compile")]
    Compile {
        /// [default: the bundled guests]
        guests: Vec<String>,
    },
    /// Print completions for a shell
    #[command(after_help = "Example:\n  source <(windlass completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub fn format(&self) -> Format {
        let printing = match &self.command {
            Command::Task(task) => &task.running().more.printing,
            Command::Rbac(RbacFlags { deploying, .. })
            | Command::Job(JobFlags { deploying, .. }) => &deploying.printing,
            Command::Inspect(inspect::Inspect { printing, .. })
            | Command::History(HistoryFlags { printing, .. })
            | Command::Rehearse(Rehearse { printing, .. })
            | Command::Show { printing, .. }
            | Command::Undo(UndoFlags { printing, .. })
            | Command::Test(Test { printing, .. })
            | Command::Sweep(SweepFlags { printing, .. }) => printing,
            _ => return Format::Text,
        };
        printing.output
    }

    /// Returns the exit status.
    pub async fn run(self, terminal: &Terminal) -> Result<u8> {
        let loader = &guests::loader().plain_http(self.plain_http);
        match self.command {
            Command::Task(command) => return task::run(&command, loader, terminal).await,
            Command::History(history) => return history.run(terminal).await,
            Command::Undo(undo) => return undo.run(loader, terminal).await,
            Command::Rehearse(rehearse) => {
                return rehearse.run(loader, terminal, self.verbose).await;
            }
            Command::Test(test) => return test.run(loader, terminal).await,
            Command::Sweep(sweep) => return sweep.run(loader, terminal).await,
            Command::Init(init) => init.run(terminal)?,
            Command::Add(add) => add.run(terminal)?,
            Command::Image(image) => image.run(loader, self.plain_http, terminal).await?,
            Command::Inspect(inspect) => inspect.run(loader, terminal).await?,
            Command::Rbac(flags) => flags.run(loader, terminal).await?,
            Command::Job(job) => job.run(loader, terminal).await?,
            Command::Show { recording, .. } => {
                let story = Story::read(recording)?;
                terminal.result("story", &story, &story)?;
            }
            Command::PostRender(post_render) => post_render.run(loader, terminal).await?,
            Command::New { folder } => new::run(&folder, terminal)?,
            Command::Build(build) => build.run(terminal)?,
            Command::Push { guest, reference } => {
                let pinned = loader.push(&loader.load(&guest).await?, &reference).await?;
                terminal.print(pinned + "\n")?;
            }
            Command::Compile { guests } => compile(guests, loader, terminal).await?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "windlass", &mut script);
                terminal.print(script)?;
            }
        }
        Ok(0)
    }
}

async fn compile(mut names: Vec<String>, loader: &Loader, terminal: &Terminal) -> Result<()> {
    let cache = guests::cache().context("there is no cache to fill; set WINDLASS_CACHE_DIR")?;
    if names.is_empty() {
        names.extend(Loader::bundled_names().map(str::to_owned));
    }
    for name in names {
        let guest = loader.load(&name).await?;
        ensure!(
            loader.has_compiled(&guest),
            "{}: the cache cannot be written, or others could write to it too",
            cache.display()
        );
        terminal.print(format!("{} {}\n", guest.digest(), name.escape_debug()))?;
    }
    Ok(())
}
