//! The guest for Cozystack's platform chart, whose behaviour it follows.

mod migrations;

use windlass_sdk::prelude::*;

/// The label under which the platform's admission policy refuses to delete an object.
const NO_DELETE: &str = "platform.cozystack.io/no-delete";

fn guest() -> Guest {
    let ledger = Ledger::new("cozystack-version", "version")
        .within("cozy-system")
        .label(NO_DELETE, "true")
        .external(50, "it drives an external program, and stays with Cozystack's shell runner")
        .job(Job::new().scratch().values(json!({})));
    Guest::new("platform").ledger(ledger).tasks(migrations::all())
}

windlass_sdk::export!(guest);
