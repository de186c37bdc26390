//! `windlass test` on a chart. What holds in memory must hold with `--real`.

mod examples;
mod playing;
mod real;
mod reports;
pub mod shop;
