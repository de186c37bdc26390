//! The flags that bound a run.

use std::num::NonZero;
use std::time::Duration;

use clap::Args;
use windlass_contract::duration;

use crate::arguments::with::With;
use crate::call::builder::Call;

#[derive(Args)]
#[command(next_help_heading = "Bounds")]
pub struct Bounds {
    /// For one attempt at a request [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_bound)]
    request_timeout: Option<Duration>,
    /// Caps each wait [default: 5m, for a wait with no bound of its own]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_bound)]
    wait_timeout: Option<Duration>,
    /// For the whole run [default: the task's own, or an hour more than its waits]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_bound)]
    deadline: Option<Duration>,
    /// How long to retry, while the server fails, what is safe to repeat [default: 15s]
    #[arg(long, value_name = "DURATION", env = "WINDLASS_RETRY_FOR", value_parser = duration::parse)]
    retry_for: Option<Duration>,
    /// Requests and watches under way at once [default: 16]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZero<usize>>,
}

impl Bounds {
    pub fn apply(&self, call: Call) -> Call {
        call.with(self.request_timeout, Call::request_timeout)
            .with(self.wait_timeout, Call::wait_timeout)
            .with(self.deadline, Call::deadline)
            .with(self.retry_for, Call::retry_for)
            .with(self.concurrency.map(NonZero::get), Call::concurrency)
    }
}
