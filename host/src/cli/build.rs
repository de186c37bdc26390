//! `windlass build`: cargo, then the wrapping of its module as a component.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use serde_json::Value;

use crate::guests;
use crate::terminal::{Failed, Terminal};

const TARGET: &str = "wasm32-unknown-unknown";
const PROFILE: [&str; 5] = [
    "opt-level='s'",
    "lto=true",
    "codegen-units=1",
    "strip=true",
    "panic='abort'",
];
/// The sandbox has no randomness. Without being told so, the `getrandom` crate refuses to build, even where it is never
/// called.
const NO_RANDOMNESS: &str = r#"--cfg=getrandom_backend="unsupported""#;

#[derive(Args)]
pub struct Build {
    /// The guest's crate
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Where to write the component [default: NAME.wasm in the crate's folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Build {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let folder = &self.folder;
        ensure!(
            folder.join("Cargo.toml").is_file(),
            "{}: there is no Cargo.toml; `windlass new` starts a guest",
            folder.display()
        );
        let library = self.ask("rustc", &["--print", "target-libdir", "--target", TARGET])?;
        ensure!(
            Path::new(library.trim()).is_dir(),
            "this Rust has no {TARGET} target; run `rustup target add {TARGET}`, or install rust and rust-std-{TARGET} from conda-forge"
        );

        let module = std::fs::read(self.compile()?)?;
        let module = windlass::prepared(module).map_err(|error| anyhow!("{error:#}"))?;
        let component = wit_component::ComponentEncoder::default()
            .validate(true)
            .module(&module)?
            .encode()?;
        let guest = guests::loader().from_bytes(&folder.display().to_string(), &component)?;
        let output = self
            .output
            .unwrap_or_else(|| folder.join(guest.name().replace('/', "-") + ".wasm"));
        std::fs::write(&output, &component).with_context(|| output.display().to_string())?;
        terminal.print(format!("{} {}\n", guest.digest(), output.display()))
    }

    /// Returns the path of the core module.
    fn compile(&self) -> Result<PathBuf> {
        let mut cargo = Command::new("cargo");
        cargo.args([
            "build",
            "--release",
            "--lib",
            "--target",
            TARGET,
            "--message-format=json-render-diagnostics",
        ]);
        cargo.args(
            PROFILE
                .iter()
                .flat_map(|setting| ["--config".to_owned(), format!("profile.release.{setting}")]),
        );
        let mut flags = self.remappings()?;
        flags.push(NO_RANDOMNESS.to_owned());
        cargo
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
            .current_dir(&self.folder)
            .stderr(Stdio::inherit());
        let built = cargo.output().context("cargo cannot be run")?;
        if !built.status.success() {
            return Err(anyhow!("the guest does not compile").context(Failed(1)));
        }
        let messages = serde_json::Deserializer::from_slice(&built.stdout)
            .into_iter::<Value>()
            .map_while(Result::ok);
        let files = messages
            .flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default());
        let module = files
            .filter_map(|file| Some(PathBuf::from(file.as_str()?)))
            .filter(|file| file.extension() == Some("wasm".as_ref()))
            .last();
        module.context("the crate builds no module; its Cargo.toml needs `crate-type = [\"cdylib\"]` under [lib]")
    }

    /// With no local path in it, a guest has the same bytes wherever it is built.
    fn remappings(&self) -> Result<Vec<String>> {
        let workspace = PathBuf::from(
            self.ask(
                "cargo",
                &["locate-project", "--workspace", "--message-format=plain"],
            )?
            .trim(),
        );
        let metadata: Value = serde_json::from_str(&self.ask(
            "cargo",
            &[
                "metadata",
                "--format-version=1",
                "--filter-platform",
                TARGET,
            ],
        )?)?;
        let fetched = metadata["packages"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|package| package["source"].is_string());
        let sources = fetched.filter_map(|package| {
            Path::new(package["manifest_path"].as_str()?)
                .ancestors()
                .nth(2)
        });
        let mut flags = vec![format!(
            "--remap-path-prefix={}=.",
            workspace.parent().unwrap_or(&workspace).display()
        )];
        let sources: std::collections::BTreeSet<_> = sources.collect();
        flags.extend(
            sources
                .iter()
                .map(|folder| format!("--remap-path-prefix={}=crates", folder.display())),
        );
        Ok(flags)
    }

    fn ask(&self, program: &str, arguments: &[&str]) -> Result<String> {
        let answer = Command::new(program)
            .args(arguments)
            .current_dir(&self.folder)
            .stderr(Stdio::inherit())
            .output();
        let answer = answer.with_context(|| {
            format!("{program} cannot be run; building a guest takes a Rust toolchain")
        })?;
        ensure!(
            answer.status.success(),
            "`{program} {}` failed",
            arguments.join(" ")
        );
        Ok(String::from_utf8(answer.stdout)?)
    }
}
