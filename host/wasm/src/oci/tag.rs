//! The tag that an image is pushed to.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use oci_client::{Reference, RegistryOperation};

use super::image::Image;
use super::join::join;
use super::registry::{Registry, in_time, within};

/// Enough for the image at 300 kbit/s.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(600);

/// `REGISTRY/REPOSITORY:TAG`, as Docker reads it.
#[derive(Clone, Debug)]
pub struct ImageTag(Reference);

impl ImageTag {
    /// The repository with its registry.
    pub fn repository(&self) -> String {
        format!("{}/{}", self.0.registry(), self.0.repository())
    }

    pub fn tag(&self) -> &str {
        self.0.tag().unwrap_or("latest")
    }

    /// Makes the tag name this image alone, and returns the image's digest.
    pub async fn push(&self, image: &Image, plain_http: bool) -> Result<String> {
        let registry = self.upload(image, plain_http).await?;
        in_time(registry.push_manifest(&self.0, &image.manifest)).await?;
        Ok(image.digest().to_owned())
    }

    /// Makes the tag name this image and its images of other architectures, and returns the digest of their index.
    pub async fn join(&self, image: &Image, plain_http: bool) -> Result<String> {
        let registry = self.upload(image, plain_http).await?;
        // The digest goes in as a tag, which makes the same URL. Otherwise the client panics if a reply has no `Location`.
        let untagged = Reference::with_tag(
            self.0.registry().into(),
            self.0.repository().into(),
            image.digest().into(),
        );
        in_time(registry.push_manifest(&untagged, &image.manifest)).await?;
        in_time(join(&registry, &self.0, &image.entry())).await
    }

    async fn upload(&self, image: &Image, plain_http: bool) -> Result<Registry> {
        let registry =
            in_time(Registry::open(&self.0, RegistryOperation::Push, plain_http)).await?;
        in_time(registry.push_blob(&self.0, &image.config)).await?;
        within(UPLOAD_TIMEOUT, registry.push_blob(&self.0, &image.layer)).await?;
        Ok(registry)
    }
}

impl FromStr for ImageTag {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let reference: Reference = text
            .strip_prefix("oci://")
            .unwrap_or(text)
            .parse()
            .context("an image looks like example.org/tools/windlass:1, in lower case")?;
        ensure!(
            reference.digest().is_none(),
            "an image's digest follows from its content, so give only a tag"
        );
        Ok(Self(reference))
    }
}

impl fmt::Display for ImageTag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.repository(), self.tag())
    }
}
