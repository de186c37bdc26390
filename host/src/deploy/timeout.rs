//! A hook file's `timeout`, and whether a task's waits fit it.

use std::time::Duration;

use humantime::format_duration as show;
use windlass_core::error::Error;

/// The library's `timeout`, and the time that Helm and Flux give a hook.
pub const DEFAULT: Duration = Duration::from_secs(5 * 60);

/// The most that the library sets aside for the pod to start, and again for the run to report a wait that has expired.
const MARGIN: Duration = Duration::from_secs(30);

/// The timeout that leaves the run this long.
pub fn for_deadline(deadline: Duration) -> Duration {
    deadline + MARGIN.min(deadline / 4)
}

/// Refuses waits that the Job would cut short. A wait with no bound of its own takes what is left.
pub fn check_waits(timeout: Duration, waits_ms: &[Option<u64>]) -> Result<(), Error> {
    let less_margin = |time: Duration| time - MARGIN.min(time / 5);
    let deadline = less_margin(timeout);
    let waits = || {
        waits_ms
            .iter()
            .flatten()
            .copied()
            .map(Duration::from_millis)
    };
    let total = waits().fold(Duration::ZERO, Duration::saturating_add);
    if total < deadline && waits().all(|wait| wait <= less_margin(deadline)) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "the task's waits may take {}, and a timeout of {} gives the run {} and one wait {}; shorten the waits, or raise --hook-timeout and Helm's own",
        show(total),
        show(timeout),
        show(deadline),
        show(less_margin(deadline)),
    )))
}

/// A time as a hook file has it.
pub fn as_written(time: Duration) -> String {
    match time.as_millis().div_ceil(1000) {
        seconds if seconds.is_multiple_of(60) => format!("{}m", seconds / 60),
        seconds => format!("{seconds}s"),
    }
}
