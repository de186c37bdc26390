//! How the windlass host talks to a real apiserver. From the bottom up:
//!
//! - `kubeconfig` finds the cluster, and makes a client that is logged in.
//! - `request` builds what is sent, and `failure` says what a failed request means.
//! - `transport` makes one exchange, and `sender` repeats it where that is safe.
//! - `discovery` finds resources, and `server` reads their objects.
//! - `send`, `handover` and `write` write them, `wait` watches them, `probe` asks a Service, and
//!   `lease` keeps runners apart.
//! - `live` and `dry_run` are the two back ends that all this makes up. `direct` serves the records of runs.
//!
//! Beside these, `plane` starts an apiserver for tests. Programs use the `windlass` crate.

#![allow(missing_docs, reason = "nothing here is public API")]

mod backoff;
pub mod direct;
mod discovery;
pub mod dry_run;
mod failure;
pub mod halt;
mod handover;
pub mod kubeconfig;
mod lease;
pub mod live;
mod local;
mod page_sizes;
pub mod plane;
mod probe;
mod progress;
mod published;
mod request;
mod send;
mod sender;
pub mod server;
#[cfg(test)]
mod testing;
mod throttle;
pub mod transport;
mod wait;
mod warnings;
mod write;
