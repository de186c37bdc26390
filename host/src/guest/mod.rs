//! Guests: finding, compiling and asking them.

mod cache;
mod documents;
mod engine;
mod files;
mod imports;
mod loader;
#[cfg(feature = "oci")]
mod oci;
mod sandbox;

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::sync::Arc;

pub(crate) use self::documents::{Description, Failure, Input, JobCall, JobNeeds, Manifest, Rendered, SecretField};
pub use self::documents::{Ledger, Task, TaskKind};
pub(crate) use self::files::Files;
pub use self::loader::Loader;
pub(crate) use self::sandbox::Sandbox;
use crate::{Error, effect};

/// A compiled guest. Clones are cheap, and any number of runs can share one.
#[derive(Clone)]
pub struct Guest(Arc<Loaded>);

struct Loaded {
    origin: Origin,
    digest: String,
    component: engine::Linked,
    manifest: Manifest,
}

/// Where a guest came from, which decides how far it is trusted and how a Job finds it again.
#[derive(Clone)]
pub(crate) enum Origin {
    Bundled(&'static str),
    #[cfg_attr(not(feature = "oci"), expect(dead_code))]
    Registry(String),
    Bytes {
        source: String,
        component: Arc<[u8]>,
    },
}

impl Guest {
    /// Compiles the bundled guest `kubernetes`, `platform` or `steps`. A [`Loader`] can cache that work.
    pub fn bundled(name: &str) -> Result<Self, Error> {
        Loader::new().bundled(name)
    }

    /// Compiles a guest from its component. `source` names it in errors.
    pub fn from_bytes(source: &str, component: &[u8]) -> Result<Self, Error> {
        Loader::new().from_bytes(source, component)
    }

    /// The name that it gives itself.
    pub fn name(&self) -> &str {
        &self.0.manifest.name
    }

    /// The `sha256:` digest of its component.
    pub fn digest(&self) -> &str {
        &self.0.digest
    }

    /// Its helpers, hooks and migrations.
    pub fn tasks(&self) -> &[Task] {
        &self.0.manifest.tasks
    }

    /// Where its migrations are counted.
    pub fn ledger(&self) -> Option<&Ledger> {
        self.0.manifest.ledger.as_ref()
    }

    /// The same guest, for very many short runs on this many threads.
    pub(crate) fn pooled(&self, threads: usize) -> Result<Self, Error> {
        // A thread holds two instances while it replaces one that has trapped.
        let component = engine::pooled(&self.0.component, 2 * threads as u32);
        let component = component.map_err(|error| self.origin().error(format_args!("{error:#}")))?;
        Self::new(self.origin().clone(), self.digest().into(), component)
    }

    pub(crate) fn is_bundled(&self) -> bool {
        matches!(self.0.origin, Origin::Bundled(_))
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.0.origin
    }

    pub(crate) fn task(&self, name: &str) -> Result<&Task, Error> {
        self.tasks().iter().find(|task| task.name == name).ok_or_else(|| {
            let named = self.tasks().iter().filter(|task| task.kind != TaskKind::Migration);
            let names: Vec<&str> = named.map(|task| task.name.as_str()).collect();
            let known = if names.is_empty() { "no helper or hook".to_owned() } else { names.join(", ") };
            Error::Usage(format!("guest {} has no task {name:?}; it has {known}", self.origin()))
        })
    }

    /// The version that the last migration leads to.
    pub(crate) fn latest_version(&self) -> u32 {
        self.migrations().map(|(number, _)| number + 1).max().unwrap_or(1)
    }

    pub(crate) fn migrations(&self) -> impl Iterator<Item = (u32, &Task)> {
        self.tasks().iter().filter_map(|task| Some((task.number()?, task)))
    }

    fn new(origin: Origin, digest: String, component: engine::Linked) -> Result<Self, Error> {
        let manifest = Sandbox::manifest(&component).and_then(|manifest| check(&manifest).map(|()| manifest));
        let manifest = manifest.map_err(|cause| origin.error(cause))?;
        Ok(Self(Arc::new(Loaded { origin, digest, component, manifest })))
    }
}

fn check(manifest: &Manifest) -> Result<(), String> {
    let mut names = BTreeSet::new();
    for task in &manifest.tasks {
        let name = &task.name;
        match (task.kind, task.number()) {
            (TaskKind::Migration, None) => return Err(format!("the migration {name:?} is not named by a number")),
            (TaskKind::Migration, _) if manifest.ledger.is_none() => {
                return Err("it has migrations and no ledger".into());
            }
            _ if !effect::is_label_key(name) => return Err(format!("{name:?} is no name for a task")),
            _ if !names.insert(name) => return Err(format!("it has the {} {name} twice", task.kind)),
            _ => {}
        }
    }
    Ok(())
}

impl Origin {
    pub fn error(&self, cause: impl Display) -> Error {
        Error::Guest { guest: self.to_string(), cause: cause.to_string() }
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bundled(name) => name,
            Self::Registry(source) | Self::Bytes { source, .. } => source,
        })
    }
}

impl fmt::Debug for Guest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guest").field("name", &self.name()).field("digest", &self.digest()).finish()
    }
}
