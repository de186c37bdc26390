//! What the chores, the tests and the benchmark share.

mod command;
mod guest;
mod tools;

pub use crate::command::{root, run};
pub use crate::guest::{build_guest, with_guest_toolchain};
pub use crate::tools::{ACTIONLINT, CONTROL_PLANE, GUEST_TOOLCHAIN, HELM_3, Tools, debian};
