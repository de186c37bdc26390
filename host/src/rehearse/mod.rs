//! Playing an install, an upgrade or another of Helm's operations on a rendered chart, with nothing written.

mod access;
mod account;
mod chart;
mod clashes;
mod container;
mod found;
mod helm;
mod job;
mod job_line;
mod manifest;
mod needs;
pub mod operation;
mod play;
mod previous;
pub mod rehearsal;
pub mod report;
mod stand_in;
