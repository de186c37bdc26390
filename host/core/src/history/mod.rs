//! The record of a hook: the Secret that holds its last runs. `docs/records.md` defines the format.

pub mod entry;
pub mod secret;
#[cfg(test)]
mod tests;
