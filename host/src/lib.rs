//! Runs Helm chart logic (helpers, hooks and migrations) as sandboxed WebAssembly guests.
//!
//! A [`Guest`] has tasks. A [`Call`] gives one its input and runs it against a [`Cluster`]: a live one, objects in
//! memory, or a recording. The library prints nothing and never exits; it reports [`Event`]s and returns an
//! [`Outcome`].
//!
//! ```no_run
//! use windlass::{Call, Cluster, Guest, Kubeconfig};
//!
//! # async fn upgrade() -> Result<(), windlass::Error> {
//! let platform = Guest::bundled("platform")?;
//! let outcome = Call::migrate(&platform, Some(48))
//!     .record("upgrade.jsonl")
//!     .on_event(|event| println!("{event:?}"))
//!     .run(Cluster::from_kubeconfig(Kubeconfig::new()))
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

#[doc(hidden)]
pub mod arguments;
mod call;
mod chart_test;
mod deploy;
mod guest;
mod history;
mod keep;
mod ledger;
mod rehearse;
mod run;
mod session;
mod suite;
mod sweep;
mod undo;

pub use tokio_util::sync::CancellationToken;
pub use windlass_contract::manifest::{Ledger, Task, TaskKind};
pub use windlass_core::error::{BoxError, Error};
pub use windlass_core::event::Event;
pub use windlass_core::grant::ceiling::Ceiling;
pub use windlass_core::history::entry::RunStatus;
pub use windlass_core::outcome::{Outcome, Output, Residue, Status};
pub use windlass_core::record::story::Story;
pub use windlass_core::store::snapshot::Snapshot;
pub use windlass_core::values::Values;
pub use windlass_core::yaml::{from_yaml, from_yaml_file, to_yaml_documents};
pub use windlass_kube::kubeconfig::choice::Kubeconfig;
#[cfg(feature = "oci")]
#[doc(hidden)]
pub use windlass_wasm::oci::{Image, ImageFile, ImageTag};
#[doc(hidden)]
pub use windlass_wasm::prepare::prepared;

pub use crate::call::builder::Call;
pub use crate::call::destination::Destination;
pub use crate::call::plan::needs::Needs;
pub use crate::chart_test::report::{
    Coverage, Mismatch, PlayedStep, Tested, TestedChart, UnusedRule,
};
pub use crate::chart_test::runner::ChartTests;
pub use crate::deploy::hook_file::HookFile;
pub use crate::guest::compiled::Guest;
pub use crate::guest::loader::Loader;
pub use crate::history::ledgers::LedgerVersion;
pub use crate::history::listing::{History, Listing};
pub use crate::history::run::{Recording, Run};
pub use crate::keep::record::Record;
pub use crate::rehearse::operation::Operation;
pub use crate::rehearse::rehearsal::Rehearsal;
pub use crate::rehearse::report::{Rehearsed, RehearsedHook};
pub use crate::run::cluster::Cluster;
pub use crate::suite::{Report, Suite, Verdict};
pub use crate::sweep::findings::{Finding, Swept};
pub use crate::sweep::runner::Sweep;
pub use crate::undo::Undo;
