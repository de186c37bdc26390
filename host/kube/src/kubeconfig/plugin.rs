//! Running a credential plugin. No error quotes its arguments or its standard output, where secrets are.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use windlass_core::yaml::from_yaml;

use super::file::Exec;
use super::target::Target;

/// A plugin may be waiting for someone to log in.
const LOGIN: Duration = Duration::from_secs(5 * 60);
/// The extension of a cluster that is handed to its plugin.
const PLUGIN_CONFIG: &str = "client.authentication.k8s.io/exec";

/// The `status` of an `ExecCredential`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Credential {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    expiration_timestamp: Option<String>,
}

impl Credential {
    /// A time that cannot be held, such as the last second of 9999, counts as never. The plugin runs again anyway once
    /// the server refuses its credential.
    pub fn expires(&self) -> Option<Timestamp> {
        self.expiration_timestamp.as_ref()?.parse().ok()
    }
}

pub async fn run(exec: &Exec, target: &Target) -> Result<Credential> {
    let mut command = command(exec, target)?;
    let running = tokio::task::spawn_blocking(move || command.output());
    let ended = tokio::time::timeout(LOGIN, running)
        .await
        .context("it did not finish")??;
    let output = ended.map_err(|error| match exec.install_hint.trim() {
        "" => anyhow!("{error}"),
        hint => anyhow!("{error}; {hint}"),
    })?;
    if !output.status.success() {
        bail!("it ended with {}", output.status);
    }
    let printed = from_yaml(&String::from_utf8_lossy(&output.stdout), "").unwrap_or_default();
    let credential = printed
        .first()
        .and_then(|printed| Credential::deserialize(&printed["status"]).ok())
        .context("it printed no ExecCredential")?;
    ensure!(
        credential.token.is_some() || credential.client_certificate_data.is_some(),
        "it printed neither a token nor a certificate"
    );
    Ok(credential)
}

fn command(exec: &Exec, target: &Target) -> Result<Command> {
    let is_interactive = exec.interactive_mode != "Never" && io::stdin().is_terminal();
    ensure!(
        is_interactive || exec.interactive_mode != "Always",
        "its interactiveMode is Always, and standard input is no terminal"
    );
    let mut spec = json!({"interactive": is_interactive});
    if exec.provide_cluster_info {
        spec["cluster"] = cluster_info(target)?;
    }
    let request = json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": spec});

    let mut command = Command::new(&exec.command);
    command
        .args(&exec.args)
        .envs(
            exec.env
                .iter()
                .map(|variable| (&variable.name, &variable.value)),
        )
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if is_interactive {
            Stdio::inherit()
        } else {
            Stdio::null()
        })
        // That is where it says which page to open, or why it has failed.
        .stderr(Stdio::inherit());
    Ok(command)
}

fn cluster_info(target: &Target) -> Result<Value> {
    let cluster = &target.cluster;
    let config = cluster
        .extensions
        .iter()
        .find(|extension| extension["name"] == PLUGIN_CONFIG);
    Ok(json!({
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": target.authority()?.map(|pem| BASE64_STANDARD.encode(pem)),
        "proxy-url": cluster.proxy_url,
        "config": config.map(|config| &config["extension"]),
    }))
}
