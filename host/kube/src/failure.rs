//! What a failed request means. The status code decides, except under a 500, with which the server
//! also reports failures that it has no code for. Wording that is not known there leaves the safe
//! reading: "may have landed".

use std::fmt::{self, Display};
use std::time::Duration;

use http::StatusCode;
use serde::de::IgnoredAny;
use serde_json::Value;
use windlass_contract::error::{EffectError, Reason};
use windlass_contract::json::items;
use windlass_contract::limits;
use windlass_contract::object::ObjectExt;

/// How the server begins or words its 500 for a body that it will never take.
const REJECTIONS: [&str; 6] = [
    "resourceVersion should not be set on objects to be created",
    "failed to create typed patch object",
    "failed to convert new object",
    "etcdserver: request is too large",
    "trying to send message larger than max",
    "\" denied the request",
];
/// The 500 for an admission webhook that could not be asked. Admission comes before storage.
const WEBHOOK_DOWN: &str = "failed calling webhook";
/// The 503 for an aggregated API that broke off, perhaps after it had acted.
const AGGREGATED_API_LOST: &str = "error trying to reach service";
const UNAUTHENTICATED: &str = "the credentials were not accepted";

/// The last attempt's failure.
pub struct RequestFailure {
    pub cause: Cause,
    /// Whether the request is a write of which any attempt may have landed.
    pub uncertain: bool,
}

pub enum Cause {
    Refused(Refusal),
    /// The request never reached a server.
    Unsent(String),
    /// It may have, and no usable reply came.
    Lost(String),
    /// The server's certificate does not verify, so nothing was sent.
    Untrusted(String),
    TimedOut(Duration),
    TooLarge,
    Halted(EffectError),
}

pub struct Refusal {
    pub code: StatusCode,
    /// The `Status` object, if the reply was one.
    pub status: Value,
    /// The seconds for which the server has asked us to wait.
    pub retry_after: Option<u64>,
}

impl Cause {
    pub fn code(&self) -> Option<StatusCode> {
        if let Self::Refused(refusal) = self {
            Some(refusal.code)
        } else {
            None
        }
    }

    /// Whether the server may have acted on the request.
    pub fn leaves_doubt(&self) -> bool {
        match self {
            Self::Refused(refusal) => {
                refusal.code.is_server_error() && !refusal.came_before_storage()
            }
            Self::Lost(_) | Self::TimedOut(_) | Self::TooLarge => true,
            Self::Unsent(_) | Self::Untrusted(_) | Self::Halted(_) => false,
        }
    }

    /// Whether the same request may succeed later.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Refused(refusal) if refusal.rejects_the_body() => false,
            Self::Refused(refusal) => {
                refusal.code.is_server_error() || refusal.code == StatusCode::TOO_MANY_REQUESTS
            }
            Self::Unsent(_) | Self::Lost(_) | Self::TimedOut(_) => true,
            Self::Untrusted(_) | Self::TooLarge | Self::Halted(_) => false,
        }
    }

    /// Whether RBAC has refused the request. Admission and quotas answer with a 403 too, in other
    /// words.
    pub fn lacks_rights(&self) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.code == StatusCode::FORBIDDEN && refusal.says("\" cannot "))
    }

    fn reason(&self) -> Reason {
        match self {
            Self::Refused(refusal) => match refusal.code.as_u16() {
                422 if refusal
                    .causes()
                    .iter()
                    .any(|cause| cause["field"] == "metadata.uid") =>
                {
                    Reason::Conflict
                }
                500 if refusal.rejects_the_body() => Reason::Invalid,
                400 | 405 | 406 | 413 | 415 | 422 => Reason::Invalid,
                401 | 403 => Reason::Forbidden,
                404 => Reason::NotFound,
                409 => Reason::Conflict,
                408 | 504 => Reason::TimedOut,
                _ => Reason::Unavailable,
            },
            Self::Unsent(_) | Self::Lost(_) | Self::Untrusted(_) | Self::TooLarge => {
                Reason::Unavailable
            }
            Self::TimedOut(_) => Reason::TimedOut,
            Self::Halted(stop) => stop.reason,
        }
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(refusal) => f.write_str(&refusal.message()),
            Self::Unsent(why) | Self::Lost(why) | Self::Untrusted(why) => f.write_str(why),
            Self::TimedOut(limit) => {
                write!(f, "no answer within {}", humantime::format_duration(*limit))
            }
            Self::TooLarge => write!(
                f,
                "the reply is larger than the limit of {}",
                limits::mib(limits::REPLY)
            ),
            Self::Halted(stop) => stop.fmt(f),
        }
    }
}

impl RequestFailure {
    /// The error for a guest, under this reason.
    pub fn meaning(self, reason: Reason) -> EffectError {
        let error = match self.cause {
            Cause::Halted(stop) => stop,
            cause => reason.because(cause),
        };
        error.uncertain_if(self.uncertain)
    }

