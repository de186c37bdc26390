//! Calling the `helm` on PATH, on a test's cluster and on no other.

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Map, Value};
use tempfile::NamedTempFile;
use windlass_contract::limits;
use windlass_core::error::Error;
use windlass_core::text;

/// Helm bounds each hook by itself. This is for a Helm that hangs.
const LONGEST: Duration = Duration::from_secs(30 * 60);

/// What Helm printed, or why it failed.
pub type Said = Result<String, String>;

pub struct HelmCall {
    command: Command,
    values: Vec<NamedTempFile>,
}

/// It is killed if the test is given up.
struct Running(Child);

impl HelmCall {
    pub fn new(words: &[&str], kubeconfig: &Path, namespace: &str) -> Self {
        let mut command = Command::new("helm");
        let leads_elsewhere = |name: &OsString| {
            let name = name.to_string_lossy();
            ["HELM_KUBE", "HELM_DRIVER", "HELM_MAX_HISTORY", "HELM_DEBUG"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
        };
        for name in std::env::vars_os()
            .map(|(name, _)| name)
            .filter(leads_elsewhere)
        {
            command.env_remove(name);
        }
        command
            .args(words)
            .env("KUBECONFIG", kubeconfig)
            .env("HELM_NAMESPACE", namespace)
            // A cache of discovery would show one test's kinds to the next. None can be written there.
            .env("KUBECACHEDIR", "/dev/null")
            .envs([("HELM_QPS", "1000"), ("HELM_BURST_LIMIT", "1000")]);
        Self {
            command,
            values: Vec::new(),
        }
    }

    /// A path that is not absolute could be taken for a flag, or for a chart in a repository.
    pub fn chart(mut self, path: &Path) -> Result<Self, Error> {
        let absolute = std::path::absolute(path).map_err(|error| Error::file(path, error))?;
        self.command.arg(absolute);
        Ok(self)
    }

    /// Each call lays its values over those of the one before.
    pub fn values(mut self, values: &Map<String, Value>) -> Result<Self, Error> {
        if !values.is_empty() {
            let file = NamedTempFile::new().and_then(|mut file| {
                let text = windlass_core::yaml::to_yaml(&values.clone().into());
                file.write_all(text.as_bytes()).map(|()| file)
            });
            let file = file.map_err(|error| Error::input("a file for the values", error))?;
            self.command.arg("--values").arg(file.path());
            self.values.push(file);
        }
        Ok(self)
    }

    pub async fn run(mut self) -> Result<Said, Error> {
        let ended = tokio::time::timeout(LONGEST, output_of(&mut self.command)).await;
        match ended.map_err(|_| Error::Task("helm has not ended in half an hour".into()))? {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Error::Usage(
                "a chart's tests need helm on PATH; see https://helm.sh/docs/intro/install".into(),
            )),
            said => said.map_err(|error| Error::input("helm", error)),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

async fn output_of(command: &mut Command) -> io::Result<Said> {
    let mut log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(Stdio::piped());
    let mut helm = Running(command.stderr(log.try_clone()?).spawn()?);
    let output = helm.0.stdout.take().expect("it is piped");
    let printed = tokio::task::spawn_blocking(|| text::read(output, limits::DUMP)).await??;
    if helm.0.wait()?.success() {
        return Ok(Ok(printed));
    }
    let mut said = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut said)?;
    let said = String::from_utf8_lossy(&said);
    // Lines of Helm's log may come before its error.
    let start = said
        .find("\nError: ")
        .filter(|_| !said.starts_with("Error: "));
    let error = said[start.unwrap_or(0)..].trim();
    Ok(Err(error.trim_start_matches("Error: ").to_owned()))
}
