//! Adding an image to those of other architectures under one tag.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use oci_client::Reference;
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{
    IMAGE_CONFIG_MEDIA_TYPE, IMAGE_DOCKER_CONFIG_MEDIA_TYPE, IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciImageManifest,
};
use serde_json::{Value, json};

use super::blob::Blob;
use super::image::index_of;
use super::registry::Registry;

const MANIFESTS: [&str; 4] = [
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
];

/// How long another join may take from its read of the tag to its write.
const SETTLING: Duration = Duration::from_secs(2);
const WRITES: usize = 5;

/// What a tag names. A single image is an index of one.
struct Tagged {
    digest: String,
    index: Value,
}

/// Lists `entry` under the tag, and returns the digest that the tag then has.
///
/// A registry has no conditional write, so a join that read the tag before this one wrote it would drop this entry. Each
/// therefore reads again once the other must have written, and repeats its own write if that was lost.
pub async fn join(registry: &Registry, tag: &Reference, entry: &Value) -> Result<String> {
    let mut tagged = read(registry, tag)
        .await
        .context("the tag was left as it is")?;
    for _ in 0..WRITES {
        let index = tagged.map_or_else(|| index_of(Vec::new()), |it| it.index);
        let index = Blob::new(OCI_IMAGE_INDEX_MEDIA_TYPE, with(index, entry).to_string());
        registry.push_manifest(tag, &index).await?;
        tokio::time::sleep(SETTLING).await;
        tagged = read(registry, tag)
            .await
            .context("the tag was written, and could not be checked")?;
        if let Some(Tagged { digest, index }) = &tagged
            && entries(index).any(|listed| listed["digest"] == entry["digest"])
        {
            return Ok(digest.clone());
        }
    }
    bail!(
        "the tag was written {WRITES} times, and each time something else took the image out again"
    )
}

/// `None` only if the registry says that there is no such tag.
async fn read(registry: &Registry, tag: &Reference) -> Result<Option<Tagged>> {
    let pulled = registry
        .client
        .pull_manifest_raw(tag, &registry.credentials, &MANIFESTS)
        .await;
    let (bytes, digest) = match pulled {
        Err(error) if is_no_such_tag(&error) => return Ok(None),
        pulled => pulled.map_err(|error| registry.explain(error))?,
    };
    let mut index: Value = serde_json::from_slice(&bytes).context("its manifest is no JSON")?;
    if !index["manifests"].is_array() {
        let manifest: OciImageManifest =
            serde_json::from_value(index).context("it names neither an image nor an index")?;
        index = index_of(vec![json!({
            "mediaType": manifest.media_type.as_deref().unwrap_or(OCI_IMAGE_MEDIA_TYPE),
            "digest": digest,
            "size": bytes.len(),
            "platform": platform(registry, tag, &manifest).await?,
        })]);
    }
    Ok(Some(Tagged { digest, index }))
}

/// A bare 404 may be a proxy's, so only the registry's own codes count.
fn is_no_such_tag(error: &OciDistributionError) -> bool {
    use OciErrorCode::{ManifestUnknown, NameUnknown, NotFound};
    let OciDistributionError::RegistryError { envelope, .. } = error else {
        return false;
    };
    matches!(&envelope.errors[..], [only] if matches!(only.code, ManifestUnknown | NameUnknown | NotFound))
}

/// A single image names its platform only in its config.
async fn platform(registry: &Registry, tag: &Reference, image: &OciImageManifest) -> Result<Value> {
    let kind = image.config.media_type.as_str();
    ensure!(
        [IMAGE_CONFIG_MEDIA_TYPE, IMAGE_DOCKER_CONFIG_MEDIA_TYPE].contains(&kind),
        "it names no image, but an artifact of the type {kind}"
    );
    let mut config = Vec::new();
    let pulled = registry
        .client
        .pull_blob(tag, &image.config, &mut config)
        .await;
    pulled.map_err(|error| registry.explain(error))?;
    let config: Value = serde_json::from_slice(&config).context("its image's config is no JSON")?;
    ensure!(
        config["os"].is_string() && config["architecture"].is_string(),
        "its image names no platform"
    );
    Ok(["os", "os.version", "architecture", "variant"]
        .into_iter()
        .filter_map(|key| Some((key, config.get(key)?.clone())))
        .collect())
}

/// The index with `entry` in place of those of its platform. It is sorted, so the order of the joins does not show.
fn with(mut index: Value, entry: &Value) -> Value {
    let mut listed: Vec<&Value> = entries(&index)
        .filter(|listed| os_and_architecture(listed) != os_and_architecture(entry))
        .chain([entry])
        .collect();
    listed.sort_by_key(|listed| os_and_architecture(listed));
    index["manifests"] = json!(listed);
    index["mediaType"] = OCI_IMAGE_INDEX_MEDIA_TYPE.into();
    index
}

fn entries(index: &Value) -> impl Iterator<Item = &Value> {
    index["manifests"].as_array().into_iter().flatten()
}

/// An entry with no platform sorts last, since a runtime may take the first that does not rule it out.
fn os_and_architecture(entry: &Value) -> [&str; 2] {
    ["os", "architecture"].map(|key| entry["platform"][key].as_str().unwrap_or("unknown"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_entries_of_the_same_platform_are_replaced() {
        let of = |os, architecture| json!({"platform": {"os": os, "architecture": architecture}});
        let old = json!({"platform": {"os": "linux", "architecture": "arm64", "variant": "v8"}});
        let others = [
            of("linux", "amd64"),
            json!({"digest": "bare"}),
            of("windows", "arm64"),
        ];
        let index = json!({
            "mediaType": IMAGE_MANIFEST_LIST_MEDIA_TYPE,
            "annotations": {"kept": "yes"},
            "manifests": [others[2], old, others[1], others[0]],
        });
        let new = of("linux", "arm64");
        assert_eq!(
            with(index, &new),
            json!({
                "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE,
                "annotations": {"kept": "yes"},
                "manifests": [others[0], new, others[1], others[2]],
            })
        );
    }
}
