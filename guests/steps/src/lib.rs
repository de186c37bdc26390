//! The guest that replaces a kubectl hook with a list of steps. `docs/steps.md` describes the
//! format.
//!
//! Each verb has a module, which reads it from the values, states its needs and runs it. Reading
//! checks all that can be checked without a cluster, so a wrong list is refused before the first
//! request.

mod action;
mod apply;
mod change;
mod delete;
mod fields;
mod filter;
mod node;
mod patch;
mod placeholders;
mod probe;
mod remove_result;
mod restart;
mod step;
mod syntax;
mod target;
#[cfg(test)]
mod tests;
mod undo;
mod wait;

use windlass_sdk::prelude::*;

windlass_sdk::export!(guest);

fn guest() -> Guest {
    Guest::new("steps")
        .task(Task::hook(
            "run",
            "Runs the list under the values' `steps` key",
            step::needs,
            step::run,
        ))
        .task(Task::hook(
            "remove-result",
            "Removes the `key` that a helper stored in the object of this `resource` and `name`",
            remove_result::needs,
            remove_result::run,
        ))
        .task(Task::hook(
            windlass_contract::undo::TASK,
            "Carries out the plan that `windlass undo` makes of a recording",
            undo::needs,
            undo::run,
        ))
}
