//! Keeping secrets out of all that a run leaves behind.
//!
//! To *conceal* is to learn the secrets in the fields that are known to hold them, and put
//! placeholders there. To *scrub* is to replace the secrets that have been learnt, wherever else
//! they stand. To *withhold* is to drop a text unread, once there were too many secrets to learn.

mod conceal;
mod contents;
mod credentials;
pub mod marks;
mod parts;
pub mod placeholder;
pub mod redactor;
mod scrub;
mod secrets;
mod spelling;
#[cfg(test)]
mod tests;
mod wholes;
