//! The fault sweep: run a call in memory, break each of its effects in every way that it can break,
//! let another writer race it, and check that the task copes.

mod baseline;
mod causes;
mod checks;
mod compare;
pub mod fault;
mod faulty;
pub mod findings;
mod intrusion;
mod pairs;
mod place;
mod races;
mod recordings;
pub mod runner;
mod sample;
mod seen;
mod shortcut;
mod swallowed;
mod trial;
mod violation;
