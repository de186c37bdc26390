//! Bytes that a registry knows by their digest.

use serde_json::{Value, json};

use crate::digest::digest;

/// A config must have a date. With a fixed one, the same content gets the same digest in every push.
pub const CREATED: &str = "1970-01-01T00:00:00Z";

pub struct Blob {
    pub media_type: &'static str,
    pub digest: String,
    pub bytes: Vec<u8>,
}

impl Blob {
    pub fn new(media_type: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self {
            media_type,
            digest: digest(&bytes),
            bytes,
        }
    }

    /// How a manifest or an index refers to it.
    pub fn descriptor(&self) -> Value {
        json!({"mediaType": self.media_type, "digest": self.digest, "size": self.bytes.len()})
    }
}
