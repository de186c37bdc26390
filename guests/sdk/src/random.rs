//! Random text. A task that uses it [`requires`](crate::Needs::requires) [`feature::LOCAL`](crate::feature).

use windlass_contract::effect::Effect;
use windlass_contract::local::Local;

use crate::error::{Error, Result};
use crate::host::perform;

/// So many letters and digits, from the host's secure source. The host keeps the text out of logs and recordings.
pub fn text(length: usize) -> Result<String, Error> {
    perform(Effect::Local(Local::RandomText { length }))
}
