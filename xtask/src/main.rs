//! The project's chores: `cargo xtask`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use xtask::{CONTROL_PLANE, GUEST_TOOLCHAIN, HELM_3, build_guest, debian, root, run};

const USAGE: &str = "usage: cargo xtask COMMAND

  test            run all tests, after installing what they need
  lint            run rustfmt, clippy, rustdoc and shellcheck, with warnings denied
  guests          rebuild the bundled guests
  guests --check  fail if a bundled guest differs from its source
  recordings      record the committed recordings anew
  package         install from git and from the packaged crate, and run both
  image           assemble the image's files, and run the binary among them; needs root
  bench [PART]    measure speed and memory against a real apiserver";

const BUNDLED: [&str; 3] = ["kubernetes", "platform", "steps"];

fn main() -> Result<()> {
    std::env::set_current_dir(root())?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => test(),
        ["lint"] => lint(),
        ["guests"] => guests(Path::new("host/bundled")),
        ["guests", "--check"] => check_guests(),
        ["recordings"] => recordings(),
        ["package"] => package(),
        ["image"] => image(),
        ["bench", ref parts @ ..] => debian("jq")
            .and_then(|()| cargo(format!("bench --package windlass --bench targets -- {}", parts.join(" ")).trim())),
        _ => bail!(USAGE),
    }
}

fn test() -> Result<()> {
    for tools in [CONTROL_PLANE, HELM_3, GUEST_TOOLCHAIN] {
        tools.path()?;
    }
    debian("docker-registry")?;
    // Apart, so that the guests' features do not make cargo build wasmtime twice.
    let guests = cargo("test --locked --no-fail-fast --workspace --exclude windlass --exclude lab");
    cargo("test --locked --no-fail-fast --package windlass").and(guests)
}

fn lint() -> Result<()> {
    debian("shellcheck")?;
    run(Command::new("shellcheck").args([".ci/run", "benches/loop.sh", "image/assemble.sh"]))?;
    cargo("fmt --all --check")?;
    run(Command::new("rustfmt").args([
        "--check",
        "--edition=2024",
        "host/template/lib.rs",
        "host/template/replay.rs",
    ]))?;
    cargo("clippy --locked --workspace --all-targets -- --deny warnings")?;
    // The lab stands in for a program that embeds the library, and chooses a k8s-openapi version.
    cargo("clippy --locked --package windlass --package lab --lib --no-default-features -- --deny warnings")?;
    run(Command::new("cargo")
        .args("doc --locked --workspace --no-deps".split(' '))
        .env("RUSTDOCFLAGS", "--deny warnings"))
}

fn guests(folder: &Path) -> Result<()> {
    let windlass = windlass()?;
    BUNDLED
        .iter()
        .try_for_each(|name| build_guest(&windlass, &format!("guests/{name}"), &folder.join(format!("{name}.wasm"))))
}

fn check_guests() -> Result<()> {
    let rebuilt = scratch("rebuilt")?;
    guests(&rebuilt)?;
    for file in BUNDLED.map(|name| format!("{name}.wasm")) {
        let committed = Path::new("host/bundled").join(&file);
        ensure!(
            fs::read(&committed)? == fs::read(rebuilt.join(file))?,
            "{} is stale; run `cargo xtask guests`",
            committed.display()
        );
    }
    Ok(())
}

/// The first line of each example cluster is a comment with the command that runs on it.
fn recordings() -> Result<()> {
    let windlass = windlass()?;
    for entry in fs::read_dir("tests/clusters")? {
        let cluster = entry?.path();
        let text = fs::read_to_string(&cluster)?;
        let Some(command) = text.lines().next().and_then(|line| line.strip_prefix("# windlass ")) else { continue };
        let recording = Path::new("tests/recordings")
            .join(cluster.with_extension("jsonl").file_name().context("a file has a name")?);
        let mut record = Command::new(&windlass);
        record.args(command.split(' ')).arg("--objects").arg(&cluster).arg("--record").arg(recording);
        // The removal tasks decode Helm's release Secrets. Those of the examples are made up.
        run(record.args(command.contains(" remov").then_some("--keep-secrets")))?;
    }

    let started = scratch("template")?.join("my-guest");
    run(Command::new(&windlass).arg("new").arg(&started))?;
    build_guest(&windlass, &started.to_string_lossy(), &started.join("my-guest.wasm"))?;
    let migrate = "migrate my-guest.wasm -n demo --objects cluster.yaml --record".split(' ');
    run(Command::new(windlass).args(migrate).arg(root().join("host/template/migrate.jsonl")).current_dir(started))
}

/// Both installs are of the last commit, and need no wasm target.
fn package() -> Result<()> {
    let folder = scratch("package")?;
    cargo("package --locked --no-verify --allow-dirty --package windlass")?;
    let name = concat!("windlass-", env!("CARGO_PKG_VERSION"));
    let outside = std::env::temp_dir().join(format!("windlass-package-{}", std::process::id()));
    fs::create_dir(&outside)?;
    run(Command::new("tar").arg("-xf").arg(target().join(format!("package/{name}.crate"))).arg("-C").arg(&outside))?;
    run(Command::new("cp").args(["-r", "examples/cluster"]).arg(&outside))?;

    let url = format!("file://{}", root().display());
    for source in [&["--git", &url, "windlass"][..], &["--path", name]] {
        let mut install = Command::new("cargo");
        install.args(["install", "--locked", "--debug", "--force"]).args(source).arg("--root").arg(&folder);
        run(install.arg("--target-dir").arg(target().join("installed")).current_dir(&outside))?;
        run(Command::new(folder.join("bin/windlass"))
            .args("migrate platform --objects cluster --to 48".split(' '))
            .current_dir(&outside))?;
    }
    Ok(fs::remove_dir_all(outside)?)
}

/// All of the Containerfile that needs no container engine. The files are root's, so the user can write nowhere.
fn image() -> Result<()> {
    let files = scratch("image")?;
    run(Command::new("sh").arg("image/assemble.sh").arg(windlass()?).arg(&files))?;
    let script = r#"[ $(id -u) = 0 ] || as='sudo -n'
        $as env -i WINDLASS_CACHE_DIR=/var/cache/windlass "$(PATH=$PATH:/usr/sbin command -v chroot)" --userspec 65532:65532 "$@""#;
    for command in ["compile", "render kubernetes node-groups"] {
        run(Command::new("sh")
            .args(["-c", script, "image"])
            .arg(&files)
            .arg("/usr/local/bin/windlass")
            .args(command.split(' ')))?;
    }
    Ok(())
}

/// Builds the host, with the features that the tests have, so that cargo reuses their dependencies.
fn windlass() -> Result<PathBuf> {
    cargo("build --locked --package windlass --bins --examples")?;
    Ok(target().join("debug/windlass"))
}

fn scratch(name: &str) -> Result<PathBuf> {
    let folder = target().join("xtask").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

fn cargo(arguments: &str) -> Result<()> {
    run(Command::new("cargo").args(arguments.split(' ')))
}
