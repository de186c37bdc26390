//! Why a call produced no outcome.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use windlass_contract::task::Failure;

/// The error below an [`Error`], such as an [`std::io::Error`], or a text where there is none.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A call that was wrong, or a replay that diverged. A task that ran and failed is an
/// [`Outcome`](crate::outcome::Outcome), not an error.
///
/// Its message is whole, with all of its causes. Those are its [`source`](std::error::Error::source) too, for a caller
/// that looks for one by its type.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or flag cannot be used. Nothing was written.
    #[error("{place}: {}", with_sources(&**cause))]
    Input {
        /// The file or flag, with the line and column where those are known.
        place: String,
        /// What is wrong with it.
        #[source]
        cause: BoxError,
    },
    /// The guest cannot be loaded, or does not keep the contract. Nothing was written.
    #[error("guest {guest}: {}", on_one_line(with_sources(&**cause)))]
    Guest {
        /// Its name, path or reference.
        guest: String,
        /// What is wrong with it.
        #[source]
        cause: BoxError,
    },
    /// The call cannot work: an unknown task, the task's own parameters, a gap in the migrations,
    /// bounds that do not fit. Nothing was written.
    #[error("{0}")]
    Usage(String),
    /// There are no credentials for a cluster that the task asked for. Nothing was written.
    #[error("no cluster to ask: {}", with_sources(&**.0))]
    Kubeconfig(#[source] Arc<dyn std::error::Error + Send + Sync>),
    /// The task failed where only a successful one can give the answer: while describing itself for
    /// a Job, or in the run that a sweep compares the others with.
    #[error("{0}")]
    Task(String),
    /// A replay did not go as recorded. The text ends in a diff of the first difference.
    #[error("{0}")]
    Diverged(String),
}

impl Error {
    /// The command line's exit status for this error.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Task(_) => 1,
            Self::Input { .. } | Self::Guest { .. } | Self::Usage(_) | Self::Kubeconfig(_) => 2,
            Self::Diverged(_) => 3,
        }
    }

    #[doc(hidden)]
    pub fn input(place: impl Display, cause: impl Into<BoxError>) -> Self {
        Self::Input {
            place: place.to_string(),
            cause: cause.into(),
        }
    }

    #[doc(hidden)]
    pub fn file(path: &Path, cause: impl Into<BoxError>) -> Self {
        Self::input(path.display(), cause)
    }
}

/// An error and its sources, each said once: some errors quote their source, and some do not.
fn with_sources(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for source in std::iter::successors(error.source(), |&source| source.source()) {
        let cause = source.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

/// A guest or a registry may have written part of the text.
fn on_one_line(text: String) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Failed(message) => Self::Task(message),
            Failure::Usage(message) => Self::Usage(message),
        }
    }
}
