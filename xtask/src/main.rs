//! The project's chores: `cargo xtask`.

mod imports;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use xtask::{
    ACTIONLINT, CONTROL_PLANE, GUEST_TOOLCHAIN, HELM_3, build_guest, debian, root, run,
    with_guest_toolchain,
};

const USAGE: &str = "usage: cargo xtask COMMAND

  test            run all tests, after installing what they need
  test --quick    run the unit tests, and those of the suite that need no cluster and no toolchain
  lint            run rustfmt, clippy, rustdoc, shellcheck and actionlint with warnings denied, and check the imports
  imports         only check that imports run one way
  schemas         write the contract's JSON Schemas anew
  guests          rebuild the bundled guests
  guests --check  fail if a bundled guest differs from its source
  recordings      record the committed recordings anew
  package         install from a path and from a git URL, and run both
  bench [PART]    measure speed and memory against a real apiserver";

/// The crates that the host's tests do not cover. They are built apart, since their features would make cargo build
/// wasmtime a second time.
const OTHER_CRATES: &str = "--workspace --exclude windlass --exclude windlass-core --exclude windlass-kube \
                            --exclude windlass-wasm --exclude lab --features windlass-contract/schema";

/// The modules of the suite that need no cluster and no toolchain.
const QUICK_SUBJECTS: &str = "bad_input::a_wrong_guest bad_input::a_broken_file bad_input::no_cluster \
    cache::the_binary embedding::a_cancelled_run embedding::errors_are_typed \
    recordings::every_bundled_task recordings::a_changed_input recordings::a_suite \
    released::the_released_recordings released::every_released sweep::alike_effects";

/// Many tests mostly wait, for a server or for a timeout, so with a thread for each of two cores those would idle.
const TEST_THREADS: usize = 4;

const BUNDLED: [&str; 4] = ["kubernetes", "platform", "script", "steps"];

fn main() -> Result<()> {
    std::env::set_current_dir(root())?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => test(),
        ["test", "--quick"] => quick_tests(),
        ["lint"] => lint(),
        ["imports"] => check_imports(),
        ["schemas"] => schemas(),
        ["guests"] => guests(Path::new("host/bundled")),
        ["guests", "--check"] => check_guests(),
        ["recordings"] => recordings(),
        ["package"] => package(),
        ["bench", ref parts @ ..] => debian("jq").and_then(|()| {
            cargo(
                format!(
                    "bench --package windlass --bench targets -- {}",
                    parts.join(" ")
                )
                .trim(),
            )
        }),
        _ => bail!(USAGE),
    }
}

fn test() -> Result<()> {
    for tools in [CONTROL_PLANE, HELM_3, GUEST_TOOLCHAIN] {
        tools.path()?;
    }
    for program in ["docker-registry", "skopeo", "umoci"] {
        debian(program)?;
    }
    let others = cargo(&format!("test --locked --no-fail-fast {OTHER_CRATES}"));
    cargo(&format!(
        "test --locked --no-fail-fast -- --test-threads={TEST_THREADS}"
    ))
    .and(others)
}

fn quick_tests() -> Result<()> {
    cargo(&format!("test --locked --tests {OTHER_CRATES}"))?;
    cargo("test --locked --lib --bins")?;
    cargo(&format!("test --locked --test suite -- {QUICK_SUBJECTS}"))
}

fn check_imports() -> Result<()> {
    let listed = Command::new("git")
        .args(["ls-files", "--cached", "--others", "--exclude-standard"])
        .args(imports::ROOTS)
        .output()?;
    let roots = String::from_utf8(listed.stdout)?;
    ensure!(!roots.is_empty(), "git lists no crate");
    roots
        .lines()
        .try_for_each(|root| imports::check(root.as_ref()))
}

fn schemas() -> Result<()> {
    let test = format!("test --locked {OTHER_CRATES} --test schemas");
    run(Command::new("cargo")
        .args(test.split_whitespace())
        .env("WRITE_SCHEMAS", "1"))
}

fn lint() -> Result<()> {
    debian("shellcheck")?;
    run(Command::new("shellcheck").args([".ci/run", "benches/loop.sh"]))?;
    run(Command::new("actionlint").env("PATH", ACTIONLINT.path()?))?;
    check_imports()?;
    cargo("fmt --all --check")?;
    run(Command::new("rustfmt").args([
        "--check",
        "--edition=2024",
        "host/template/lib.rs",
        "host/template/replay.rs",
    ]))?;
    cargo(
        "clippy --locked --workspace --all-targets --features windlass-contract/schema -- --deny warnings",
    )?;
    // The lab stands in for a program that embeds the library, and chooses a k8s-openapi version.
    cargo(
        "clippy --locked --package windlass --package lab --lib --no-default-features -- --deny warnings",
    )?;
    // The script guest has code only for the sandbox. The flag is the one that `windlass build` sets.
    let script =
        "clippy --locked --package script --target wasm32-unknown-unknown -- --deny warnings";
    let mut clippy = Command::new("cargo");
    clippy
        .args(script.split(' '))
        .env("RUSTFLAGS", r#"--cfg=getrandom_backend="unsupported""#);
    run(with_guest_toolchain(&mut clippy)?)?;
    run(Command::new("cargo")
        .args("doc --locked --workspace --no-deps".split(' '))
        .env("RUSTDOCFLAGS", "--deny warnings"))
}

fn guests(folder: &Path) -> Result<()> {
    let windlass = windlass()?;
    BUNDLED.iter().try_for_each(|name| {
        build_guest(
            &windlass,
            &format!("guests/{name}"),
            &folder.join(format!("{name}.wasm")),
        )
    })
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
        let Some(command) = text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("# windlass "))
        else {
            continue;
        };
        let recording = Path::new("tests/recordings").join(
            cluster
                .with_extension("jsonl")
                .file_name()
                .context("a file has a name")?,
        );
        let mut record = Command::new(&windlass);
        record
            .args(command.split(' '))
            .arg("--objects")
            .arg(&cluster)
            .arg("--record")
            .arg(recording);
        // The removal tasks decode Helm's release Secrets. Those of the examples are made up.
        run(record.args(command.contains(" remov").then_some("--keep-secrets")))?;
    }

    let started = scratch("template")?.join("my-guest");
    run(Command::new(&windlass).arg("new").arg(&started))?;
    build_guest(
        &windlass,
        &started.to_string_lossy(),
        &started.join("my-guest.wasm"),
    )?;
    let migrate = "migrate my-guest.wasm -n demo --objects cluster.yaml --record".split(' ');
    run(Command::new(windlass)
        .args(migrate)
        .arg(root().join("host/template/migrate.jsonl"))
        .current_dir(started))
}

/// Neither install needs a wasm target. The one from git is of the last commit.
fn package() -> Result<()> {
    let folder = scratch("package")?;
    let url = format!("file://{}", root().display());
    for source in [&["--git", &url, "windlass"][..], &["--path", "host"]] {
        let mut install = Command::new("cargo");
        install
            .args(["install", "--locked", "--debug", "--force"])
            .args(source)
            .arg("--root")
            .arg(&folder);
        // With the tests' own target folder, wasmtime is not built again.
        run(install.arg("--target-dir").arg(target()))?;
        let migrate = "migrate platform --objects examples/cluster --to 48";
        run(Command::new(folder.join("bin/windlass")).args(migrate.split(' ')))?;
    }
    Ok(())
}

/// Builds the host, with the features that the tests have, so that cargo reuses their dependencies.
fn windlass() -> Result<PathBuf> {
    cargo("build --locked --bins --examples")?;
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
    run(Command::new("cargo").args(arguments.split_whitespace()))
}
