//! The records of runs: keeping them, and reading them with `history`.

mod anchor;
mod charts;
mod history;
mod keeping;
mod shop;
