//! Describing a call: which task, with what input, and what that task says it needs. No cluster is asked.

pub mod builder;
pub mod destination;
pub mod plan;
