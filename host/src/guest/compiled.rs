//! A compiled guest, and what it says about itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::sync::{Arc, Mutex};

use windlass_contract::manifest::{Ledger, Manifest, Migrations, Task, TaskKind};
use windlass_contract::names::is_label_key;
use windlass_contract::task::Input;
use windlass_core::error::{BoxError, Error};
use windlass_core::sync::locked;
use windlass_wasm::component::Component;
use windlass_wasm::sandbox::Sandbox;

use crate::guest::task_host::TaskHost;

/// A compiled guest. Clones are cheap, and any number of runs can share one.
///
/// ```no_run
/// let guest = windlass::Guest::bundled("kubernetes")?;
/// for task in guest.tasks() {
///     println!("{}: {}", task.name, task.about);
/// }
/// # Ok::<(), windlass::Error>(())
/// ```
#[derive(Clone)]
pub struct Guest {
    loaded: Arc<Loaded>,
    manifest: Arc<Manifest>,
}

struct Loaded {
    origin: Origin,
    digest: String,
    component: Component<TaskHost>,
    /// The pooled copies that are not lent out, by their number of threads.
    pooled: Mutex<BTreeMap<usize, Guest>>,
}

/// Where a guest came from, which decides how far it is trusted and how a Job finds it again.
#[derive(Clone)]
pub(crate) enum Origin {
    Bundled(&'static str),
    Registry(String),
    Bytes {
        source: String,
        component: Arc<[u8]>,
    },
}

impl Guest {
    /// The name that it gives itself.
    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    /// The `sha256:` digest of its component.
    pub fn digest(&self) -> &str {
        &self.loaded.digest
    }

    /// Its helpers, hooks and migrations, less any that it takes from its values.
    pub fn tasks(&self) -> &[Task] {
        &self.manifest.tasks
    }

    /// Where its migrations are counted.
    pub fn ledger(&self) -> Option<&Ledger> {
        self.manifest.ledger.as_ref()
    }

    /// Whether its ledger and its migrations are known only once it has values, as those of `script` are.
    pub fn takes_migrations_from_values(&self) -> bool {
        self.manifest.migrations_from_values
    }

    /// This guest, with the ledger and the migrations that it takes from this input, if it takes any.
    pub(crate) fn with_migrations_of(&self, input: &Input) -> Result<Self, Error> {
        if !self.takes_migrations_from_values() {
            return Ok(self.clone());
        }
        let Migrations { ledger, tasks } = self.sandbox(TaskHost::default()).migrations(input)?;
        if ledger.namespace.is_some() {
            return Err(self
                .origin()
                .error("a ledger that comes from values cannot fix its namespace"));
        }
        let mut manifest = Manifest::clone(&self.manifest);
        manifest
            .tasks
            .retain(|task| task.kind != TaskKind::Migration);
        manifest.tasks.extend(tasks);
        manifest.ledger = Some(ledger);
        check(&manifest).map_err(|cause| self.origin().error(cause))?;
        Ok(Self {
            loaded: self.loaded.clone(),
            manifest: Arc::new(manifest),
        })
    }

    /// Lends `work` a copy of this guest that suits very many short runs on this many threads.
    ///
    /// The copy is costly, so it is kept. It has room for one borrower, so each has its own.
    pub(crate) fn with_pooled<T>(
        &self,
        threads: usize,
        work: impl FnOnce(&Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let kept = locked(&self.loaded.pooled).remove(&threads);
        let pooled = match kept {
            Some(pooled) => pooled,
            None => self.pooled(threads)?,
        };
        let result = work(&pooled);
        locked(&self.loaded.pooled).insert(threads, pooled);
        result
    }

    fn pooled(&self, threads: usize) -> Result<Self, Error> {
        // A thread holds two instances while it replaces one that has trapped.
        let component = self
            .loaded
            .component
            .pooled(2 * threads as u32)
            .map_err(|cause| self.origin().error(cause))?;
        Self::new(self.origin().clone(), self.digest().into(), component)
    }

    pub(crate) fn is_bundled(&self) -> bool {
        matches!(self.loaded.origin, Origin::Bundled(_))
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.loaded.origin
    }

    pub(crate) fn task(&self, name: &str) -> Result<&Task, Error> {
        self.tasks()
            .iter()
            .find(|task| task.name == name)
            .ok_or_else(|| {
                let named = self
                    .tasks()
                    .iter()
                    .filter(|task| task.kind != TaskKind::Migration);
                let names: Vec<&str> = named.map(|task| task.name.as_str()).collect();
                let known = if names.is_empty() {
                    "no helper or hook".to_owned()
                } else {
                    names.join(", ")
                };
                Error::Usage(format!(
                    "guest {} has no task {name:?}; it has {known}",
                    self.origin()
                ))
            })
    }

    /// The version that the last migration leads to.
    pub(crate) fn latest_version(&self) -> u32 {
        self.migrations()
            .map(|(number, _)| number + 1)
            .max()
            .unwrap_or(1)
    }

    /// The version that the first migration starts from.
    pub(crate) fn first_version(&self) -> u32 {
        self.migrations()
            .map(|(number, _)| number)
            .min()
            .unwrap_or(1)
    }

    pub(crate) fn migrations(&self) -> impl Iterator<Item = (u32, &Task)> {
        self.tasks()
            .iter()
            .filter_map(|task| Some((task.number()?, task)))
    }

    #[cfg(feature = "oci")]
    pub(crate) fn compiled(&self) -> &Component<TaskHost> {
        &self.loaded.component
    }

    /// A new instance of it, which can reach nothing but `host`.
    pub(crate) fn sandbox(&self, host: TaskHost) -> Sandbox<'_, TaskHost> {
        Sandbox::new(&self.loaded.component, host)
    }

    pub(crate) fn new(
        origin: Origin,
        digest: String,
        component: Component<TaskHost>,
    ) -> Result<Self, Error> {
        let manifest = Sandbox::new(&component, TaskHost::default())
            .manifest()
            .map_err(|cause| origin.error(cause))?;
        check(&manifest).map_err(|cause| origin.error(cause))?;
        Ok(Self {
            loaded: Arc::new(Loaded {
                origin,
                digest,
                component,
                pooled: Mutex::default(),
            }),
            manifest: Arc::new(manifest),
        })
    }
}

fn check(manifest: &Manifest) -> Result<(), String> {
    let mut names = BTreeSet::new();
    for task in &manifest.tasks {
        let name = &task.name;
        match (task.kind, task.number()) {
            (TaskKind::Migration, None) => {
                return Err(format!("the migration {name:?} is not named by a number"));
            }
            (TaskKind::Migration, _) if manifest.ledger.is_none() => {
                return Err("it has migrations and no ledger".into());
            }
            _ if !is_label_key(name) => return Err(format!("{name:?} is no name for a task")),
            _ if !names.insert(name) => {
                return Err(format!("it has the {} {name} twice", task.kind));
            }
            _ => {}
        }
    }
    Ok(())
}

impl Origin {
    pub fn error(&self, cause: impl Into<BoxError>) -> Error {
        Error::Guest {
            guest: self.to_string(),
            cause: cause.into(),
        }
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
        f.debug_struct("Guest")
            .field("name", &self.name())
            .field("digest", &self.digest())
            .finish()
    }
}
