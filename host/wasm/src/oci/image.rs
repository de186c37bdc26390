//! A container image of one layer, and its OCI archive. The same files and settings give the same bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use libdeflater::{CompressionLvl, Compressor};
use oci_client::manifest::{
    IMAGE_CONFIG_MEDIA_TYPE, IMAGE_LAYER_GZIP_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
};
use serde_json::{Value, json};
use tar::{EntryType, Header};

use crate::digest::digest;

use super::blob::{Blob, CREATED};

pub struct ImageFile {
    /// Its place below the root, with no `/` in front.
    pub path: PathBuf,
    pub is_executable: bool,
    pub bytes: Vec<u8>,
}

pub struct Image {
    platform: Value,
    pub(super) layer: Blob,
    pub(super) config: Blob,
    pub(super) manifest: Blob,
}

impl Image {
    /// An image for Linux. `architecture` is Go's name for one, and `settings` has `User`, `Env` and the like.
    pub fn new(architecture: &str, settings: Value, files: &[ImageFile]) -> io::Result<Self> {
        let unpacked = tar(files)?;
        let layer = Blob::new(IMAGE_LAYER_GZIP_MEDIA_TYPE, gzip(&unpacked));
        let config = json!({
            "created": CREATED,
            "os": "linux",
            "architecture": architecture,
            "config": settings,
            "rootfs": {"type": "layers", "diff_ids": [digest(&unpacked)]},
        });
        let config = Blob::new(IMAGE_CONFIG_MEDIA_TYPE, config.to_string());
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": OCI_IMAGE_MEDIA_TYPE,
            "config": config.descriptor(),
            "layers": [layer.descriptor()],
        });
        Ok(Self {
            platform: json!({"os": "linux", "architecture": architecture}),
            layer,
            config,
            manifest: Blob::new(OCI_IMAGE_MEDIA_TYPE, manifest.to_string()),
        })
    }

    pub fn digest(&self) -> &str {
        &self.manifest.digest
    }

    /// The image as an OCI archive. containerd imports it as `repository:tag`.
    pub fn archive(&self, repository: &str, tag: &str) -> io::Result<Vec<u8>> {
        let mut entry = self.entry();
        entry["annotations"] = json!({
            "io.containerd.image.name": format!("{repository}:{tag}"),
            "org.opencontainers.image.ref.name": tag,
        });
        let layout = json!({"imageLayoutVersion": "1.0.0"});
        let mut files = vec![
            ImageFile::data("oci-layout", layout.to_string()),
            ImageFile::data("index.json", index_of(vec![entry]).to_string()),
        ];
        for blob in [&self.layer, &self.config, &self.manifest] {
            let path = format!("blobs/{}", blob.digest.replace(':', "/"));
            files.push(ImageFile::data(path, blob.bytes.as_slice()));
        }
        tar(&files)
    }

    /// How an index lists it.
    pub(super) fn entry(&self) -> Value {
        let mut entry = self.manifest.descriptor();
        entry["platform"] = self.platform.clone();
        entry
    }
}

impl ImageFile {
    pub fn data(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            path: path.into(),
            is_executable: false,
            bytes: bytes.into(),
        }
    }

    pub fn executable(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            is_executable: true,
            ..Self::data(path, bytes)
        }
    }
}

pub fn index_of(entries: Vec<Value>) -> Value {
    json!({"schemaVersion": 2, "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE, "manifests": entries})
}

/// Every node pulls the layer, and libdeflate's best is some 4% smaller than zlib's.
fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut compressor = Compressor::new(CompressionLvl::best());
    let mut packed = vec![0; compressor.gzip_compress_bound(bytes.len())];
    let size = compressor.gzip_compress(bytes, &mut packed);
    packed.truncate(size.expect("it has the room that it asked for"));
    packed
}

/// The files and their folders, in a fixed order. Of two files with one path, the later stays.
fn tar(files: &[ImageFile]) -> io::Result<Vec<u8>> {
    let files: BTreeMap<&Path, _> = files.iter().map(|it| (it.path.as_path(), it)).collect();
    let folders: BTreeSet<&Path> = files
        .keys()
        .flat_map(|path| path.ancestors().skip(1))
        .filter(|folder| folder.file_name().is_some())
        .collect();
    let mut tar = tar::Builder::new(Vec::new());
    for folder in folders {
        let mut header = header(EntryType::Directory, 0o755, 0);
        tar.append_data(&mut header, folder, io::empty())?;
    }
    for (path, file) in files {
        let mode = if file.is_executable { 0o755 } else { 0o644 };
        let mut header = header(EntryType::Regular, mode, file.bytes.len());
        tar.append_data(&mut header, path, file.bytes.as_slice())?;
    }
    tar.into_inner()
}

/// Everything is root's, since windlass trusts root's compiled guests under any uid.
fn header(kind: EntryType, mode: u32, size: usize) -> Header {
    let mut header = Header::new_ustar();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}
