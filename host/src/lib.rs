//! Runs Helm chart logic (helpers, hooks and migrations) as sandboxed WebAssembly guests.
//!
//! A [`Guest`] has tasks. A [`Call`] gives one its input and runs it against a [`Cluster`]: a live one, objects in
//! memory, or a recording. The library prints nothing and never exits; it reports [`Event`]s and returns an
//! [`Outcome`].
//!
//! ```no_run
//! use windlass::{Call, Cluster, Guest};
//!
//! # async fn upgrade(client: kube::Client) -> Result<(), windlass::Error> {
//! let platform = Guest::bundled("platform")?;
//! let outcome = Call::migrate(&platform, Some(48))
//!     .record("upgrade.jsonl")
//!     .on_event(|event| println!("{event:?}"))
//!     .run(Cluster::live(client))
//!     .await?;
//! assert!(outcome.is_done(), "{outcome}");
//! # Ok(())
//! # }
//! ```
//!
//! # Features
//!
//! - `cli` (default): the `windlass` binary. Turn it off to embed the library.
//! - `oci`: pulling and pushing guests by `oci://` reference.

mod bounds;
mod call;
mod cluster;
mod deploy;
mod effect;
mod error;
mod event;
mod grant;
mod guest;
mod limits;
mod object;
mod outcome;
mod record;
mod session;
mod sweep;
#[cfg(test)]
mod testing;
mod text;
mod values;
mod yaml;

pub use tokio_util::sync::CancellationToken;

pub use crate::call::{Call, Needs};
pub use crate::cluster::{Cluster, Snapshot};
pub use crate::deploy::Job;
pub use crate::error::Error;
pub use crate::event::Event;
pub use crate::grant::Ceiling;
pub use crate::guest::{Guest, Ledger, Loader, Task, TaskKind};
pub use crate::outcome::{Outcome, Output, Residue, Status};
pub use crate::record::{Report, Story, Suite, Verdict};
pub use crate::sweep::{Finding, Sweep, Swept};
pub use crate::values::Values;
pub use crate::yaml::{from_yaml, to_yaml_documents};

/// A panic that poisons a lock is already ending the run, so there is nothing more to guard.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
