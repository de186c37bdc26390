//! The name under which the hook file is exported.

pub use crate::deploy::hook_file::HookFile as Job;
