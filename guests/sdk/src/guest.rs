//! A guest, and its tasks.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::Value;
use windlass_contract::description::Description;
use windlass_contract::feature;
use windlass_contract::manifest;
use windlass_contract::manifest::{Manifest, Migrations, TaskKind};
use windlass_contract::task::{Failure, Input, Rendered};

use crate::error::Result;
use crate::needs::Needs;

/// The tasks of one chart. Hand the function that builds it to [`export!`](crate::export).
///
/// ```
/// use windlass_sdk::prelude::*;
///
/// fn guest() -> Guest {
///     Guest::new("shop").task(Task::helper(
///         "namespace",
///         "Prints the release's namespace",
///         |_| Ok(Needs::new()),
///         |input| Ok(Output::value(json!(input.namespace))),
///     ))
/// }
///
/// windlass_sdk::export!(guest);
/// ```
#[must_use]
pub struct Guest {
    name: &'static str,
    tasks: Vec<Task>,
    ledger: Option<Ledger>,
    from_values: Option<MigrationsFromValues>,
}

/// The functions of a guest whose ledger and migrations depend on its values, as an interpreter's do.
pub struct MigrationsFromValues {
    /// Returns the ledger.
    pub ledger: fn(&Input) -> Result<Ledger>,
    /// Returns each migration's number, and a line on what it does.
    pub list: fn(&Input) -> Result<BTreeMap<u32, String>>,
    /// States the needs of the migration of this number.
    pub needs: fn(u32, &Input) -> Result<Needs>,
    /// Runs the migration of this number.
    pub run: fn(u32, &Input) -> Result,
}

impl Guest {
    /// A guest with no task yet.
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            tasks: Vec::new(),
            ledger: None,
            from_values: None,
        }
    }

    /// Adds a task.
    pub fn task(self, task: Task) -> Self {
        self.tasks([task])
    }

    /// Adds several tasks.
    pub fn tasks(mut self, tasks: impl IntoIterator<Item = Task>) -> Self {
        self.tasks.extend(tasks);
        self
    }

    /// Names the ledger, which a guest with migrations needs.
    pub fn ledger(self, ledger: Ledger) -> Self {
        Self {
            ledger: Some(ledger),
            ..self
        }
    }

    /// Takes the ledger and all migrations from the values, in place of [`ledger`](Self::ledger) and
    /// [`Task::migration`].
    pub fn migrations_from_values(self, functions: MigrationsFromValues) -> Self {
        Self {
            from_values: Some(functions),
            ..self
        }
    }

    /// The ledger and the migrations that these values state.
    #[doc(hidden)]
    pub fn migrations(&self, input: &Input) -> Result<Migrations> {
        let Some(functions) = &self.from_values else {
            return Err(Failure::usage(
                "the guest takes no migrations from its values",
            ));
        };
        let task = |(number, about): (u32, String)| {
            manifest::Task::new(TaskKind::Migration, &number.to_string(), &about)
        };
        Ok(Migrations {
            ledger: (functions.ledger)(input)?.0,
            tasks: (functions.list)(input)?.into_iter().map(task).collect(),
        })
    }

    /// What a task needs, given its input.
    #[doc(hidden)]
    pub fn describe(&self, task: &str, input: &Input) -> Result<Description> {
        let needs = match (&self.from_values, task.parse()) {
            (Some(functions), Ok(number)) => (functions.needs)(number, input)?,
            _ => self.needs_of(self.find(task)?, input)?,
        };
        // `Write::send` relies on it, and any task may call that.
        Ok(needs.requires(feature::UNCERTAIN_WRITES).0)
    }

    /// Runs a task. Only a helper returns anything.
    #[doc(hidden)]
    pub fn run(&self, task: &str, input: &Input) -> Result<Option<Rendered>> {
        if let (Some(functions), Ok(number)) = (&self.from_values, task.parse()) {
            return (functions.run)(number, input).map(|()| None);
        }
        match self.find(task)?.run {
            Run::Renders(run) => run(input).map(|output| Some(output.0)),
            Run::Acts(run) => run(input).map(|()| None),
        }
    }

    /// The guest's name, its tasks and its ledger.
    #[doc(hidden)]
    pub fn manifest(&self) -> Manifest {
        Manifest {
            name: self.name.to_owned(),
            tasks: self.tasks.iter().map(|task| task.listed.clone()).collect(),
            ledger: self.ledger.as_ref().map(|ledger| ledger.0.clone()),
            migrations_from_values: self.from_values.is_some(),
        }
    }

    fn needs_of(&self, task: &Task, input: &Input) -> Result<Needs> {
        let needs = (task.needs)(input)?;
        let has_options =
            |Ledger(ledger): &Ledger| ledger.starts_at_first || ledger.belongs_to_release;
        if task.listed.kind == TaskKind::Migration && self.ledger.as_ref().is_some_and(has_options)
        {
            return Ok(needs.requires(feature::LEDGER_OPTIONS));
        }
        Ok(needs)
    }

    fn find(&self, name: &str) -> Result<&Task> {
        self.tasks
            .iter()
            .find(|task| task.listed.name == name)
            .ok_or_else(|| Failure::usage(format!("no task {name}")))
    }
}

