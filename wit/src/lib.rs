//! Everything that passes between the windlass host and its guests, defined once for both sides of the sandbox.
//!
//! `guest.wit`, beside this crate, defines the few functions that cross. All that they carry is the JSON form of the
//! types here, and `schemas/` describes that form for guests in other languages. Recordings hold it too, so a type
//! may gain an optional field or a variant, and may never lose or change one.

pub mod allow;
pub mod answer;
pub mod argo;
#[doc(hidden)]
pub mod author;
pub mod built_in;
mod condition;
pub mod description;
pub mod duration;
pub mod effect;
pub mod error;
pub mod feature;
pub mod glob;
pub mod helm;
pub mod json;
pub mod limits;
#[doc(hidden)]
pub mod lines;
pub mod local;
pub mod manifest;
pub mod names;
pub mod object;
pub mod probe;
pub mod results;
mod rollout;
pub mod rule;
#[cfg(feature = "schema")]
pub mod schema;
pub mod scope;
pub mod selector;
pub mod slips;
pub mod task;
pub mod test;
pub mod tls;
#[doc(hidden)]
pub mod undo;
pub mod wait;
pub mod write;
pub mod yaml;
