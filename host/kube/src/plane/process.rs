//! Servers that cannot outlive the process that started them.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};

/// A server under a shell that kills it once its standard input closes: on drop, or however this process ends.
pub struct Process {
    shell: Child,
    /// Reads the server's standard output, which ends when the server does.
    output: JoinHandle<()>,
}

impl Process {
    /// Starts a program that is found on `search_path`. Its log is `PROGRAM.log` in `folder`.
    pub fn start(
        search_path: &OsStr,
        folder: &Path,
        program: &str,
        arguments: &[String],
    ) -> io::Result<Self> {
        let log = File::create(folder.join(format!("{program}.log")))?;
        let mut shell = shell(r#""$@" & exec >&-; read _; kill -9 $!; wait"#);
        shell.arg(program).args(arguments);
        Self::spawn(shell.env("PATH", search_path).stderr(log))
    }

    /// Removes a folder when the result is dropped, or however this process ends.
    pub fn janitor(folder: &Path) -> io::Result<Self> {
        let mut shell = shell(r#"read _; sleep 0.2; rm -rf "$1""#);
        Self::spawn(shell.arg(folder).stderr(Stdio::null()))
    }

    pub fn has_ended(&self) -> bool {
        self.output.is_finished()
    }

    fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut shell = command.spawn()?;
        let mut output = shell.stdout.take().expect("it is piped");
        let output = thread::spawn(move || _ = io::copy(&mut output, &mut io::sink()));
        Ok(Self { shell, output })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes standard input first.
        self.shell.wait().ok();
    }
}

fn shell(script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script, "windlass"]);
    shell.stdin(Stdio::piped()).stdout(Stdio::piped());
    // Ctrl-C reaches all of the terminal's group, and would end the shell before it has ended its server.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut shell, 0);
    shell
}

/// A port of loopback on which nothing listens.
pub fn free_port() -> io::Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}
