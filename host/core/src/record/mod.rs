//! Recordings: JSON Lines that hold a run's input, each effect with its answer, and the outcome.
//! `docs/recordings.md` defines the format.

pub mod deeds;
pub mod difference;
pub mod first_seen;
pub mod format;
pub mod journal;
pub mod reader;
mod released;
pub mod replay;
pub mod reversal;
pub mod sight;
pub mod source;
pub mod story;
pub mod tape;
#[cfg(test)]
mod tests;
