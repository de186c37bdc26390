//! Reading the command line of a rehearsed Job. A chart wrote it, so it may name no file but those that the Job mounts.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use clap::builder::Resettable;
use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, CommandFactory, FromArgMatches, Parser};
use tokio::sync::Mutex;
use windlass_core::error::Error;

use crate::arguments::task::TaskCommand;
use crate::call::builder::Call;
use crate::guest::compiled::Guest;
use crate::guest::loader::Loader;
use crate::rehearse::container::Container;
use crate::run::turn::Turn;

/// The flags that name a file.
const FILES: &[&str] = &["values", "files", "allow"];

/// The flags that reach nothing on this machine; a rehearsal records nothing. Any other is refused, as a new one is
/// until it is listed here.
const HARMLESS: &[&str] = &[
    "release",
    "namespace",
    "set",
    "set-string",
    "set-json",
    "set-literal",
    "dry-run",
    "from",
    "to",
    "hook",
    "job",
    "release-namespace",
    "unless-installed",
    "once",
    "after",
    "after-timeout",
    "needs-windlass",
    "image",
    "into",
    "into-key",
    "into-label",
    "deadline",
    "wait-timeout",
    "request-timeout",
    "retry-for",
    "concurrency",
    "output",
    "verbose",
    "record",
    "keep-secrets",
    "keep-in",
    "anchor",
    "revision",
    "help",
];

#[derive(Parser)]
#[command(name = "windlass", no_binary_name = true)]
struct JobLine {
    #[command(subcommand)]
    task: TaskCommand<Printing>,
    #[arg(short, long, global = true)]
    verbose: bool,
}

/// How the pod would print. A rehearsal has a report of its own.
#[derive(Args)]
struct Printing {
    #[arg(short, long, value_parser = ["text", "json"])]
    output: Option<String>,
}

/// Makes calls of Jobs' command lines, and loads each of their guests once, for its clones too.
#[derive(Clone)]
pub struct JobReader {
    loader: Loader,
    guests: Arc<Mutex<HashMap<String, Guest>>>,
}

impl JobReader {
    pub fn new(loader: Loader) -> Self {
        Self {
            loader,
            guests: Arc::default(),
        }
    }

    pub async fn call(&mut self, container: &Container) -> Result<(Call, Turn), Error> {
        let task = parse(container)?;
        let call = task.call(&self.guest(task.guest(), container).await?)?;
        Ok((call, task.running().turn.turn()))
    }

    async fn guest(&mut self, name: &str, container: &Container) -> Result<Guest, Error> {
        let is_file =
            !name.starts_with("oci://") && Loader::bundled_names().all(|bundled| bundled != name);
        let source = if is_file {
            let path = container
                .file(name)
                .map_err(|cause| Error::Usage(format!("its guest is not bundled, and {cause}")))?;
            path.display().to_string()
        } else {
            name.to_owned()
        };
        // The lock is held while a guest compiles, so that a clone waits for it and does not compile it too.
        let mut guests = self.guests.lock().await;
        if !guests.contains_key(&source) {
            let guest = self.loader.load(&source).await?;
            guests.insert(source.clone(), guest);
        }
        Ok(guests[&source].clone())
    }
}

fn parse(container: &Container) -> Result<TaskCommand<Printing>, Error> {
    let mut parser = JobLine::command()
        .mut_subcommands(|command| command.mut_args(|flag| as_in_the_pod(flag, container)));
    let matches = parser
        .try_get_matches_from_mut(container.arguments())
        .map_err(unreadable)?;
    if let Some((name, given)) = matches.subcommand()
        && let Some(command) = parser.find_subcommand(name)
    {
        check_flags(command, given)?;
    }
    let line = JobLine::from_arg_matches(&matches).map_err(unreadable)?;
    Ok(line.task)
}

/// The pod has its own files, and none of this process's environment.
fn as_in_the_pod(flag: Arg, container: &Container) -> Arg {
    let flag = flag.env(Resettable::Reset);
    if !flag.get_long().is_some_and(|long| FILES.contains(&long)) {
        return flag;
    }
    let container = container.clone();
    flag.value_parser(move |path: &str| container.file(path))
}

fn check_flags(command: &Command, given: &ArgMatches) -> Result<(), Error> {
    for flag in command.get_arguments() {
        let is_given = given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
        if let Some(long) = flag.get_long()
            && is_given
            && !FILES.contains(&long)
            && !HARMLESS.contains(&long)
        {
            return Err(refusal_of(format_args!("--{long}")));
        }
    }
    Ok(())
}

fn unreadable(error: clap::Error) -> Error {
    if let (ErrorKind::UnknownArgument, Some(flag)) =
        (error.kind(), error.get(ContextKind::InvalidArg))
    {
        return refusal_of(flag);
    }
    let told = error.to_string();
    let cause = told.lines().next().unwrap_or_default();
    Error::input("its command line", cause.trim_start_matches("error: "))
}

fn refusal_of(flag: impl Display) -> Error {
    Error::Usage(format!(
        "its command line has {flag}, which is unknown or reaches beyond the Job's own files and account, so it cannot be rehearsed"
    ))
}
