//! A pause takes no time in memory, and still counts against its Job's.

use std::sync::Mutex;
use std::time::Duration;

use humantime::format_duration as show;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::local::Local;
use windlass_core::sync::locked;

pub struct Pauses {
    deadline: Duration,
    taken: Mutex<Duration>,
}

impl Pauses {
    pub fn within(deadline: Duration) -> Self {
        Self {
            deadline,
            taken: Mutex::default(),
        }
    }

    /// Counts an effect that is a pause. The one that would reach the deadline ends the run.
    pub fn count(&self, effect: &Effect) -> EffectResult<()> {
        let Effect::Local(Local::Sleep { ms }) = effect else {
            return Ok(());
        };
        let mut taken = locked(&self.taken);
        *taken = taken.saturating_add(Duration::from_millis(*ms));
        if *taken >= self.deadline {
            return Err(Reason::Deadline.because(format_args!(
                "its pauses take {}, and the hook's timeout leaves the run {}",
                show(*taken),
                show(self.deadline)
            )));
        }
        Ok(())
    }
}
