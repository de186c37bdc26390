//! Loading the guest that a command names, and choosing its task.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use windlass::arguments::task::GuestArg;
use windlass::arguments::with::With;
use windlass::{Call, Guest, Loader, TaskKind};

/// A helper or hook, or without a task, the migrations.
#[derive(Args)]
pub struct Selection {
    #[command(flatten)]
    pub guest: GuestArg,
    /// A helper or hook; without one, the guest's migrations
    pub task: Option<String>,
    /// The version to migrate to [default: the last migration plus one]
    #[arg(long, value_name = "N", conflicts_with = "task")]
    pub to: Option<u32>,
}

impl Selection {
    pub async fn load(&self, loader: &Loader) -> Result<Guest> {
        Ok(loader.load(&self.guest.guest).await?)
    }

    pub fn call(&self, guest: &Guest) -> Call {
        match &self.task {
            Some(task) => call_by_name(guest, task),
            None => Call::migrate(guest, self.to),
        }
    }
}

/// The call of a helper or a hook, whichever the task is.
pub fn call_by_name(guest: &Guest, task: &str) -> Call {
    let is_helper = guest
        .tasks()
        .iter()
        .any(|known| known.name == task && known.kind == TaskKind::Helper);
    if is_helper {
        Call::render(guest, task)
    } else {
        Call::hook(guest, task)
    }
}

pub fn cache() -> Option<PathBuf> {
    let variable = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    variable("WINDLASS_CACHE_DIR").or_else(|| Some(shared()?.join("windlass")))
}

pub fn loader() -> Loader {
    let notice = |guest: &str| {
        let guest = guest.escape_debug();
        // A closed standard error is no reason to stop.
        _ = writeln!(
            io::stderr(),
            "compiling the guest {guest}, which takes some seconds and is then cached"
        );
    };
    Loader::new()
        .with(cache(), Loader::cache)
        .on_slow_compile(notice)
}
