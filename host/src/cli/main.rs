//! The `windlass` command, a thin client of the library.

mod build;
mod commands;
mod deploy;
mod flags;
mod inspect;
mod kubeconfig;
mod new;
mod post_render;
mod prove;
mod signals;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Cli;
use crate::terminal::Terminal;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let terminal = Terminal::new(cli.format());
    let status =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Into::into).and_then(|runtime| {
            let status = runtime.block_on(cli.run(&terminal));
            // A credential plugin that hangs must not keep the process alive.
            runtime.shutdown_background();
            status
        });
    ExitCode::from(status.unwrap_or_else(|error| terminal.fail(&error)))
}
