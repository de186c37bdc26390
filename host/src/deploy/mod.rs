//! What it takes to run a call inside a cluster: its rules, its RBAC and its hook file. No cluster is asked.

pub mod hook_file;
pub mod rbac;
pub mod rules;
mod timeout;
