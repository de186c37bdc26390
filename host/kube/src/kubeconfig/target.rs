//! One cluster, and the user who is to call it.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Uri;
use windlass_core::text::read_bytes;

use super::file::{Cluster, Merged, User, is_set};

/// The most bytes in a file that holds a certificate, a key or a token.
const LONGEST_FILE: usize = 16 << 20;

#[derive(Default)]
pub struct Target {
    pub cluster: Cluster,
    pub user: User,
    /// Whether this is the cluster that our pod runs in.
    pub is_own: bool,
}

impl Target {
    /// The named context's cluster and user, or else the current one's.
    pub fn of_context(merged: &Merged, name: Option<&str>) -> Result<Self> {
        let context = match (merged.context(name), merged.current_context.as_str()) {
            (Some(context), _) => context,
            (None, "") => {
                bail!("the kubeconfig has no current-context; set one, or pass --context")
            }
            (None, current) => {
                bail!("the kubeconfig has no context {current:?}, which is its current one")
            }
        };
        let cluster = merged.clusters.get(&context.cluster).with_context(|| {
            format!(
                "the kubeconfig has no cluster {:?}, which its context names",
                context.cluster
            )
        })?;
        Ok(Self {
            cluster: cluster.clone(),
            user: merged.users.get(&context.user).cloned().unwrap_or_default(),
            is_own: false,
        })
    }

    pub fn of_pod() -> Option<Self> {
        let pod = kube::Config::incluster().ok()?;
        Some(Self {
            cluster: Cluster {
                server: pod.cluster_url.to_string(),
                certificate_authority: pod.root_cert_file?,
                ..Cluster::default()
            },
            user: User {
                token_file: pod.auth_info.token_file?.into(),
                ..User::default()
            },
            is_own: true,
        })
    }

    /// The error does not quote it, since a URL can hold a password.
    pub fn server(&self) -> Result<Uri> {
        let server = self.cluster.server.parse::<Uri>().ok();
        server
            .filter(|server| matches!(server.scheme_str(), Some("https" | "http")))
            .context("the cluster's server is no URL that starts with https:// or http://")
    }

    pub fn is_encrypted(&self) -> bool {
        self.server()
            .is_ok_and(|server| server.scheme_str() == Some("https"))
    }

    /// The cluster's certificate authority, in PEM.
    pub fn authority(&self) -> Result<Option<Vec<u8>>> {
        let cluster = &self.cluster;
        embedded_or_file(
            "certificate-authority",
            &cluster.certificate_authority_data,
            &cluster.certificate_authority,
        )
    }

    /// The user's certificate and key, in PEM.
    pub fn identity(&self) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
        let user = &self.user;
        let Some(certificate) = embedded_or_file(
            "client-certificate",
            &user.client_certificate_data,
            &user.client_certificate,
        )?
        else {
            return Ok(None);
        };
        let key = embedded_or_file("client-key", &user.client_key_data, &user.client_key)?
            .context("the kubeconfig's client-certificate has no client-key")?;
        Ok(Some((certificate, key)))
    }
}

fn embedded_or_file(field: &str, data: &str, path: &Path) -> Result<Option<Vec<u8>>> {
    if !data.is_empty() {
        let decoded = BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""));
        return decoded
            .map(Some)
            .map_err(|_| anyhow!("the kubeconfig's {field}-data is not base64"));
    }
    if !is_set(path) {
        return Ok(None);
    }
    read_file(field, path).map(Some)
}

/// The file that a field names. The error does not quote the path, which may be a key or a token in the wrong field.
pub fn read_file(field: &str, path: &Path) -> Result<Vec<u8>> {
    File::open(path)
        .and_then(|file| read_bytes(file, LONGEST_FILE))
        .with_context(|| format!("the file that {field} names"))
}
