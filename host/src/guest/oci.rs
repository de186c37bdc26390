//! Guests in an OCI registry, laid out as WebAssembly artifacts.

use std::net::IpAddr;
use std::time::Duration;

use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures::TryStreamExt;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};

use super::loader::digest;
use super::{Guest, Loader, Origin, cache};
use crate::error::chain;
use crate::{Error, limits, text};

const LAYER: &str = "application/wasm";
const CONFIG: &str = "application/vnd.wasm.config.v0+json";
/// For a whole pull or push.
const TIMEOUT: Duration = Duration::from_secs(120);

impl Loader {
    /// The component behind a pinned reference. What comes from the cache is checked like what comes from the registry.
    pub(super) async fn pull(&self, guest: &str) -> Result<Vec<u8>, Error> {
        bounded(guest, async {
            let reference = parse(guest)?;
            let pinned = reference.digest().filter(|digest| digest.starts_with("sha256:"));
            let pinned = pinned.ok_or("a tag can move, so pin it with @sha256:DIGEST, as `windlass push` prints it")?;
            let client = client(&reference)?;
            let manifest = self.blob(pinned, async {
                let credentials = credentials(&reference)?;
                let pulled = client.pull_manifest_raw(&reference, &credentials, &[OCI_IMAGE_MEDIA_TYPE]).await;
                Ok(pulled.map_err(|error| chain(&error))?.0.to_vec())
            });
            let manifest: OciImageManifest = serde_json::from_slice(&manifest.await?).map_err(|error| chain(&error))?;
            let layer = manifest.layers.iter().find(|layer| layer.media_type == LAYER);
            let layer = layer.ok_or(format!("the artifact has no {LAYER} layer"))?;
            self.blob(&layer.digest, async {
                client.store_auth_if_needed(reference.resolve_registry(), &credentials(&reference)?).await;
                let mut chunks = client.pull_blob_stream(&reference, layer).await.map_err(|error| chain(&error))?;
                let mut bytes = Vec::new();
                while let Some(chunk) = chunks.try_next().await.map_err(|error| chain(&error))? {
                    bytes.extend(chunk);
                    limits::check_size(bytes.len(), limits::GUEST_BYTES)?;
                }
                Ok(bytes)
            })
            .await
        })
        .await
    }

    async fn blob(
        &self,
        wanted: &str,
        fetch: impl Future<Output = Result<Vec<u8>, String>>,
    ) -> Result<Vec<u8>, String> {
        // A manifest's digests are the registry's text, so they are hashed before they name a file.
        let path =
            self.cache.as_ref().map(|cache| cache.join("pulled").join(digest(wanted.as_bytes()).replace(':', "-")));
        let cached =
            path.as_ref().and_then(|path| text::read_bytes(std::fs::File::open(path).ok()?, limits::GUEST_BYTES).ok());
        if let Some(bytes) = cached.filter(|bytes| digest(bytes) == wanted) {
            return Ok(bytes);
        }
        let bytes = fetch.await?;
        if digest(&bytes) != wanted {
            return Err(format!("the registry sent {} in place of {wanted}", digest(&bytes)));
        }
        if let Some(Err(error)) = path.map(|path| cache::write_whole(&path, &bytes)) {
            tracing::debug!(%error, "the pulled guest was not cached");
        }
        Ok(bytes)
    }
}

impl Guest {
    /// Pushes a guest that was loaded from a file or from bytes to `oci://REGISTRY/REPOSITORY:TAG`, with Docker's
    /// credentials, and returns the reference that pins it.
    pub async fn push(&self, destination: &str) -> Result<String, Error> {
        let Origin::Bytes { component, .. } = self.origin() else {
            return Err(self.origin().error("only a guest from a .wasm file can be pushed"));
        };
        bounded(destination, async {
            let reference = parse(destination)?;
            let layers = [ImageLayer::new(component.to_vec(), LAYER.into(), None)];
            let config = serde_json::json!({"architecture": "wasm", "os": "wasip2", "layerDigests": [self.digest()]});
            let config = Config::new(config.to_string().into_bytes(), CONFIG.into(), None);
            let mut manifest = OciImageManifest::build(&layers, &config, None);
            manifest.media_type = Some(OCI_IMAGE_MEDIA_TYPE.into());
            let (client, credentials) = (client(&reference)?, credentials(&reference)?);
            client
                .push(&reference, &layers, config, &credentials, Some(manifest))
                .await
                .map_err(|error| chain(&error))?;
            let pinned = client.fetch_manifest_digest(&reference, &credentials).await.map_err(|error| chain(&error))?;
            Ok(format!("oci://{}/{}@{pinned}", reference.registry(), reference.repository()))
        })
        .await
    }
}

async fn bounded<T>(guest: &str, work: impl Future<Output = Result<T, String>>) -> Result<T, Error> {
    let late = |_| Err(format!("the registry did not answer within {}", humantime::format_duration(TIMEOUT)));
    let result = tokio::time::timeout(TIMEOUT, work).await.unwrap_or_else(late);
    result.map_err(|cause| Error::Guest { guest: guest.to_owned(), cause })
}

fn parse(reference: &str) -> Result<Reference, String> {
    let reference = reference.strip_prefix("oci://").ok_or("a reference starts with oci://")?;
    reference.parse().map_err(|error| format!("it is no OCI reference: {error}"))
}

/// As Docker does, this speaks plain HTTP to loopback and to nothing else.
fn client(reference: &Reference) -> Result<Client, String> {
    // The program that embeds windlass may have chosen a provider already, which then stays.
    #[allow(deprecated, reason = "it is the provider that kube builds in")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let authority = reference.registry().parse::<http::uri::Authority>().map_err(|error| chain(&error))?;
    let host = authority.host().trim_matches(['[', ']']);
    let loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    let protocol = if loopback { ClientProtocol::Http } else { ClientProtocol::Https };
    Client::try_from(ClientConfig { protocol, ..ClientConfig::default() }).map_err(|error| chain(&error))
}

fn credentials(reference: &Reference) -> Result<RegistryAuth, String> {
    use CredentialRetrievalError::{ConfigNotFound, ConfigReadError, HelperFailure, NoCredentialConfigured};
    match docker_credential::get_credential(reference.resolve_registry()) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(RegistryAuth::Basic(user, password)),
        Ok(DockerCredential::IdentityToken(token)) => Ok(RegistryAuth::Basic("<token>".into(), token)),
        // A helper that holds nothing for a registry says so by failing, and a public guest needs no login.
        Err(ConfigNotFound | ConfigReadError | NoCredentialConfigured | HelperFailure { .. }) => {
            Ok(RegistryAuth::Anonymous)
        }
        Err(error) => Err(format!("Docker's credentials cannot be read: {error}")),
    }
}
