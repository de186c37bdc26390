//! What it takes to run a call inside a cluster: its RBAC, its Job, and both as a Helm template. No cluster is asked.

mod input;
mod job;
mod pod;
mod rbac;
mod template;
mod timing;

pub use self::job::Job;
pub(crate) use self::job::jobs_of_helper;
