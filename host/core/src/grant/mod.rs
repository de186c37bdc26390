//! What a task may ask for. Nothing here does I/O once a ceiling has been read.

pub mod ceiling;
mod fields;
pub mod guard;
mod index;
pub mod rbac;
#[cfg(test)]
mod tests;
