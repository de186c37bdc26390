//! Reaching a registry, and logging in to it.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use docker_credential::DockerCredential;
use http::HeaderValue;
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::OciDistributionError;
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use reqwest::StatusCode;
use reqwest::redirect::Policy;

use super::blob::Blob;
use super::docker::{self, Found};
use super::oauth;

/// The media type of the layer that holds the component.
pub const LAYER: &str = "application/wasm";

/// How long a guest's whole pull or push may take, and each step of an image's but the upload.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Registry {
    pub client: Client,
    pub credentials: RegistryAuth,
    why_anonymous: Option<String>,
}

impl Registry {
    pub async fn open(
        reference: &Reference,
        operation: RegistryOperation,
        plain_http: bool,
    ) -> Result<Self> {
        // The program that embeds windlass may have chosen a provider already, which then stays.
        #[allow(deprecated, reason = "it is the provider that kube builds in")]
        rustls::crypto::ring::default_provider()
            .install_default()
            .ok();
        let host = reference.resolve_registry();
        let (protocol, origin) = if plain_http || is_local_without_tls(host).await? {
            (ClientProtocol::Http, format!("http://{host}"))
        } else {
            (ClientProtocol::Https, format!("https://{host}"))
        };
        let (credentials, why_anonymous) = match docker::find(host)? {
            Found::Login(DockerCredential::UsernamePassword(user, password)) => {
                (RegistryAuth::Basic(user, password), None)
            }
            Found::Login(DockerCredential::IdentityToken(token)) => (
                oauth::redeem(token, &origin, reference, operation).await?,
                None,
            ),
            Found::Nothing(why) => (RegistryAuth::Anonymous, Some(why)),
        };
        let config = ClientConfig {
            protocol,
            // Registries differ in which chunks they take, and all take a blob in one piece.
            use_monolithic_push: true,
            ..ClientConfig::default()
        };
        let registry = Self {
            client: Client::try_from(config)?,
            credentials,
            why_anonymous,
        };
        let accepted = registry
            .client
            .auth(reference, &registry.credentials, operation)
            .await;
        accepted.map_err(|error| registry.explain(error))?;
        Ok(registry)
    }

    pub async fn push_blob(&self, repository: &Reference, blob: &Blob) -> Result<()> {
        let pushed = self
            .client
            .push_blob(repository, blob.bytes.clone(), &blob.digest)
            .await;
        pushed.map(drop).map_err(|error| self.explain(error))
    }

    pub async fn push_manifest(&self, reference: &Reference, manifest: &Blob) -> Result<()> {
        let media_type = HeaderValue::from_static(manifest.media_type);
        let pushed = self
            .client
            .push_manifest_raw(reference, manifest.bytes.clone(), media_type)
            .await;
        pushed.map(drop).map_err(|error| self.explain(error))
    }

    pub fn explain(&self, error: OciDistributionError) -> anyhow::Error {
        use OciDistributionError::{AuthenticationFailure, ServerError, UnauthorizedError};
        let is_refusal = matches!(
            error,
            AuthenticationFailure(_)
                | UnauthorizedError { .. }
                | ServerError {
                    code: 401 | 403,
                    ..
                }
        );
        match &self.why_anonymous {
            Some(why) if is_refusal => {
                anyhow!(error).context(format!("no login was sent, since {why}"))
            }
            _ => error.into(),
        }
    }
}

pub fn parse(reference: &str) -> Result<Reference> {
    let reference = reference
        .strip_prefix("oci://")
        .context("a reference starts with oci://")?;
    reference.parse().context("it is no OCI reference")
}

pub async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    within(TIMEOUT, work).await
}

pub async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let bound = humantime::format_duration(timeout);
    tokio::time::timeout(timeout, work)
        .await
        .map_err(|_| anyhow!("the registry did not answer within {bound}"))?
}

/// As for Docker, a registry on loopback may do without TLS and needs no flag for it. It must show that by a
/// registry's greeting, so no failure of TLS ever leads to plain HTTP.
async fn is_local_without_tls(registry: &str) -> Result<bool> {
    let authority = registry.parse::<http::uri::Authority>()?;
    let host = authority.host().trim_matches(['[', ']']);
    if host != "localhost" && !host.parse().is_ok_and(|it: IpAddr| it.is_loopback()) {
        return Ok(false);
    }
    let client = reqwest::Client::builder()
        .no_proxy()
        .redirect(Policy::none())
        .build()?;
    let greeting = client.get(format!("http://{registry}/v2/")).send().await;
    Ok(
        greeting
            .is_ok_and(|it| it.status().is_success() || it.status() == StatusCode::UNAUTHORIZED),
    )
}
