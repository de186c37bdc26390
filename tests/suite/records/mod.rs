//! The records of runs: keeping them, and reading them with `history`.

mod anchor;
mod history;
mod keeping;
mod shop;
