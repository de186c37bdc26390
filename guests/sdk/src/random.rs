//! Random text. A task that uses it [`requires`](crate::Needs::requires) [`feature::LOCAL`](crate::feature), and for
//! all but [`text`], `RANDOM_OPTIONS`.

use windlass_contract::effect::Effect;
use windlass_contract::local::Local;

use crate::error::{Error, Result};
use crate::host::perform;

/// So many letters and digits, from the host's secure source. The host keeps the text out of logs and recordings.
pub fn text(length: usize) -> Result<String, Error> {
    let alphabet = None;
    perform(Effect::Local(Local::RandomText { length, alphabet }))
}

/// As [`text`], of these characters. Each is as likely as any other.
pub fn text_of(length: usize, alphabet: &str) -> Result<String, Error> {
    let alphabet = Some(alphabet.to_owned());
    perform(Effect::Local(Local::RandomText { length, alphabet }))
}

/// So many bytes in base64, as secret as a [`text`].
pub fn base64(length: usize) -> Result<String, Error> {
    perform(Effect::Local(Local::RandomBytes { length }))
}

/// A name such as a server makes of a `generateName`. With the name known before the request, a creation that is
/// repeated after a lost reply cannot make a second object.
pub fn name(prefix: &str) -> Result<String, Error> {
    let suffix: String = perform(Effect::Local(Local::NameSuffix))?;
    let room = 63 - suffix.len();
    Ok(prefix.chars().take(room).chain(suffix.chars()).collect())
}
