//! Why an effect did not happen.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::json::is_false;

/// The result of an effect, or of a step on the way to one.
pub type EffectResult<T> = Result<T, EffectError>;

/// Why an effect did not happen. The set is closed, since `guest.wit` names each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// The kind is served, and there is no such object.
    NotFound,
    /// Discovery answered, and does not list the kind.
    NotInstalled,
    /// The API could not be reached, or could not answer.
    Unavailable,
    /// The server refused the caller.
    Forbidden,
    /// The task's grant, or the ceiling over it, does not cover the request. It was not sent.
    Denied,
    /// The name is taken, a precondition does not hold, or a wait can never be met.
    Conflict,
    /// The request is malformed, or the server rejected its content.
    Invalid,
    /// No answer came within the request timeout.
    TimedOut,
    /// A wait reached its bound, and a last look confirmed that its condition does not hold.
    WaitExpired,
    /// The run reached its deadline. It has failed, and no later effect is performed.
    Deadline,
    /// A signal, a cancellation or a lost Lease ended the run. It has failed, and no later effect is performed.
    Interrupted,
}

/// An effect that did not happen, or is not known to have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct EffectError {
    /// What to decide on.
    pub reason: Reason,
    /// What to show: the request, its object and the cause.
    pub message: String,
    /// Whether this is a write that may have landed all the same, as when its reply was lost.
    #[serde(default, skip_serializing_if = "is_false")]
    pub uncertain: bool,
}

impl Reason {
    /// Whether the cluster said that the object, or its whole kind, is not there.
    pub fn is_absence(self) -> bool {
        matches!(self, Self::NotFound | Self::NotInstalled)
    }

    /// Whether the run is over, so that every later effect fails too.
    pub fn ends_the_run(self) -> bool {
        matches!(self, Self::Deadline | Self::Interrupted)
    }

    /// The error whose message gives this reason in words, and then the cause.
    pub fn because(self, cause: impl Display) -> EffectError {
        let words = match self {
            Self::NotFound => "not found",
            Self::NotInstalled => "not installed",
            Self::Unavailable => "unavailable",
            Self::Forbidden => "forbidden",
            Self::Denied => "denied",
            Self::Conflict => "conflict",
            Self::Invalid => "invalid",
            Self::TimedOut => "timed out",
            Self::WaitExpired => "expired",
            Self::Deadline => "deadline reached",
            Self::Interrupted => "interrupted",
        };
        EffectError::new(self, format!("{words}: {cause}"))
    }
}

impl EffectError {
    /// An error that leaves no doubt about a write.
    pub fn new(reason: Reason, message: String) -> Self {
        Self {
            reason,
            message,
            uncertain: false,
        }
    }

    /// Puts the request in front of the cause.
    pub fn about(self, request: impl Display) -> Self {
        let doubt = if self.uncertain {
            " (the write may have landed)"
        } else {
            ""
        };
        Self {
            message: format!("{request}: {}{doubt}", self.message),
            ..self
        }
    }

    /// Marks the write as one that may have landed, if `uncertain` is true.
    pub fn uncertain_if(self, uncertain: bool) -> Self {
        Self {
            uncertain: self.uncertain || uncertain,
            ..self
        }
    }

    /// Whether the cluster said that the object, or its whole kind, is not there.
    pub fn is_absent(&self) -> bool {
        self.reason.is_absence()
    }

    /// Whether the run is over, so that every later effect fails too.
    pub fn ends_the_run(&self) -> bool {
        self.reason.ends_the_run()
    }
}

impl Display for EffectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for EffectError {}