    /// The token with which a list goes on after its own has expired.
    pub fn fresh_token(&self) -> Option<&str> {
        Some(self.refusal(StatusCode::GONE)?.status.meta("continue"))
            .filter(|token| !token.is_empty())
    }

    pub fn is_bare_404(&self) -> bool {
        self.refusal(StatusCode::NOT_FOUND)
            .is_some_and(|refusal| refusal.status["details"]["name"].is_null())
    }

    /// Whether an operation of a JSON patch did not apply. Any other 422 lists its causes.
    pub fn is_failed_json_patch(&self) -> bool {
        self.refusal(StatusCode::UNPROCESSABLE_ENTITY)
            .is_some_and(|refusal| refusal.causes().is_empty())
    }

    /// Whether the apiserver itself refused, and not a proxy or a load balancer on the way.
    pub fn is_from_apiserver(&self) -> bool {
        matches!(&self.cause, Cause::Refused(refusal) if refusal.status.kind() == "Status")
    }

    fn refusal(&self, code: StatusCode) -> Option<&Refusal> {
        match &self.cause {
            Cause::Refused(refusal) if refusal.code == code => Some(refusal),
            _ => None,
        }
    }
}

impl From<Cause> for RequestFailure {
    fn from(cause: Cause) -> Self {
        Self {
            cause,
            uncertain: false,
        }
    }
}

impl From<RequestFailure> for EffectError {
    fn from(failure: RequestFailure) -> Self {
        let reason = failure.cause.reason();
        failure.meaning(reason)
    }
}

/// Whether an error comes from a 401. A guest sees that as `forbidden`, like a 403.
pub fn is_unauthenticated(error: &EffectError) -> bool {
    error.reason == Reason::Forbidden && error.message.contains(UNAUTHENTICATED)
}

/// Whether an error says that the object would be invalid, and not that the body is, whatever it is applied to.
pub fn is_invalid_object(error: &EffectError) -> bool {
    error.reason == Reason::Invalid && !REJECTIONS.iter().any(|words| error.message.contains(words))
}

impl Refusal {
    fn says(&self, words: &str) -> bool {
        self.status.kind() == "Status"
            && self.status["message"]
                .as_str()
                .is_some_and(|said| said.contains(words))
    }

    fn rejects_the_body(&self) -> bool {
        self.code == StatusCode::INTERNAL_SERVER_ERROR
            && REJECTIONS.iter().any(|words| self.says(words))
    }

    /// Whether this is a 5xx that shows that the request was not carried out.
    fn came_before_storage(&self) -> bool {
        let is_not_serving = self.code == StatusCode::SERVICE_UNAVAILABLE
            && self.status.kind() == "Status"
            && !self.says(AGGREGATED_API_LOST);
        is_not_serving || self.rejects_the_body() || self.says(WEBHOOK_DOWN)
    }

    fn causes(&self) -> &[Value] {
        items(&self.status["details"]["causes"])
    }

    fn message(&self) -> String {
        if self.code == StatusCode::UNPROCESSABLE_ENTITY && !self.causes().is_empty() {
            let said = |cause: &Value| {
                let [field, message] =
                    ["field", "message"].map(|key| cause[key].as_str().unwrap_or_default());
                format!("{field}: {}", without_value(message))
            };
            return self
                .causes()
                .iter()
                .map(said)
                .collect::<Vec<_>>()
                .join("; ");
        }
        match self.status["message"].as_str() {
            _ if self.code == StatusCode::UNAUTHORIZED => {
                format!("{UNAUTHENTICATED} ({})", self.code)
            }
            // What follows "got" is the rejected value, which may be secret.
            Some(said) if self.rejects_the_body() => {
                said.split(", got ").next().unwrap_or(said).to_owned()
            }
            Some(said) => said.to_owned(),
            None => format!("the server answered {}", self.code),
        }
    }
}

/// The server quotes the value that it rejects, which may be a whole Secret that this run has never
/// seen.
fn without_value(message: &str) -> String {
    let Some((verdict, rest)) = message
        .split_once(" value: ")
        .filter(|(verdict, _)| !verdict.contains(' ') && *verdict != "Required")
    else {
        return message.to_owned();
    };
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
    let why = if matches!(values.next(), Some(Ok(_))) {
        &rest[values.byte_offset()..]
    } else {
        ""
    };
    format!("{verdict} value{why}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rejected_value_is_left_out_and_the_reason_kept() {
        assert_eq!(
            without_value(r#"Invalid value: "{\"pw\": \"hunter2\"}": not base64"#),
            "Invalid value: not base64"
        );
        assert_eq!(
            without_value(r#"Invalid value: map[string]string{"pw":"hunter2"}: no"#),
            "Invalid value"
        );
        assert_eq!(
            without_value("Required value: must be set"),
            "Required value: must be set"
        );
    }
}
