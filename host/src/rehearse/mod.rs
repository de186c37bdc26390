//! Playing an install, an upgrade or another of Helm's operations on a rendered chart, with nothing written.

mod access;
mod account;
mod argo;
pub mod chart;
mod clashes;
mod container;
mod denials;
mod foreign;
mod found;
mod helm;
pub mod job;
pub mod job_line;
pub mod manifest;
mod needs;
pub mod operation;
mod pauses;
mod play;
mod pod;
pub mod previous;
pub mod readiness;
pub mod rehearsal;
pub mod report;
pub mod stand_in;
mod sync;
pub mod venue;
