//! From a name, a path or a reference to a [`Guest`].

use std::fs::File;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Guest, Origin, cache, engine};
use crate::{Error, limits, text};

const BUNDLED: [(&str, &[u8]); 3] = [
    ("kubernetes", include_bytes!("../../bundled/kubernetes.wasm")),
    ("platform", include_bytes!("../../bundled/platform.wasm")),
    ("steps", include_bytes!("../../bundled/steps.wasm")),
];

/// Finds and compiles guests. Compiling blocks its thread for about a second, unless the cache has the result.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    pub(super) cache: Option<PathBuf>,
}

impl Loader {
    /// A loader without a cache, which writes nothing to disk.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps compiled and pulled guests in this folder. One that cannot be written is still read.
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache: Some(folder.into()) }
    }

    /// The names of the bundled guests.
    pub fn bundled_names() -> impl Iterator<Item = &'static str> {
        BUNDLED.into_iter().map(|(name, _)| name)
    }

    /// A bundled name, a path (which has a `/` or ends in `.wasm`), or `oci://REGISTRY/REPOSITORY@sha256:DIGEST`.
    pub async fn load(&self, guest: &str) -> Result<Guest, Error> {
        if guest.starts_with("oci://") {
            #[cfg(feature = "oci")]
            return self.compile(Origin::Registry(guest.to_owned()), &self.pull(guest).await?);
            #[cfg(not(feature = "oci"))]
            return Err(Error::Guest { guest: guest.to_owned(), cause: "this build lacks the `oci` feature".into() });
        }
        if guest.contains('/') || guest.ends_with(".wasm") { self.file(guest.as_ref()) } else { self.bundled(guest) }
    }

    /// A bundled guest.
    pub fn bundled(&self, name: &str) -> Result<Guest, Error> {
        let (name, component) = BUNDLED.into_iter().find(|(bundled, _)| *bundled == name).ok_or_else(|| {
            let names = Self::bundled_names().collect::<Vec<_>>().join(", ");
            let cause = format!("it is no .wasm path, no oci:// reference and none of the bundled guests ({names})");
            Error::Guest { guest: name.to_owned(), cause }
        })?;
        self.compile(Origin::Bundled(name), component)
    }

    /// A guest from its component. `source` names it in errors.
    pub fn from_bytes(&self, source: &str, component: &[u8]) -> Result<Guest, Error> {
        self.compile(Origin::Bytes { source: source.to_owned(), component: component.into() }, component)
    }

    /// Whether the cache holds this guest, so that loading it compiles nothing.
    pub fn has_compiled(&self, guest: &Guest) -> bool {
        self.cache.as_deref().is_some_and(|cache| cache::Entry::new(cache, guest.digest()).load().is_some())
    }

    fn file(&self, path: &Path) -> Result<Guest, Error> {
        let source = path.display().to_string();
        match File::open(path).and_then(|file| text::read_bytes(file, limits::GUEST_BYTES)) {
            Ok(component) => self.from_bytes(&source, &component),
            Err(error) => Err(Error::Guest { guest: source, cause: error.to_string() }),
        }
    }

    fn compile(&self, origin: Origin, bytes: &[u8]) -> Result<Guest, Error> {
        limits::check_size(bytes.len(), limits::GUEST_BYTES).map_err(|cause| origin.error(cause))?;
        let digest = digest(bytes);
        let entry = self.cache.as_deref().map(|cache| cache::Entry::new(cache, &digest));
        let component = match entry.as_ref().and_then(cache::Entry::load) {
            Some(cached) => cached,
            None => {
                let compiled = engine::compile(bytes).map_err(|cause| origin.error(cause))?;
                if let Some(Err(error)) = entry.map(|entry| entry.store(&compiled)) {
                    tracing::debug!(%error, "the compiled guest was not cached");
                }
                compiled
            }
        };
        let linked = engine::link(&component).map_err(|cause| origin.error(cause))?;
        Guest::new(origin, digest, linked)
    }
}

pub(super) fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}
