//! Running a call: choosing what answers its effects, and then its task or its migrations.

pub mod cluster;
pub mod execute;
mod kept;
mod migrate;
mod on_cluster;
mod pending;
pub mod sparing;
mod storing;
mod task;
pub mod turn;
