//! The effects that the host answers by itself, with no request to the cluster.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::tls::{CertificateRequest, Inspection};

/// What a guest cannot do for itself, since it has no clock and no randomness.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Local {
    /// Asks for the time.
    Now,
    /// Pauses. The run's deadline cuts it short.
    Sleep {
        /// For how many milliseconds.
        ms: u64,
    },
    /// Asks for random characters, which are a secret.
    RandomText {
        /// How many.
        length: usize,
        /// The characters to draw from, each as likely as any other. By default, letters and digits.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        alphabet: Option<String>,
    },
    /// Asks for random bytes in base64, which are a secret.
    RandomBytes {
        /// How many.
        length: usize,
    },
    /// Asks for five characters such as a server appends to a `generateName`. They are no secret.
    NameSuffix,
    /// Asks for a new key, which is a secret, and a certificate for it.
    Certificate(CertificateRequest),
    /// Asks what a certificate says. The host reads it, so that a replay can do without one that is redacted.
    Inspect(Inspection),
}

/// A moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Time {
    /// In UTC and whole seconds, as Kubernetes writes a time: `2026-01-31T09:30:00Z`.
    pub rfc3339: String,
    /// In milliseconds since 1970.
    pub unix_ms: u64,
}

impl Time {
    /// A moment from both of its forms.
    pub fn new(rfc3339: String, unix_ms: u64) -> Self {
        Self { rfc3339, unix_ms }
    }
}

impl Local {
    /// The word for it in messages and events.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Now => "now",
            Self::Sleep { .. } => "sleep",
            Self::RandomText { .. } | Self::RandomBytes { .. } | Self::NameSuffix => "random",
            Self::Inspect(_) => "inspect",
            Self::Certificate(_) => "certificate",
        }
    }
}

impl Display for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Now => f.write_str("read the time"),
            Self::Sleep { ms } => write!(f, "sleep for {ms} ms"),
            Self::RandomText { length, .. } => write!(f, "make a random text of length {length}"),
            Self::RandomBytes { length } => write!(f, "make {length} random bytes"),
            Self::NameSuffix => f.write_str("make a name"),
            Self::Inspect(_) => f.write_str("read a certificate"),
            Self::Certificate(request) => write!(f, "make a certificate for {}", request.name),
        }
    }
}
