//! Sending a request again, where that is safe.

use std::sync::Mutex;
use std::time::Duration;

use http::StatusCode;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep};
use windlass_core::bounds::Bounds;
use windlass_core::sync::locked;

use crate::backoff::Backoff;
use crate::failure::{Cause, RequestFailure};
use crate::halt::Halt;
use crate::request::Request;
use crate::throttle::Throttle;
use crate::transport::Transport;

const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(2);

/// How long after its start a Job's pod takes a refusal for a RoleBinding that does not count yet.
const RIGHTS_ARRIVE_WITHIN: Duration = Duration::from_secs(20);

/// The retries that a request gets however long the server has been failing. Throttling says that
/// the server is well and will answer, so it gets more than a failure.
const THROTTLED_RETRIES: usize = 8;
const FAILED_RETRIES: usize = 3;
/// A timeout has already cost the whole request timeout, so it gets this many and no more.
const TIMED_OUT_RETRIES: usize = 1;

/// Whether a request goes on being retried for `--retry-for`.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    Full,
    /// It does not. This is for the reads of a wait, which has a bound and a back-off of its own.
    Brief,
}

/// Since when the server has given no usable answer to any request. All requests share it, so that
/// many which fail one after the other wait for `--retry-for` once, and not once each.
#[derive(Default)]
struct Outage(Mutex<Option<Instant>>);

impl Outage {
    fn end(&self) {
        *locked(&self.0) = None;
    }

    /// Notes a failure, and says how long the outage has lasted.
    fn extend(&self) -> Duration {
        locked(&self.0).get_or_insert_with(Instant::now).elapsed()
    }
}

/// Sends the requests of one run, within its concurrency, until it is halted.
pub struct Sender {
    pub transport: Transport,
    pub throttle: Throttle,
    pub bounds: Bounds,
    pub halt: Halt,
    outage: Outage,
    began: Instant,
}

impl Sender {
    pub fn new(transport: Transport, bounds: Bounds, halt: Halt) -> Self {
        Self {
            transport,
            throttle: Throttle::new(bounds.at_once()),
            bounds,
            halt,
            outage: Outage::default(),
            began: Instant::now(),
        }
    }

    pub async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, RequestFailure> {
        self.call_with(Patience::Full, request).await
    }

    pub async fn call_with<T: DeserializeOwned>(
        &self,
        patience: Patience,
        request: &Request,
    ) -> Result<T, RequestFailure> {
        let mut backoff = Backoff::new(FIRST_DELAY, LONGEST_DELAY);
        let mut throttled = 0;
        let mut failed = 0;
        let mut timed_out = 0;
        let mut first_failure = None;
        let mut uncertain = false;
        loop {
            let slot = self.throttle.slot().await;
            let attempt = match self.halt.check() {
                Ok(()) => self.transport.exchange(request).await,
                Err(stop) => Err(Cause::Halted(stop)),
            };
            let cause = match attempt {
                Ok(reply) => {
                    slot.served();
                    self.outage.end();
                    return Ok(reply);
                }
                Err(cause) => cause,
            };
            uncertain |= request.writes && cause.leaves_doubt();
            let awaits_rights = self.awaits_rights(&cause);
            if !cause.may_pass() && !awaits_rights {
                self.outage.end();
                return Err(RequestFailure { cause, uncertain });
            }

            // While other requests succeed there is no outage, so the request's own time counts
            // too.
            let failing_for = self
                .outage
                .extend()
                .max(first_failure.get_or_insert_with(Instant::now).elapsed());
            let has_time = patience == Patience::Full && failing_for < self.bounds.retrying();
            let is_throttled = cause.code() == Some(StatusCode::TOO_MANY_REQUESTS);
            let may_retry = if awaits_rights {
                true
            } else if is_throttled {
                throttled += 1;
                has_time || throttled <= THROTTLED_RETRIES
            } else if matches!(cause, Cause::TimedOut(_)) {
                timed_out += 1;
                timed_out <= TIMED_OUT_RETRIES
            } else {
                failed += 1;
                has_time || failed <= FAILED_RETRIES
            };
            if !may_retry || (uncertain && !request.repeatable) {
                return Err(RequestFailure { cause, uncertain });
            }

            let delay = backoff.delay().max(self.retry_after(&cause));
            self.transport.trace(
                request,
                format_args!("retrying in {} ms, after: {cause}", delay.as_millis()),
            );
            if is_throttled {
                slot.throttled(delay);
            } else {
                drop(slot);
                sleep(delay).await;
            }
        }
    }

    /// Whether this may be the refusal of a RoleBinding that does not count yet.
    pub fn awaits_rights(&self, cause: &Cause) -> bool {
        self.bounds.awaits_rights
            && cause.lacks_rights()
            && self.began.elapsed() < RIGHTS_ARRIVE_WITHIN
    }

    /// The pause that the server asks for, up to the request timeout.
    pub fn retry_after(&self, cause: &Cause) -> Duration {
        let Cause::Refused(refusal) = cause else {
            return Duration::ZERO;
        };
        Duration::from_secs(refusal.retry_after.unwrap_or(0)).min(self.bounds.request())
    }
}

#[cfg(test)]
mod tests;
