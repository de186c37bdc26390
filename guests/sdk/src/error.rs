//! How an effect fails, and how a task does.

pub use windlass_contract::error::EffectError as Error;
use windlass_contract::task::Failure;

use crate::report;

/// The result of a task, or with [`Error`], of an effect.
pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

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
        match self {
            Ok(value) => Some(value),
            Err(error) => {
                report::warning(error);
                None
            }
        }
    }
}
