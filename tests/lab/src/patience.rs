//! Waiting for something to happen.

use std::time::{Duration, Instant};

/// The default bound is generous, as it only has to tell slow from hung.
pub const HUNG: Duration = Duration::from_secs(180);

const SHORTEST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Polls until `ready` gives a value.
#[track_caller]
pub fn until<T>(what: &str, ready: impl FnMut() -> Option<T>) -> T {
    until_within(HUNG, what, ready)
}

/// Polls until `ready` gives a value, and panics once `bound` has passed.
#[track_caller]
pub fn until_within<T>(bound: Duration, what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = ready() {
            return value;
        }
        assert!(began.elapsed() < bound, "gave up waiting for {what}");
        // Most waits are short, so the first pauses are too.
        let pause = (began.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        std::thread::sleep(pause);
    }
}
