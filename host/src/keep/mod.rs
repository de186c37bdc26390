//! Keeping a run in the cluster that it ran in. None of this is an effect, and none of it changes the run's verdict.

mod foreign;
pub mod keeper;
mod notice;
pub mod record;
pub mod run;
mod shelf;
mod watched;
