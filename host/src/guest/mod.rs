//! A guest: finding and compiling it, and all that it reaches from its sandbox.

mod bundled;
pub mod compiled;
pub mod files;
pub mod loader;
pub mod task_host;
