//! From a name, a path or a reference to a [`Guest`].

use std::fs::File;
use std::path::{Path, PathBuf};

use windlass_contract::limits;
use windlass_core::compression::inflated;
use windlass_core::error::Error;
use windlass_core::text;
use windlass_wasm::cache;
use windlass_wasm::component::Component;
use windlass_wasm::digest::digest;

use crate::guest::bundled::BUNDLED;
use crate::guest::compiled::{Guest, Origin};

/// A guest of this size takes several seconds to compile.
const SLOW_TO_COMPILE: usize = 2 << 20;

/// Finds and compiles guests. Compiling blocks its thread for about a second, and for several with `script`, unless
/// the cache has the result.
///
/// ```no_run
/// # async fn load() -> Result<(), windlass::Error> {
/// let loader = windlass::Loader::new().cache("/var/cache/installer");
/// let bundled = loader.load("platform").await?;
/// let own = loader.load("guests/shop.wasm").await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    cache: Option<PathBuf>,
    #[cfg(feature = "oci")]
    plain_http: bool,
    on_slow_compile: Option<fn(&str)>,
}

impl Loader {
    /// A loader without a cache, which writes nothing to disk.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps compiled and pulled guests in this folder. One that cannot be written is still read.
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            cache: Some(folder.into()),
            ..self
        }
    }

    /// Whether to talk to every registry without TLS, as `--plain-http` does. A login is then sent in the clear.
    #[cfg(feature = "oci")]
    pub fn plain_http(self, plain_http: bool) -> Self {
        Self { plain_http, ..self }
    }

    /// Calls `notice` with a guest's name or path before it is compiled, if that will take several seconds.
    pub fn on_slow_compile(self, notice: fn(&str)) -> Self {
        Self {
            on_slow_compile: Some(notice),
            ..self
        }
    }

    /// The names of the bundled guests.
    pub fn bundled_names() -> impl Iterator<Item = &'static str> {
        BUNDLED.iter().map(|guest| guest.name)
    }

    /// A bundled name, a path (which has a `/` or ends in `.wasm`), or `oci://REGISTRY/REPOSITORY@sha256:DIGEST`.
    pub async fn load(&self, guest: &str) -> Result<Guest, Error> {
        if guest.starts_with("oci://") {
            return self.pull(guest).await;
        }
        if guest.contains('/') || guest.ends_with(".wasm") {
            self.file(guest.as_ref())
        } else {
            self.bundled(guest)
        }
    }

    /// A bundled guest.
    pub fn bundled(&self, name: &str) -> Result<Guest, Error> {
        let guest = BUNDLED.iter().find(|guest| guest.name == name).ok_or_else(|| {
            let names = Self::bundled_names().collect::<Vec<_>>().join(", ");
            let cause = format!("it is no .wasm path, no oci:// reference and none of the bundled guests ({names})");
            Error::Guest { guest: name.to_owned(), cause: cause.into() }
        })?;
        let origin = Origin::Bundled(guest.name);
        self.cached_or_compiled(origin, guest.digest.to_owned(), || guest.component())
    }

    /// A guest from its component. `source` names it in errors.
    pub fn from_bytes(&self, source: &str, component: &[u8]) -> Result<Guest, Error> {
        self.compile(
            Origin::Bytes {
                source: source.to_owned(),
                component: component.into(),
            },
            component,
        )
    }

    /// Pushes a guest that was loaded from a file or from bytes to `oci://REGISTRY/REPOSITORY:TAG`, with Docker's
    /// credentials, and returns the reference that pins it.
    #[cfg(feature = "oci")]
    pub async fn push(&self, guest: &Guest, destination: &str) -> Result<String, Error> {
        let origin = guest.origin();
        let Origin::Bytes { component, .. } = origin else {
            return Err(origin.error("only a guest from a .wasm file can be pushed"));
        };
        windlass_wasm::oci::push(component, guest.compiled(), destination, self.plain_http)
            .await
            .map_err(|cause| Origin::Registry(destination.to_owned()).error(cause))
    }

    /// Whether the cache holds this guest, so that loading it compiles nothing.
    pub fn has_compiled(&self, guest: &Guest) -> bool {
        self.cache
            .as_deref()
            .is_some_and(|cache| cache::Entry::new(cache, guest.digest()).is_filled())
    }

    fn file(&self, path: &Path) -> Result<Guest, Error> {
        let source = path.display().to_string();
        match File::open(path)
            .and_then(|file| text::read_bytes(inflated(path, file), limits::GUEST_BYTES))
        {
            Ok(component) => self.from_bytes(&source, &component),
            Err(error) => Err(Error::Guest {
                guest: source,
                cause: error.into(),
            }),
        }
    }

    fn compile(&self, origin: Origin, bytes: &[u8]) -> Result<Guest, Error> {
        limits::check_size(bytes.len(), limits::GUEST_BYTES)
            .map_err(|cause| origin.error(cause))?;
        self.cached_or_compiled(origin, digest(bytes), || bytes.to_vec())
    }

    fn cached_or_compiled(
        &self,
        origin: Origin,
        digest: String,
        bytes: impl FnOnce() -> Vec<u8>,
    ) -> Result<Guest, Error> {
        let announced = || {
            let bytes = bytes();
            if let Some(notice) = self.on_slow_compile
                && bytes.len() >= SLOW_TO_COMPILE
            {
                notice(&origin.to_string());
            }
            bytes
        };
        let component = Component::load(&digest, self.cache.as_deref(), announced)
            .map_err(|cause| origin.error(cause))?;
        Guest::new(origin, digest, component)
    }

    #[cfg(feature = "oci")]
    async fn pull(&self, reference: &str) -> Result<Guest, Error> {
        let origin = Origin::Registry(reference.to_owned());
        let pulled =
            windlass_wasm::oci::pull(reference, self.plain_http, self.cache.as_deref()).await;
        let component = pulled.map_err(|cause| origin.error(cause))?;
        self.compile(origin, &component)
    }

    #[cfg(not(feature = "oci"))]
    async fn pull(&self, reference: &str) -> Result<Guest, Error> {
        Err(Origin::Registry(reference.to_owned()).error("this build lacks the `oci` feature"))
    }
}

impl Guest {
    /// Compiles the bundled guest `kubernetes`, `platform`, `script` or `steps`. A [`Loader`] can cache that work.
    pub fn bundled(name: &str) -> Result<Self, Error> {
        Loader::new().bundled(name)
    }

    /// Compiles a guest from its component. `source` names it in errors.
    pub fn from_bytes(source: &str, component: &[u8]) -> Result<Self, Error> {
        Loader::new().from_bytes(source, component)
    }
}
