//! A real Kubernetes control plane on loopback, with a proxy that injects faults. Everything here
//! panics on failure, as a test should.

mod api;
mod dump;
mod network;
mod objects;
mod patience;
mod plane;
mod pool;
mod process;
mod proxy;
mod runtime;

pub use windlass_kube::plane::process::Process;

pub use crate::api::Api;
pub use crate::network::{POD_ADDRESS, in_own_network};
pub use crate::objects::{items, title};
pub use crate::patience::{HUNG, until, until_within};
pub use crate::plane::Lab;
pub use crate::pool::{Borrowed, borrow};
pub use crate::process::{free_port, serve, tool};
pub use crate::proxy::{Fate, Proxy, Request};
pub use crate::runtime::RUNTIME;

include!(concat!(env!("OUT_DIR"), "/cases.rs"));
