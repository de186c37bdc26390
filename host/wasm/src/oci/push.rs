//! Pushing a guest, in the layout of the CNCF's Wasm OCI artifact.

use anyhow::Result;
use oci_client::RegistryOperation;
use oci_client::client::{Config, ImageLayer};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use serde_json::json;

use crate::component::Component;
use crate::digest::digest;
use crate::host::Host;

use super::blob::{Blob, CREATED};
use super::registry::{LAYER, Registry, in_time, parse};

const CONFIG: &str = "application/vnd.wasm.config.v0+json";

/// Pushes a component's bytes with Docker's credentials, and returns the reference that pins them.
pub async fn push<H: Host>(
    bytes: &[u8],
    component: &Component<H>,
    destination: &str,
    plain_http: bool,
) -> Result<String> {
    let (imports, exports) = component.imports_and_exports();
    let config = json!({
        "created": CREATED,
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [digest(bytes)],
        "component": {"imports": imports, "exports": exports},
    });
    let config = Config::new(config.to_string().into_bytes(), CONFIG.into(), None);
    let layer = ImageLayer::new(bytes.to_vec(), LAYER.into(), None);
    in_time(upload(layer, config, destination, plain_http)).await
}

async fn upload(
    layer: ImageLayer,
    config: Config,
    destination: &str,
    plain_http: bool,
) -> Result<String> {
    let reference = parse(destination)?;
    let mut manifest = OciImageManifest::build(std::slice::from_ref(&layer), &config, None);
    manifest.media_type = Some(OCI_IMAGE_MEDIA_TYPE.into());
    let manifest = Blob::new(OCI_IMAGE_MEDIA_TYPE, serde_json::to_vec(&manifest)?);

    let registry = Registry::open(&reference, RegistryOperation::Push, plain_http).await?;
    for blob in [Blob::new(LAYER, layer.data), Blob::new(CONFIG, config.data)] {
        registry.push_blob(&reference, &blob).await?;
    }
    registry.push_manifest(&reference, &manifest).await?;
    // The tag may be moved at any moment, so the registry is not asked where it leads.
    let pinned = manifest.digest;
    Ok(format!(
        "oci://{}/{}@{pinned}",
        reference.registry(),
        reference.repository()
    ))
}
