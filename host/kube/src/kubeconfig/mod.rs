//! Finding the cluster, and connecting to it, as kubectl does.
//!
//! Nobody handles one of its many errors differently from another, so they are `anyhow`'s until `choice` hands them on.

pub mod choice;
mod client;
mod file;
mod helm;
mod login;
mod no_proxy;
mod pinned;
mod plugin;
mod proxy;
mod target;
mod tls;
mod token;
