//! How a script fails, and how that is told: the place, the cause, and the calls that led there.

use std::fmt::{self, Display};

use starlark::ErrorKind;
use starlark::codemap::FileSpan;
use windlass_sdk::Reason;

pub type Result<T> = starlark::Result<T>;

/// A failure on its way out through Starlark, which adds the place and the calls.
#[derive(Clone, Debug)]
pub struct Fault {
    pub message: String,
    /// The reason, if an effect has failed.
    pub reason: Option<Reason>,
    /// Whether the script itself has called `fail`.
    pub is_deliberate: bool,
    /// The lines that were running, the innermost first.
    places: Vec<String>,
}

/// The error of a built-in function that was used wrongly.
pub fn fault(message: impl Display) -> starlark::Error {
    Fault::new(message.to_string()).into()
}

/// The error of an effect that has failed.
pub fn failed(error: windlass_sdk::Error) -> starlark::Error {
    Fault::from(error).into()
}

impl Fault {
    fn new(message: String) -> Self {
        Self {
            message,
            reason: None,
            is_deliberate: false,
            places: Vec::new(),
        }
    }

    /// All that an error knows. A fault that another evaluator has raised keeps its places, and gains those around it.
    pub fn of(error: &starlark::Error) -> Self {
        let mut fault = match error.kind() {
            ErrorKind::Native(cause) => {
                let carried = cause.downcast_ref::<Self>().cloned();
                carried.unwrap_or_else(|| Self::new(cause.to_string()))
            }
            ErrorKind::Fail(message) => Self {
                is_deliberate: true,
                ..Self::new(message.to_string().trim_start().to_owned())
            },
            ErrorKind::StackOverflow(_) => {
                Self::new("the calls nest too deeply; does a recursion lack its end?".into())
            }
            other => Self::new(other.to_string()),
        };
        let calls = error.call_stack().frames.iter().rev();
        let calls = calls.filter_map(|frame| frame.location.as_ref());
        for place in error.span().into_iter().chain(calls).map(place) {
            if !fault.places.contains(&place) {
                fault.places.push(place);
            }
        }
        fault
    }

    pub fn has_place(&self) -> bool {
        !self.places.is_empty()
    }

    pub fn ends_the_run(&self) -> bool {
        self.reason.is_some_and(Reason::ends_the_run)
    }
}

pub fn place(span: &FileSpan) -> String {
    format!("{}:{}", span.filename(), span.resolve_span().begin.line + 1)
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.places.as_slice() {
            [] => f.write_str(&self.message),
            [only] => write!(f, "{only}: {}", self.message),
            [first, calls @ ..] => write!(
                f,
                "{first}: {} (called from {})",
                self.message,
                calls.join(", from ")
            ),
        }
    }
}

impl std::error::Error for Fault {}

impl From<windlass_sdk::Error> for Fault {
    fn from(error: windlass_sdk::Error) -> Self {
        Self {
            reason: Some(error.reason),
            ..Self::new(error.message)
        }
    }
}

impl From<Fault> for starlark::Error {
    fn from(fault: Fault) -> Self {
        Self::new_native(fault)
    }
}
