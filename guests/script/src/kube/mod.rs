//! `kube(…)`: a set of objects, and its methods.

mod batch;
mod create;
mod delete;
pub mod methods;
mod set;
mod update;
mod wait;
