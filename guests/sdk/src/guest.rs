//! A guest, and its tasks.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Failure, Input, Job, Needs, Result};

/// The tasks of one chart. Hand the function that builds it to [`export!`](crate::export).
#[derive(Serialize)]
#[must_use]
pub struct Guest {
    name: &'static str,
    tasks: Vec<Task>,
    ledger: Option<Ledger>,
}

impl Guest {
    /// A guest with no task yet.
    pub fn new(name: &'static str) -> Self {
        Self { name, tasks: Vec::new(), ledger: None }
    }

    /// Adds a task.
    pub fn task(self, task: Task) -> Self {
        self.tasks([task])
    }

    /// Adds several.
    pub fn tasks(mut self, tasks: impl IntoIterator<Item = Task>) -> Self {
        self.tasks.extend(tasks);
        self
    }

    /// Names the ledger, which a guest with migrations needs.
    pub fn ledger(self, ledger: Ledger) -> Self {
        Self { ledger: Some(ledger), ..self }
    }

    pub(crate) fn find(&self, name: &str) -> Result<&Task> {
        self.tasks.iter().find(|task| task.name == name).ok_or_else(|| Failure::usage(format!("no task {name}")))
    }
}

/// The ConfigMap key that holds the number of the next migration. Only the host writes it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct Ledger {
    name: &'static str,
    key: &'static str,
    namespace: Option<&'static str>,
    labels: BTreeMap<&'static str, &'static str>,
    external: BTreeMap<String, &'static str>,
    job: Job,
}

impl Ledger {
    /// A key of a ConfigMap in the namespace that `-n` gives.
    pub fn new(config_map: &'static str, key: &'static str) -> Self {
        let (labels, external) = Default::default();
        Self { name: config_map, key, namespace: None, labels, external, job: Job::new() }
    }

    /// Fixes the namespace, so that a wrong `-n` cannot look like a new install.
    pub fn within(self, namespace: &'static str) -> Self {
        Self { namespace: Some(namespace), ..self }
    }

    /// A label that every stamp sets.
    pub fn label(mut self, key: &'static str, value: &'static str) -> Self {
        self.labels.insert(key, value);
        self
    }

    /// Says why a migration is not in this guest, for the message that refuses a range across it.
    pub fn external(mut self, number: u32, why: &'static str) -> Self {
        self.external.insert(number.to_string(), why);
        self
    }

    /// What the Job that runs the migrations needs.
    pub fn job(self, job: Job) -> Self {
        Self { job, ..self }
    }
}

/// A helper, a hook or a migration: a function that states its needs, and one that runs it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct Task {
    name: String,
    kind: &'static str,
    about: &'static str,
    needs_release: bool,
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
        Self { name: name.to_owned(), kind: "helper", about, needs_release: false, needs, run: Run::Renders(run) }
    }

    /// A task that reads, writes and waits: `windlass run`.
    pub fn hook(
        name: &str,
        about: &'static str,
        needs: fn(&Input) -> Result<Needs>,
        run: fn(&Input) -> Result,
    ) -> Self {
        Self { name: name.to_owned(), kind: "hook", about, needs_release: false, needs, run: Run::Acts(run) }
    }

    /// The task that takes the ledger from `number` to the next: `windlass migrate`. It must be safe to run twice.
    pub fn migration(
        number: u32,
        about: &'static str,
        needs: fn(&Input) -> Result<Needs>,
        run: fn(&Input) -> Result,
    ) -> Self {
        Self { kind: "migration", ..Self::hook(&number.to_string(), about, needs, run) }
    }

    /// Makes the host refuse a call without `--release`.
    pub fn needs_release(self) -> Self {
        Self { needs_release: true, ..self }
    }

    pub(crate) fn needs(&self, input: &Input) -> Result<Needs> {
        (self.needs)(input)
    }

    pub(crate) fn run(&self, input: &Input) -> Result<Value> {
        match self.run {
            Run::Renders(run) => run(input).map(|output| output.0),
            Run::Acts(run) => run(input).map(|()| Value::Null),
        }
    }
}

/// What a helper returns. The host prints it as YAML.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Output(Value);

impl Output {
    /// One value.
    pub fn value(value: Value) -> Self {
        Self(keyed([("value", value)]))
    }

    /// Kubernetes objects, each a document of its own.
    pub fn objects(objects: Vec<Value>) -> Self {
        Self::objects_and_jobs(objects, [])
    }

    /// Objects, followed by a Job for each pair of one of this guest's hooks and its values. The host builds
    /// them as `windlass job` does, less the service account, RBAC and companions.
    pub fn objects_and_jobs<'a>(objects: Vec<Value>, jobs: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let jobs = jobs.into_iter().map(|(task, values)| keyed([("task", json!(task)), ("values", values)]));
        Self(keyed([("objects", objects.into()), ("jobs", jobs.collect())]))
    }
}

/// A map that takes its values, where `json!` would copy them.
fn keyed<const N: usize>(entries: [(&str, Value); N]) -> Value {
    entries.into_iter().collect()
}
