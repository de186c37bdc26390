//! How long a run and its parts may take, and how much of it goes on at once.

use std::time::Duration;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const RETRY_FOR: Duration = Duration::from_secs(15);
const CONCURRENCY: usize = 16;
/// The bound of a wait that leaves it to a caller who gives none.
pub const OPEN_WAIT: Duration = Duration::from_secs(5 * 60);
/// What a run without a deadline of its own gets on top of its waits.
const WORKING_TIME: Duration = Duration::from_secs(60 * 60);
/// No bound is longer, so that adding one to the present cannot overflow.
pub const LONGEST: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// What the caller has set. The methods fill in the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    pub request_timeout: Option<Duration>,
    pub wait_timeout: Option<Duration>,
    pub deadline: Option<Duration>,
    pub retry_for: Option<Duration>,
    pub concurrency: Option<usize>,
    /// Whether the run may begin before its account's rights count, as a Job's pod may.
    pub awaits_rights: bool,
    /// The memory limit of the container that the run stands in for, in bytes.
    pub container_memory: Option<usize>,
}

impl Bounds {
    pub fn request(&self) -> Duration {
        self.request_timeout.unwrap_or(REQUEST_TIMEOUT).min(LONGEST)
    }

    pub fn retrying(&self) -> Duration {
        self.retry_for.unwrap_or(RETRY_FOR).min(LONGEST)
    }

    pub fn at_once(&self) -> usize {
        self.concurrency.unwrap_or(CONCURRENCY).clamp(1, 1024)
    }

    /// The bound of a wait that asks for so many milliseconds.
    pub fn wait(&self, asked_ms: Option<u64>) -> Duration {
        let given = asked_ms
            .map(Duration::from_millis)
            .into_iter()
            .chain(self.wait_timeout);
        given.min().unwrap_or(OPEN_WAIT).min(LONGEST)
    }

    pub fn waits(&self, asked_ms: &[Option<u64>]) -> Duration {
        asked_ms.iter().map(|&asked| self.wait(asked)).sum()
    }

    /// The deadline of a run whose task states this one, and these waits.
    pub fn run(&self, stated: Option<Duration>, waits_ms: &[Option<u64>]) -> Duration {
        self.deadline
            .or(stated)
            .unwrap_or_else(|| WORKING_TIME + self.waits(waits_ms))
            .min(LONGEST)
    }
}
