//! A call, checked and described: all that is known before the cluster is asked.

pub mod needs;
mod of_call;
mod range;
mod recorded;

use std::time::Duration;

use windlass_contract::description::Description;
use windlass_contract::manifest::{Ledger, Task, TaskKind};
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::task::{Failure, Input};
use windlass_core::error::Error;
use windlass_core::record::format::Work;
use windlass_core::redact::marks::Marks;
use windlass_wasm::sandbox::Unsupported;

use crate::guest::compiled::Guest;
use crate::guest::files::Files;
use crate::guest::task_host::TaskHost;

/// What a task has said that it needs, or how it failed to.
pub type Described = Result<Description, Failure>;

pub struct Plan {
    pub guest: Guest,
    pub work: Work,
    pub input: Input,
    pub files: Files,
    /// One helper or hook, or every migration below the target. One that fails to describe itself fails when it
    /// is its turn.
    pub tasks: Vec<(Task, Described)>,
}

impl Plan {
    pub fn new(guest: &Guest, work: Work, input: Input, files: Files) -> Result<Self, Error> {
        let guest = &match work {
            Work::MigrateTo(_) => guest.with_migrations_of(&input)?,
            _ => guest.clone(),
        };
        let tasks = select(guest, &work)?;
        if let Some(task) = tasks
            .iter()
            .find(|task| task.needs_release && input.release.is_empty())
        {
            return Err(Error::Usage(format!(
                "the {} {} needs --release",
                task.kind, task.name
            )));
        }
        let (mut descriptions, files) = describe(guest, &tasks, &input, files)?;
        match (&work, descriptions.as_mut_slice()) {
            (Work::Helper(_) | Work::Hook(_), [Err(Failure::Usage(message))]) => {
                return Err(Error::Usage(message.clone()));
            }
            // Such migrations are themselves input, and wrong input is refused before any request.
            (Work::MigrateTo(_), all) if guest.takes_migrations_from_values() => {
                for described in all {
                    if let Err(Failure::Usage(message)) = described {
                        return Err(Error::Usage(message.clone()));
                    }
                }
            }
            (Work::Helper(_), [Ok(description)]) => {
                for rule in &mut description.grant {
                    rule.verbs
                        .retain(|verb| matches!(verb, Verb::Get | Verb::List));
                }
            }
            _ => {}
        }
        let marks = Marks::read(guest.name(), &input.values)?;
        for description in descriptions.iter_mut().flatten() {
            marks.add_to(description);
        }
        let tasks = tasks.into_iter().cloned().zip(descriptions).collect();
        let mut plan = Self {
            guest: guest.clone(),
            work,
            input,
            files: files.sealed(),
            tasks,
        };
        if let Some(keys) = plan.keys_read() {
            plan.input.keep_only(&keys);
        }
        Ok(plan)
    }

    /// The ledger that is migrated. A helper or hook has none, whatever its guest has.
    pub fn ledger(&self) -> Option<&Ledger> {
        self.guest
            .ledger()
            .filter(|_| matches!(self.work, Work::MigrateTo(_)))
    }

    /// The top-level keys of the values that the tasks read, if each of them says which it reads.
    pub fn keys_read(&self) -> Option<Vec<String>> {
        let mut keys = Vec::new();
        for (_, description) in &self.tasks {
            keys.extend(description.as_ref().ok()?.reads_values.clone()?);
        }
        (!self.tasks.is_empty()).then_some(keys)
    }

    pub fn descriptions(&self) -> impl Iterator<Item = &Description> {
        self.tasks
            .iter()
            .filter_map(|(_, description)| description.as_ref().ok())
    }

    /// The lowest version of the ledger that both the guest and a caller who starts at `first` accept.
    pub fn lowest_version(&self, first: u32) -> u32 {
        first.max(self.ledger().and_then(|ledger| ledger.from).unwrap_or(0))
    }

    /// The tasks, less the migrations below the [lowest version](Self::lowest_version), if they have all described
    /// themselves.
    pub fn described_from(&self, first: u32) -> Result<Vec<(&Task, &Description)>, Error> {
        let first = self.lowest_version(first);
        let tasks = self
            .tasks
            .iter()
            .filter(|(task, _)| task.number().is_none_or(|number| number >= first));
        tasks
            .map(|(task, description)| Ok((task, description.as_ref().map_err(Clone::clone)?)))
            .collect()
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.descriptions()
            .flat_map(|description| &description.grant)
    }

    /// Only a task that runs alone can state the deadline of the run.
    pub fn stated_deadline(&self) -> Option<Duration> {
        let alone = self
            .descriptions()
            .next()
            .filter(|_| !matches!(self.work, Work::MigrateTo(_)));
        alone?.deadline_ms.map(Duration::from_millis)
    }
}

/// Has one instance of the guest describe the tasks. The files are returned with what they have read.
fn describe(
    guest: &Guest,
    tasks: &[&Task],
    input: &Input,
    files: Files,
) -> Result<(Vec<Described>, Files), Error> {
    let mut sandbox = guest.sandbox(TaskHost::describing(files));
    let mut descriptions = Vec::new();
    for Task { name: task, .. } in tasks {
        let described = sandbox.describe(task, input).map_err(|Unsupported(feature)| {
            let version = env!("CARGO_PKG_VERSION");
            guest.origin().error(format!(
                "its task {task} requires {feature:?}, which windlass {version} lacks; use a newer windlass"
            ))
        })?;
        descriptions.push(described);
    }
    Ok((descriptions, sandbox.into_host().files))
}

pub fn ledger_of(guest: &Guest) -> Result<&Ledger, Error> {
    guest
        .ledger()
        .ok_or_else(|| Error::Usage(format!("guest {} has no migrations", guest.origin())))
}

fn select<'a>(guest: &'a Guest, work: &Work) -> Result<Vec<&'a Task>, Error> {
    let (name, kind) = match work {
        Work::Helper(name) => (name, TaskKind::Helper),
        Work::Hook(name) => (name, TaskKind::Hook),
        Work::MigrateTo(target) => {
            ledger_of(guest)?;
            let mut below: Vec<_> = guest
                .migrations()
                .filter(|(number, _)| number < target)
                .collect();
            below.sort_by_key(|(number, _)| *number);
            return Ok(below.into_iter().map(|(_, task)| task).collect());
        }
    };
    let task = guest.task(name)?;
    let command = match task.kind {
        same if same == kind => return Ok(vec![task]),
        TaskKind::Helper => "render",
        TaskKind::Migration => "migrate",
        _ => "run",
    };
    Err(Error::Usage(format!(
        "{name} is a {}, not a {kind}; it takes `windlass {command}`",
        task.kind
    )))
}
