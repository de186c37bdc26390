//! Playing an install, an upgrade or another of Helm's operations on a rendered chart, with nothing written.

mod access;
mod account;
pub mod chart;
mod clashes;
mod container;
mod found;
mod helm;
pub mod job;
pub mod job_line;
pub mod manifest;
mod needs;
pub mod operation;
mod play;
mod previous;
pub mod rehearsal;
pub mod report;
pub mod stand_in;
pub mod venue;
