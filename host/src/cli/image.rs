//! `windlass image`: makes the Jobs' image from the running binary.

mod contents;
mod libraries;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use windlass::arguments::version::VERSION;
use windlass::{ImageTag, Loader};

use crate::terminal::Terminal;

/// What a cluster makes of the library's default, `windlass`.
const DEFAULT_REPOSITORY: &str = "docker.io/library/windlass";

#[derive(Args)]
pub struct ImageFlags {
    /// Push to REGISTRY/REPOSITORY:TAG, with Docker's credentials, and print the reference that pins it
    #[arg(value_name = "REF", required_unless_present = "archive")]
    tag: Option<ImageTag>,
    /// Write the image to this file, as an OCI archive
    #[arg(long, value_name = "FILE")]
    archive: Option<PathBuf>,
    /// Compile this .wasm file or oci:// guest into the image, beside the bundled ones; repeatable
    #[arg(long = "guest", value_name = "GUEST")]
    guests: Vec<String>,
    /// Keep the tag's images of other architectures
    #[arg(long, requires = "tag")]
    join: bool,
}

impl ImageFlags {
    pub async fn run(self, loader: &Loader, plain_http: bool, terminal: &Terminal) -> Result<()> {
        let image = contents::image(&self.guests, loader, terminal).await?;
        if let Some(path) = &self.archive {
            let archive = match &self.tag {
                Some(tag) => image.archive(&tag.repository(), tag.tag())?,
                None => image.archive(DEFAULT_REPOSITORY, VERSION)?,
            };
            fs::write(path, archive).with_context(|| path.display().to_string())?;
        }
        let Some(tag) = &self.tag else {
            return terminal.print(format!("{}\n", image.digest()));
        };
        terminal.busy(&format!("pushing to {tag}"));
        let pushed = if self.join {
            tag.join(&image, plain_http).await
        } else {
            tag.push(&image, plain_http).await
        };
        let digest = pushed.with_context(|| tag.to_string())?;
        terminal.print(format!("{tag}@{digest}\n"))
    }
}
