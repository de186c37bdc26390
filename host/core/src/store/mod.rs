//! A cluster in memory. Nothing here does I/O once the objects are read.
//!
//! It models what effects can do, plus schemas, finalizers and the cascade along owner references.
//! There is no admission or controller, so nothing else moves, and a wait is met or expires at
//! once.

pub mod answers;
mod apply;
mod assigned;
mod cascade;
pub mod catalog;
pub mod change;
mod conform;
mod constraints;
mod controllers;
pub mod definitions;
mod field_set;
mod handover;
mod immutable;
pub mod key;
mod load;
pub mod managers;
pub mod memory;
pub mod objects;
pub mod schema;
pub mod selection;
mod served;
pub mod snapshot;
mod stored;
pub mod validity;
mod write;
