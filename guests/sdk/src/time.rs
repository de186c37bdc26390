//! The time, and pauses. A task that uses them [`requires`](crate::Needs::requires) [`feature::LOCAL`](crate::feature).

use std::time::Duration;

use windlass_contract::effect::Effect;
use windlass_contract::local::Local;
pub use windlass_contract::local::Time;

use crate::error::{Error, Result};
use crate::host::perform;

/// The host's time. In memory, the clock starts at a fixed time, and only [`sleep`] moves it.
pub fn now() -> Result<Time, Error> {
    perform(Effect::Local(Local::Now))
}

/// Pauses, at most until the run's deadline. Where an object can tell when to go on, use a [`Wait`](crate::Wait).
pub fn sleep(duration: Duration) -> Result<(), Error> {
    let ms = duration.as_millis().try_into().unwrap_or(u64::MAX);
    perform::<Time>(Effect::Local(Local::Sleep { ms }))?;
    Ok(())
}
