//! Finding the programs that tests run.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use windlass_kube::plane::process::{self, Process};

pub(crate) static PATH: LazyLock<OsString> = LazyLock::new(|| xtask::CONTROL_PLANE.path().unwrap());

/// A command that finds the control plane's programs, and their clients.
pub fn tool(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("PATH", &*PATH);
    command
}

/// Starts a program of the control plane or of PATH, with its log in `folder`. It cannot outlive the result.
pub fn serve(folder: &Path, program: &str, arguments: &[String]) -> Process {
    Process::start(&PATH, folder, program, arguments).unwrap()
}

/// A port of loopback on which nothing listens.
pub fn free_port() -> u16 {
    process::free_port().unwrap()
}
