//! Guests in an OCI registry, laid out as WebAssembly artifacts.

mod docker;
mod oauth;
mod pull;
mod push;
mod registry;

pub use self::pull::pull;
pub use self::push::push;
