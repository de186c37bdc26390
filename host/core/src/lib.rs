//! The part of the windlass host that needs no network, async runtime or sandbox: grants,
//! redaction, the store, the recording format and its matching, YAML and values, and events.
//!
//! Programs use the `windlass` crate, which exports the stable part of this one.

#![allow(
    missing_docs,
    reason = "only the items that `windlass` exports are public API"
)]

pub mod author;
pub mod backend;
pub mod bounds;
pub mod compression;
pub mod error;
pub mod event;
pub mod grant;
pub mod history;
pub mod local;
pub mod object;
pub mod outcome;
mod packed;
pub mod quantity;
pub mod record;
pub mod redact;
pub mod resource;
pub mod run_log;
pub mod store;
pub mod sync;
#[cfg(test)]
mod testing;
pub mod text;
pub mod validate;
pub mod values;
pub mod yaml;
