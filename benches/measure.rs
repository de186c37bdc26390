//! Timing a whole process, with its CPU time and peak memory.

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

/// Runs a program from a small process of its own, since a child inherits the peak memory of its parent.
pub fn measure(program: impl AsRef<OsStr>, arguments: &str, kubeconfig: &Path) -> Cost {
    let mut command = lab::tool(std::env::current_exe().unwrap().to_str().unwrap());
    command.arg("measure").arg(program).args(arguments.split_whitespace()).current_dir(xtask::root());
    let output =
        command.env("KUBECONFIG", kubeconfig).env("WINDLASS_CACHE_DIR", env!("CARGO_TARGET_TMPDIR")).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    let [seconds, cpu_seconds, peak_mib] = serde_json::from_slice(&output.stdout).unwrap();
    Cost { seconds, cpu_seconds, peak_mib }
}

pub fn windlass(arguments: &str, kubeconfig: &Path) -> Cost {
    measure(env!("CARGO_BIN_EXE_windlass"), arguments, kubeconfig)
}

/// The median run of each side. The sides take turns, so that a drifting machine treats them alike.
pub fn medians<const N: usize>(rounds: usize, sides: [&dyn Fn() -> Cost; N]) -> [Cost; N] {
    let all: Vec<[Cost; N]> = (0..rounds).map(|_| sides.map(|side| side())).collect();
    std::array::from_fn(|side| {
        let mut costs: Vec<Cost> = all.iter().map(|round| round[side]).collect();
        costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        costs[rounds / 2]
    })
}

/// The other end of [`measure`].
pub fn run(command: &[String]) {
    let began = Instant::now();
    let status = Command::new(&command[0]).args(&command[1..]).stdout(Stdio::null()).status().unwrap();
    let (seconds, usage) = (began.elapsed().as_secs_f64(), getrusage(UsageWho::RUSAGE_CHILDREN).unwrap());
    assert!(status.success());
    let cpu_seconds = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6;
    println!("[{seconds}, {cpu_seconds}, {}]", usage.max_rss() as f64 / 1024.0);
}

impl Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.seconds < 1.0 { write!(f, "{:.1} ms", self.seconds * 1e3) } else { write!(f, "{:.2} s", self.seconds) }
    }
}
