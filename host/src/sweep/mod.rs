//! The fault sweep: run a call in memory, break each of its effects in every way that it can break,
//! let another writer race it, and check that the task copes.

mod aside;
mod baseline;
mod causes;
mod checks;
mod compare;
mod draws;
pub mod fault;
mod faulty;
pub mod findings;
mod intrusion;
pub mod never_made;
mod pairs;
mod place;
mod races;
mod recordings;
mod run;
pub mod runner;
mod sample;
mod seen;
mod shortcut;
mod swallowed;
mod trial;
mod violation;
