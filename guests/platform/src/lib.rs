//! The guest for Cozystack's platform chart: its migrations, and the removal of a package.
//!
//! Where the chart has logic of its own, this guest follows its behaviour.

mod flux;
mod migrations;
mod protection;
mod removal;
mod resources;

use windlass_sdk::prelude::*;

fn guest() -> Guest {
    let ledger = Ledger::new("cozystack-version", "version")
        .within("cozy-system")
        .label(protection::NO_DELETE_KEY, "true")
        .external(
            50,
            "it drives an external program, and stays with Cozystack's shell runner",
        );
    Guest::new("platform")
        .ledger(ledger)
        .tasks(migrations::all())
        .tasks(removal::tasks())
}

windlass_sdk::export!(guest);
