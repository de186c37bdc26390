//! The outside tools that the tests, the benchmark and the guests' build need. Each is taken from PATH if it is
//! there in the right version, and is otherwise installed once.

use std::ffi::OsString;
use std::fs::{self, File};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::command::run;

/// Programs that come together, from conda-forge.
pub struct Tools {
    name: &'static str,
    packages: &'static [&'static str],
    /// A shell command that succeeds if they are at hand.
    probe: &'static str,
}

/// etcd, the apiserver and the controller manager, with the clients that the tests drive.
pub const CONTROL_PLANE: Tools = Tools {
    name: "control-plane",
    packages: &[
        "kubernetes-server=1.34.3",
        "etcd",
        "kubernetes-client=1.34",
        "kubernetes-helm=4.2",
        "kustomize",
        "openssl",
    ],
    probe: "for p in etcd kube-apiserver kube-controller-manager kubectl kustomize openssl; do command -v $p || exit 1; done; helm version --short | grep ^v4",
};

/// The oldest Helm that windlass claims. It hides hooks from a post-renderer, and leaves objects after a failed one.
pub const HELM_3: Tools = Tools {
    name: "helm-3",
    packages: &["kubernetes-helm=3.17"],
    probe: "helm version --short | grep ^v3.17",
};

/// The Rust that builds the bundled guests. Only this very build gives the committed bytes.
pub const GUEST_TOOLCHAIN: Tools = Tools {
    name: "guest-toolchain",
    packages: &["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"],
    probe: "rustc -V | grep 'rustc 1.96.0' && ls \"$(rustc --print sysroot)\"/conda-meta/rust-std-wasm32-unknown-unknown-1.96.0-*",
};

/// The checker of GitHub workflows.
pub const ACTIONLINT: Tools = Tools {
    name: "actionlint",
    packages: &["actionlint=1.7"],
    probe: "actionlint -version",
};

impl Tools {
    /// A PATH on which they come first.
    pub fn path(&self) -> Result<OsString> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let cache = std::env::home_dir()
            .context("there is no home folder to install into")?
            .join(".cache/windlass");
        let prefix = cache.join(self.name);
        let path = std::env::join_paths(
            [prefix.join("bin")]
                .into_iter()
                .chain(std::env::split_paths(&inherited)),
        )?;
        fs::create_dir_all(&cache)?;
        let lock = File::create(prefix.with_extension("lock"))?;
        lock.lock()?;
        if !succeeds(self.probe, &path) {
            let packages = self.packages.join(" ");
            run(Command::new("micromamba")
                .args([
                    "create",
                    "-y",
                    "-q",
                    "-c",
                    "conda-forge",
                    "--override-channels",
                    "-p",
                ])
                .arg(&prefix)
                .args(self.packages))
            .with_context(|| {
                format!("install micromamba, or put these from conda-forge on PATH: {packages}")
            })?;
            ensure!(
                succeeds(self.probe, &path),
                "{packages} were installed in {}, and do not run",
                prefix.display()
            );
        }
        Ok(path)
    }
}

/// Installs the Debian package of a program's name, unless the program is on PATH.
pub fn debian(program: &str) -> Result<()> {
    if succeeds(
        &format!("command -v {program}"),
        &std::env::var_os("PATH").unwrap_or_default(),
    ) {
        return Ok(());
    }
    let script = format!(
        "[ $(id -u) = 0 ] || as='sudo -n'; $as apt-get -qq update && $as apt-get -qq install -y {program}"
    );
    run(Command::new("sh")
        .args(["-c", &script])
        .env("DEBIAN_FRONTEND", "noninteractive"))
    .with_context(|| format!("install Debian's {program}"))
}

fn succeeds(script: &str, path: &OsString) -> bool {
    Command::new("sh")
        .args(["-c", script])
        .env("PATH", path)
        .output()
        .is_ok_and(|output| output.status.success())
}
