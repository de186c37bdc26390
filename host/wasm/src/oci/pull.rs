//! Pulling a guest by its digest, through the cache.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use futures::TryStreamExt;
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest};
use oci_client::{Reference, RegistryOperation};
use tokio::sync::OnceCell;
use windlass_contract::limits;

use crate::cache::write_whole;
use crate::digest::digest;

use super::registry::{LAYER, Registry, in_time, parse};

/// The component behind a pinned reference. What comes from the cache is checked like what comes
/// from the registry.
pub async fn pull(guest: &str, plain_http: bool, cache: Option<&Path>) -> Result<Vec<u8>> {
    in_time(async {
        let reference = parse(guest)?;
        let pinned = reference
            .digest()
            .filter(|digest| digest.starts_with("sha256:"));
        let pinned = pinned.context(
            "a tag can move, so pin it with @sha256:DIGEST, as `windlass push` prints it",
        )?;
        // What is cached needs neither the registry nor a login.
        let opened = OnceCell::new();
        let registry = || {
            opened
                .get_or_try_init(|| Registry::open(&reference, RegistryOperation::Pull, plain_http))
        };

        let manifest = cached_blob(cache, pinned, async {
            pull_manifest(registry().await?, &reference).await
        })
        .await?;
        let manifest: OciImageManifest =
            serde_json::from_slice(&manifest).context("its manifest is malformed")?;
        let layer = manifest
            .layers
            .iter()
            .find(|layer| layer.media_type == LAYER);
        let layer = layer.with_context(|| format!("the artifact has no {LAYER} layer"))?;
        cached_blob(cache, &layer.digest, async {
            pull_layer(registry().await?, &reference, layer).await
        })
        .await
    })
    .await
}

async fn pull_manifest(registry: &Registry, reference: &Reference) -> Result<Vec<u8>> {
    let (manifest, _) = registry
        .client
        .pull_manifest_raw(reference, &registry.credentials, &[OCI_IMAGE_MEDIA_TYPE])
        .await
        .map_err(|error| registry.explain(error))?;
    Ok(manifest.to_vec())
}

async fn pull_layer(
    registry: &Registry,
    reference: &Reference,
    layer: &OciDescriptor,
) -> Result<Vec<u8>> {
    let mut chunks = registry
        .client
        .pull_blob_stream(reference, layer)
        .await
        .map_err(|error| registry.explain(error))?;
    let mut bytes = Vec::new();
    while let Some(chunk) = chunks.try_next().await? {
        bytes.extend(chunk);
        limits::check_size(bytes.len(), limits::GUEST_BYTES).map_err(|cause| anyhow!(cause))?;
    }
    Ok(bytes)
}

/// The blob with the `wanted` digest, from the cache or else from `fetch`.
async fn cached_blob(
    cache: Option<&Path>,
    wanted: &str,
    fetch: impl Future<Output = Result<Vec<u8>>>,
) -> Result<Vec<u8>> {
    // A manifest's digests are the registry's text, so they are hashed before they name a file.
    let path = cache.map(|cache| {
        cache
            .join("pulled")
            .join(digest(wanted.as_bytes()).replace(':', "-"))
    });
    if let Some(path) = &path
        && let Ok(bytes) = read_blob(path)
        && digest(&bytes) == wanted
    {
        return Ok(bytes);
    }
    let bytes = fetch.await?;
    let sent = digest(&bytes);
    ensure!(
        sent == wanted,
        "the registry sent {sent} in place of {wanted}"
    );
    if let Some(path) = &path
        && let Err(error) = write_whole(path, &bytes)
    {
        tracing::debug!(%error, "the pulled guest was not cached");
    }
    Ok(bytes)
}

fn read_blob(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(limits::GUEST_BYTES as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
