//! Asking a Service through the apiserver's proxy, until it answers as awaited.

use std::time::Duration;

use http::StatusCode;
use humantime::format_duration;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::bytes::Bytes;
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::limits;
use windlass_contract::object::ObjectExt;
use windlass_contract::probe::{Probe, Response};

use crate::backoff::Backoff;
use crate::failure::{Cause, Refusal, RequestFailure};
use crate::request::Request;
use crate::server::Server;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How far past the bound a request may last, so that the last one has time for an answer.
const LAST_LOOK: Duration = Duration::from_secs(5);

/// The apiserver sets this on every reply, and a load balancer before it on none.
const AUDIT_ID: &str = "audit-id";
/// How the few failures begin that the apiserver writes as plain text, and not as a `Status`.
const PLAIN_FAILURES: [&str; 5] = [
    "Too many requests, please try again later",
    "Internal Server Error: \"/api/",
    "This request caused apiserver to panic",
    "The apiserver is shutting down",
    "The apiserver hasn't been fully initialized",
];
/// How the apiserver says that it has looked, and found nothing there to answer.
const NOT_SERVING: [&str; 3] = [
    "no endpoints available for service",
    "no service port",
    "error trying to reach service",
];

impl Server {
    /// Only a last request that shows the Service not to answer as awaited makes the wait an expired one.
    pub(crate) async fn probe(&self, probe: &Probe) -> EffectResult<Response> {
        let request = Request::probe(probe);
        let bound = self.sender.bounds.wait(probe.timeout_ms);
        let end = Instant::now() + bound;
        let expired = |why: &str| {
            Reason::WaitExpired.because(format_args!("after {}, {why}", format_duration(bound)))
        };
        let mut backoff = Backoff::new(FIRST_PAUSE, LONGEST_PAUSE);
        loop {
            let failure = match self.ask(&request, end).await {
                Ok(response) => match probe.check(&response) {
                    Ok(()) => return Ok(response),
                    Err(why) => expired(&why),
                },
                Err(Cause::TooLarge) => {
                    return Err(Reason::Invalid.because(format_args!(
                        "the body is larger than the limit of {}",
                        limits::mib(limits::PROBED_BODY)
                    )));
                }
                Err(cause) => match why_no_backend(&cause) {
                    Some(why) => expired(why),
                    None if self.may_relent(&cause) => could_not_ask(cause),
                    None => return Err(could_not_ask(cause)),
                },
            };
            if Instant::now() >= end {
                return Err(failure);
            }
            sleep_until(end.min(Instant::now() + backoff.delay())).await;
        }
    }

    async fn ask(&self, request: &Request, end: Instant) -> Result<Response, Cause> {
        let _slot = self.sender.throttle.slot().await;
        self.sender.halt.check().map_err(Cause::Halted)?;
        let left = Duration::from_secs((end - Instant::now()).as_secs());
        let limit = self.sender.bounds.request().min(left + LAST_LOOK);
        let reply = timeout(limit, self.sender.transport.fetch(request)).await;
        of_the_service(&reply.unwrap_or(Err(Cause::TimedOut(limit)))?)
    }

    /// A token may be renewed meanwhile.
    fn may_relent(&self, cause: &Cause) -> bool {
        cause.may_pass()
            || cause.code() == Some(StatusCode::UNAUTHORIZED)
            || self.sender.awaits_rights(cause)
    }
}

/// Nothing marks a reply as the Service's own. So a failure that looks like the apiserver's, or has not come through
/// it, is taken for a refusal.
fn of_the_service(reply: &http::Response<Bytes>) -> Result<Response, Cause> {
    let code = reply.status();
    let body = String::from_utf8_lossy(reply.body()).into_owned();
    let refused = |status| {
        Err(Cause::Refused(Refusal {
            code,
            status,
            retry_after: None,
        }))
    };
    if !code.is_success() {
        let status: Value = serde_json::from_str(&body).unwrap_or_default();
        if status.kind() == "Status" {
            return refused(status);
        }
        if let Some(words) = PLAIN_FAILURES.iter().find(|it| body.starts_with(**it)) {
            return refused(json!({"message": words}));
        }
        if !reply.headers().contains_key(AUDIT_ID) {
            return refused(Value::Null);
        }
    }
    let status = code.as_u16();
    Ok(Response { status, body })
}

fn why_no_backend(cause: &Cause) -> Option<&str> {
    let Cause::Refused(Refusal { code, status, .. }) = cause else {
        return None;
    };
    // The server words both as a missing Service.
    if *code == StatusCode::NOT_FOUND && status["details"]["name"].is_string() {
        return Some("there is no such Service, or it has no endpoints");
    }
    let said = status["message"].as_str()?;
    NOT_SERVING
        .iter()
        .any(|words| said.starts_with(words))
        .then_some(said)
}

/// A 404 from a proxy on the way tells nothing of the Service.
fn could_not_ask(cause: Cause) -> EffectError {
    let is_404 = cause.code() == Some(StatusCode::NOT_FOUND);
    let failure = RequestFailure::from(cause);
    if is_404 {
        failure.meaning(Reason::Unavailable)
    } else {
        failure.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_has_come_through_the_apiserver_is_the_services() {
        let is_the_services = |status: u16, header: &str, body: &'static str| {
            let reply = http::Response::builder().status(status).header(header, "1");
            of_the_service(&reply.body(Bytes::from(body)).unwrap()).is_ok()
        };
        assert!(is_the_services(503, AUDIT_ID, "sealed"));
        assert!(!is_the_services(503, "via", "no healthy upstream"));
        assert!(!is_the_services(403, AUDIT_ID, r#"{"kind": "Status"}"#));
        assert!(!is_the_services(
            429,
            AUDIT_ID,
            "Too many requests, please try again later.\n"
        ));
    }
}
