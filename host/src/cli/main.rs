//! The `windlass` command, a thin client of the library.

mod add;
mod build;
mod commands;
mod flags;
mod guests;
mod helm;
mod history;
mod image;
mod init;
mod inspect;
mod job;
mod junit;
mod kubeconfig;
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
mod name_service;
mod new;
mod post_render;
mod rbac;
mod rehearse;
mod signals;
mod sweep;
mod task;
mod terminal;
mod test;
mod test_chart;
mod undo;

use std::process::ExitCode;

use clap::Parser;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::prelude::*;

use crate::commands::Cli;
use crate::terminal::Terminal;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    name_service::use_built_in_sources();
    let cli = Cli::parse();
    if cli.verbose {
        show_requests();
    }
    let terminal = Terminal::new(cli.format());
    let status = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Into::into)
        .and_then(|runtime| {
            let status = runtime.block_on(cli.run(&terminal));
            // A credential plugin that hangs must not keep the process alive.
            runtime.shutdown_background();
            status
        });
    ExitCode::from(status.unwrap_or_else(|error| terminal.fail(&error)))
}

/// Prints the host's own debug events. Those of its dependencies are left out, since nothing has redacted them.
fn show_requests() {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_timer(uptime());
    let own = Targets::new().with_target("windlass", Level::DEBUG);
    tracing_subscriber::registry()
        .with(lines.with_target(false).with_level(false))
        .with(own)
        .init();
}
