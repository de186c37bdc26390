//! A chart's tests: several of Helm's operations on one cluster, and what must hold after each.

mod expect;
mod faults;
mod file;
mod given;
mod helm;
mod kinds;
mod lookup;
mod memory;
mod oversight;
mod past;
mod play;
mod real;
mod record;
mod release;
mod render;
pub mod report;
pub mod runner;
mod site;
mod usage;
