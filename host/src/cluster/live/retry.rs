//! Sending a request again, a few times, where that is safe.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use http::{Method, StatusCode};
use serde::de::DeserializeOwned;

use super::trouble::{Cause, Trouble};
use super::{Live, Request};

const BACKOFF: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(100)).with_max_delay(Duration::from_secs(2));
/// Throttling says that the server is well and will answer, so it gets more patience than a failure.
const THROTTLED_RETRIES: usize = 8;
const FAILED_RETRIES: usize = 3;
const TIMED_OUT_RETRIES: usize = 1;

impl Live {
    pub(super) async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Trouble> {
        let [mut throttled, mut failed, mut timed_out] =
            [THROTTLED_RETRIES, FAILED_RETRIES, TIMED_OUT_RETRIES].map(|times| BACKOFF.with_max_times(times).build());
        let mut uncertain = false;
        loop {
            let slot = self.throttle.slot().await;
            let attempt = match self.halt.check() {
                Ok(()) => self.exchange(request).await,
                Err(stop) => Err(Cause::Halted(stop)),
            };
            let cause = match attempt {
                Ok(reply) => {
                    slot.served();
                    return Ok(reply);
                }
                Err(cause) => cause,
            };
            uncertain |= request.method != Method::GET && cause.leaves_doubt();
            let delay = match &cause {
                _ if cause.leaves_doubt() && !request.repeatable => None,
                Cause::Refused(refusal) if refusal.code == StatusCode::TOO_MANY_REQUESTS => throttled.next(),
                Cause::Refused(refusal) if refusal.code.is_server_error() => failed.next(),
                Cause::Unsent(_) | Cause::Lost(_) => failed.next(),
                Cause::TimedOut(_) => timed_out.next(),
                Cause::Refused(_) | Cause::TooLarge | Cause::Halted(_) => None,
            };
            let Some(mut delay) = delay else { return Err(Trouble { cause, uncertain }) };
            if let Cause::Refused(refusal) = &cause {
                delay = refusal
                    .retry_after
                    .map_or(delay, |seconds| Duration::from_secs(seconds).min(self.bounds.request()));
            }
            if cause.code() == Some(StatusCode::TOO_MANY_REQUESTS) {
                slot.throttled(delay);
            } else {
                drop(slot);
                tokio::time::sleep(delay).await;
            }
        }
    }
}
