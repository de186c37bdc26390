//! What the author of a windlass guest imports.
//!
//! A guest is a list of tasks. Each says what it [`Needs`], and then works on [`Objects`]:
//!
//! ```
//! use windlass_sdk::prelude::*;
//!
//! const CLAIMS: Objects = Objects::of("persistentvolumeclaims");
//! const TIER: Field = Field::label("example.org/tier");
//!
//! fn guest() -> Guest {
//!     Guest::new("shop").ledger(Ledger::new("shop-version", "version")).task(Task::migration(
//!         1,
//!         "Gives every claim a tier",
//!         |input| Ok(Needs::new().allow_update(&CLAIMS.within(&input.namespace), &[TIER])),
//!         |input| {
//!             let claims = CLAIMS.within(&input.namespace);
//!             claims.update(|claim| claim[TIER].is_null().then(|| TIER.set("standard"))).strict()
//!         },
//!     ))
//! }
//!
//! windlass_sdk::export!(guest);
//! ```

#[doc(hidden)]
pub mod abi;
mod attempt;
#[doc(hidden)]
pub mod bindings;
pub mod discovery;
mod error;
mod field;
mod files;
mod guest;
#[doc(hidden)]
pub mod host;
mod needs;
mod object;
mod objects;
mod patch;
mod probe;
pub mod random;
mod read;
pub mod report;
#[doc(hidden)]
pub mod spelling;
mod tally;
#[doc(hidden)]
pub mod tested_fields;
pub mod time;
pub mod tls;
mod update;
mod version;
mod wait;
mod write;

pub use serde_json::{self, Value, json};
pub use windlass_contract::answer::Api;
pub use windlass_contract::error::Reason;
pub use windlass_contract::feature;
pub use windlass_contract::probe::{Port, Response};
pub use windlass_contract::rule::Verb;
pub use windlass_contract::task::{Failure, Input};
pub use windlass_contract::write::Propagation;

pub use crate::attempt::{Attempt, Written, write_all};
pub use crate::error::{Error, Result, ResultExt};
pub use crate::field::Field;
pub use crate::files::{files_matching, parse_yaml, read_file};
pub use crate::guest::{Guest, Ledger, MigrationsFromValues, Output, Task};
pub use crate::needs::Needs;
pub use crate::object::Object;
pub use crate::objects::Objects;
pub use crate::patch::Patch;
pub use crate::probe::Probe;
pub use crate::read::{get_all, list_all};
pub use crate::tally::Tally;
pub use crate::wait::{Bound, Target, Test, Wait, Waited};
pub use crate::write::{Write, send_all};

/// The names that most tasks use.
pub mod prelude {
    pub use std::time::Duration;

    pub use crate::Verb::*;
    pub use crate::{
        Bound, Error, Failure, Field, Guest, Input, Ledger, Needs, Object, Objects, Output, Patch,
        Reason, Result, ResultExt, Tally, Task, Test, Value, Wait, Write, json, report,
    };
}
