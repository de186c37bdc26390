//! How an effect fails, and how a task does.

use std::fmt::{self, Display};

pub use crate::abi::host::Reason;
use crate::report;

/// The result of a task, or with [`Error`], of an effect.
pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

/// An effect that did not happen. `?` turns it into the task's [`Failure`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What to decide on.
    pub reason: Reason,
    /// What to show: the request, its object and the cause.
    pub message: String,
}

impl Error {
    /// Whether the cluster said that the object, or its whole kind, is not there.
    pub fn is_absent(&self) -> bool {
        matches!(self.reason, Reason::NotFound | Reason::NotInstalled)
    }

    /// Whether the run is over, by its deadline or an interruption. Every later effect fails too.
    pub fn ends_the_run(&self) -> bool {
        matches!(self.reason, Reason::Deadline | Reason::Interrupted)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Why a task did not succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// It failed or refused, invalid chart values included (exit 1).
    Failed(String),
    /// Its own parameters are wrong (exit 2).
    Usage(String),
}

impl Failure {
    /// The task failed or refused.
    pub fn new(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    /// The task was called wrongly.
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Failed(message) | Self::Usage(message)) = self;
        f.write_str(message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Failed(error.message)
    }
}

/// The two ways to go on after an effect has failed.
pub trait ResultExt<T> {
    /// Takes an object or kind that is not there for `None`. "Could not ask" stays an error.
    fn optional(self) -> Result<Option<T>, Error>;

    /// Reports any error as a warning, for work that is best-effort.
    fn or_warn(self) -> Option<T>;
}

impl<T> ResultExt<T> for Result<T, Error> {
    fn optional(self) -> Result<Option<T>, Error> {
        match self {
            Err(error) if error.is_absent() => Ok(None),
            other => other.map(Some),
        }
    }

    fn or_warn(self) -> Option<T> {
        self.map_err(report::warning).ok()
    }
}
