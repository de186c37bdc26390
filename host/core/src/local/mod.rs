//! The effects that the host answers by itself: the time, random text, keys and certificates.

mod authority;
mod certificate;
mod inspect;
mod pkcs8;
pub mod real;
pub mod simulated;
mod source;
#[cfg(test)]
mod tests;
mod x509;
