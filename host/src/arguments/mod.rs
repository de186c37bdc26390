//! The arguments of `render`, `run` and `migrate` that a Job can have. The binary and a rehearsal share this one parser,
//! so a Job's command line means the same to both.

pub mod bounds;
pub mod input;
mod into;
mod keeping;
pub mod task;
pub mod turn;
pub mod version;
pub mod with;
