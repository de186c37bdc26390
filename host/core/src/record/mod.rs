//! Recordings: JSON Lines that hold a run's input, each effect with its answer, and the outcome.
//! `docs/recordings.md` defines the format.

pub mod format;
pub mod journal;
mod reader;
pub mod replay;
pub mod source;
pub mod story;
pub mod tape;
#[cfg(test)]
mod tests;
