//! Why a call produced no [`Outcome`](crate::Outcome).

use std::fmt::Display;
use std::path::Path;

/// A call that was wrong, or a replay that diverged. A task that ran and failed is an
/// [`Outcome`](crate::Outcome), not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or flag cannot be used. Nothing was written.
    #[error("{place}: {cause}")]
    Input {
        /// The file or flag, with the line and column where those are known.
        place: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The guest cannot be loaded, or does not keep the contract. Nothing was written.
    #[error("guest {guest}: {cause}")]
    Guest {
        /// Its name, path or reference.
        guest: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The call cannot work: an unknown task, the task's own parameters, a gap in the migrations, bounds
    /// that do not fit. Nothing was written.
    #[error("{0}")]
    Usage(String),
    /// There are no credentials for a cluster that the task asked for. Nothing was written.
    #[error("no cluster to ask: {0}")]
    Kubeconfig(String),
    /// The task failed where only a successful one can give the answer: while describing itself for a Job,
    /// or in the run that a sweep compares the others with.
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

    pub(crate) fn input(place: impl Display, cause: impl Display) -> Self {
        Self::Input { place: place.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn file(path: &Path, cause: impl Display) -> Self {
        Self::input(path.display(), cause)
    }
}

/// An error and its sources on one line, each said once.
pub(crate) fn chain(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string);
    let text = causes.reduce(|text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") });
    text.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}
