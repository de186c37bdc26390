//! `kube(…)`: a set of objects, and its methods.

mod batch;
mod create;
mod delete;
mod filter;
pub mod methods;
mod set;
mod update;
mod wait;