impl Serialize for Guest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.manifest().serialize(serializer)
    }
}

/// The ConfigMap key that holds the number of the next migration. Only the host writes it.
#[derive(Serialize)]
#[must_use]
pub struct Ledger(manifest::Ledger);

impl Ledger {
    /// A key of a ConfigMap in the namespace that `-n` gives.
    pub fn new(config_map: &str, key: &str) -> Self {
        let mut ledger = manifest::Ledger::default();
        ledger.name = config_map.to_owned();
        ledger.key = key.to_owned();
        Self(ledger)
    }

    /// Fixes the namespace, so that a wrong `-n` cannot look like a new install.
    pub fn within(mut self, namespace: &'static str) -> Self {
        self.0.namespace = Some(namespace.to_owned());
        self
    }

    /// Makes a missing ledger start at the first migration, as a database tool's does. Without this, a missing ledger
    /// is a new install, and is stamped with no migration run. Each migration must then cope with nothing to migrate,
    /// and with data in its newest form.
    pub fn starts_at_first(mut self) -> Self {
        self.0.starts_at_first = true;
        self
    }

    /// Makes a stamp record its release. Another release is then refused, since it would skip every migration.
    pub fn belongs_to_release(mut self) -> Self {
        self.0.belongs_to_release = true;
        self
    }

    /// Refuses a ledger below this version, and leaves the earlier migrations' rules out of the RBAC.
    pub fn accepts_from(mut self, version: u32) -> Self {
        self.0.from = Some(version);
        self
    }

    /// A label that every stamp sets.
    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.0.labels.insert(key.to_owned(), value.to_owned());
        self
    }

    /// Says why a migration is not in this guest, for the message that refuses a range across it.
    pub fn external(mut self, number: u32, why: &'static str) -> Self {
        self.0.external.insert(number, why.to_owned());
        self
    }
}

/// A helper, a hook or a migration: a function that states its needs, and one that runs it.
///
/// ```
/// use windlass_sdk::prelude::*;
///
/// fn cache(input: &Input) -> Objects {
///     Objects::of("configmaps").within(&input.namespace).named("cache")
/// }
///
/// let task = Task::hook(
///     "drop-cache",
///     "Deletes the cache",
///     |input| Ok(Needs::new().allow(&[Delete], &cache(input))),
///     |input| Ok(cache(input).delete().send().optional().map(drop)?),
/// );
/// ```
#[derive(Serialize)]
#[serde(transparent)]
#[must_use]
pub struct Task {
    listed: manifest::Task,
    #[serde(skip)]
    needs: fn(&Input) -> Result<Needs>,
    #[serde(skip)]
    run: Run,
}

enum Run {
    Renders(fn(&Input) -> Result<Output>),
    Acts(fn(&Input) -> Result),
}

impl Task {
    /// A task that reads the cluster and returns objects or a value: `windlass render`.
    pub fn helper(
        name: &str,
        about: &'static str,
        needs: fn(&Input) -> Result<Needs>,
        run: fn(&Input) -> Result<Output>,
    ) -> Self {
        Self {
            listed: manifest::Task::new(TaskKind::Helper, name, about),
            needs,
            run: Run::Renders(run),
        }
    }

    /// A task that reads, writes and waits: `windlass run`.
    pub fn hook(
        name: &str,
        about: &'static str,
        needs: fn(&Input) -> Result<Needs>,
        run: fn(&Input) -> Result,
    ) -> Self {
        Self {
            listed: manifest::Task::new(TaskKind::Hook, name, about),
            needs,
            run: Run::Acts(run),
        }
    }

    /// The task that takes the ledger from `number` to the next: `windlass migrate`. It must be
    /// safe to run twice.
    pub fn migration(
        number: u32,
        about: &'static str,
        needs: fn(&Input) -> Result<Needs>,
        run: fn(&Input) -> Result,
    ) -> Self {
        Self {
            listed: manifest::Task::new(TaskKind::Migration, &number.to_string(), about),
            needs,
            run: Run::Acts(run),
        }
    }

    /// Makes the host refuse a call without `--release`.
    pub fn needs_release(mut self) -> Self {
        self.listed.needs_release = true;
        self
    }
}

/// What a helper returns. The host prints it as YAML.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Output(Rendered);

impl Output {
    /// One value.
    pub fn value(value: Value) -> Self {
        Self(Rendered {
            value,
            ..Rendered::default()
        })
    }

    /// Kubernetes objects, each a document of its own.
    pub fn objects(objects: Vec<Value>) -> Self {
        Self(Rendered {
            objects: Some(objects),
            ..Rendered::default()
        })
    }
}
