//! The guest that runs Starlark. `docs/scripts.md` describes what a script can do.
//!
//! A script's top level runs while the task states its needs, so a mistake in it is refused before the first request.
//! Only `main()` can cause effects.

#![cfg(target_arch = "wasm32")]
#![expect(
    unsafe_code,
    unused_qualifications,
    reason = "starlark's `ProvidesStaticType` derives such code, and `prepare` is exported by name"
)]

mod arguments;
mod callback;
mod check;
mod context;
mod convert;
mod difference;
mod error;
mod formats;
mod kube;
mod library;
mod lines;
mod parse;
mod program;
mod settings;
mod tasks;

use windlass_sdk::{Guest, MigrationsFromValues, Task};

windlass_sdk::export!(guest);

/// `windlass build` calls this, and every instance starts with the memory that it leaves.
#[unsafe(export_name = "windlass-prepare")]
extern "C" fn prepare() {
    program::warm_up();
}

fn guest() -> Guest {
    Guest::new("script")
        .task(Task::hook(
            "run",
            "Runs the main() of the values' `script`",
            tasks::needs,
            tasks::run,
        ))
        .task(Task::helper(
            "render",
            "Prints what the main() of the values' `script` returns",
            tasks::needs,
            tasks::render,
        ))
        .migrations_from_values(MigrationsFromValues {
            ledger: settings::ledger,
            list: tasks::list_migrations,
            needs: tasks::migration_needs,
            run: tasks::migrate,
        })
}
