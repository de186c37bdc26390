//! Running one task: a helper, a hook or a single migration.

use std::sync::Arc;

use windlass_contract::author::Author;
use windlass_contract::description::Description;
use windlass_contract::manifest::{Task, TaskKind};
use windlass_contract::task::{Failure, Rendered};
use windlass_core::author::author;
use windlass_core::error::Error;
use windlass_core::grant::ceiling::Ceiling;
use windlass_core::grant::guard::Guard;

use crate::call::plan::{Described, Plan};
use crate::guest::task_host::TaskHost;
use crate::ledger;
use crate::session::Session;

/// How a task ended. The outer error is one that no guest may handle.
pub type Ending<T = ()> = Result<Result<T, Failure>, Error>;

/// Runs a task in a new instance of its guest, under its grant. Only a helper's result is kept.
pub async fn run_task(
    plan: &Plan,
    (task, described): &(Task, Described),
    session: &Arc<Session>,
) -> Ending<Option<Rendered>> {
    let description = match described {
        Ok(description) => description,
        Err(failure) => return Ok(Err(failure.clone())),
    };
    let is_helper = task.kind == TaskKind::Helper;
    let mut guard =
        Guard::new(description.grant.clone()).writing_as(author_of(plan, task, description));
    if is_helper {
        guard = guard.read_only();
    }
    if let Some(rules) = session.ceiling.as_ref().and_then(Ceiling::hook_rules) {
        guard = guard.within(rules.to_vec());
    }
    if let Some(ledger) = plan.guest.ledger() {
        guard = guard.protecting(ledger::scope(ledger, &plan.input.namespace));
    }

    let mut sandbox = plan.guest.sandbox(TaskHost::running(
        plan.files.clone(),
        session.clone(),
        guard,
    ));
    let result = sandbox.run(&task.name, &plan.input, description).await;
    if let Some(fatal) = sandbox.into_host().fatal {
        return Err(fatal);
    }
    Ok(result.map(|rendered| rendered.filter(|_| is_helper)))
}

fn author_of(plan: &Plan, task: &Task, description: &Description) -> Author {
    let hook = match (plan.input.hook.as_str(), task.number()) {
        // Any whole file replaces the one before it, so outside a chart such applies can share a manager.
        ("", _) if description.applies_whole_objects => None,
        ("", Some(number)) => Some(format!("{}/{number}", plan.guest.name())),
        // Only its files tell one script from another.
        ("", None) => {
            let files = plan.files.texts().keys().map(String::as_str);
            let parts = [plan.guest.name(), &task.name].into_iter().chain(files);
            Some(Vec::from_iter(parts).join("/"))
        }
        // A migration never runs again, so the next one must not remove what it has applied.
        (hook, Some(number)) => Some(format!("{hook}/{number}")),
        (hook, None) => Some(hook.to_owned()),
    };
    Author {
        applies_whole_objects: description.applies_whole_objects,
        ..author(&plan.input, hook.as_deref())
    }
}
