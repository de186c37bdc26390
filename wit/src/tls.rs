//! Keys and certificates, which the host makes since a guest has no randomness.

use serde::{Deserialize, Serialize};

use crate::json::is_false;

/// A request for a new key, and a certificate for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CertificateRequest {
    /// The subject's common name.
    pub name: String,
    /// For how many days it is valid, unless its authority ends sooner.
    pub days: u32,
    /// Whether it is for signing other certificates. Otherwise it is for TLS servers and clients.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_authority: bool,
    /// The DNS names that it is valid for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dns_names: Vec<String>,
    /// The IP addresses that it is valid for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ips: Vec<String>,
    /// The authority that signs it. Without one, it signs itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signed_by: Option<Certificate>,
    /// The kind of its key. By default, ECDSA.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub algorithm: Option<Algorithm>,
    /// The ends of a TLS connection that it is for. By default, both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usages: Option<Vec<Usage>>,
}

/// A kind of key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Algorithm {
    /// ECDSA on the curve P-256.
    #[default]
    Ecdsa,
    /// RSA with 2,048 bits.
    Rsa,
}

/// An end of a TLS connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Usage {
    /// The end that accepts it.
    Server,
    /// The end that opens it.
    Client,
}

impl CertificateRequest {
    /// Whether the certificate is for this end of a connection. An authority is for neither.
    pub fn is_for(&self, usage: Usage) -> bool {
        !self.is_authority && self.usages.as_ref().is_none_or(|own| own.contains(&usage))
    }
}

/// A request to read a certificate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Inspection {
    /// A text in PEM, whose first certificate is read.
    pub cert: String,
    /// A text in PEM, with the certificates that may have signed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authorities: Option<String>,
}

/// What a certificate says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    /// From when it is valid, as in `2026-01-31T09:30:00Z`.
    pub not_before: String,
    /// Until when.
    pub not_after: String,
    /// The DNS names that it is valid for.
    pub dns_names: Vec<String>,
    /// The IP addresses that it is valid for.
    pub ips: Vec<String>,
    /// Its subject as RFC 4514 writes it, as in `CN=shop,O=Example`.
    pub subject: String,
    /// Whether it may sign certificates.
    pub is_authority: bool,
    /// Whether one of the `authorities` has signed it, if those were given. No date counts for that.
    pub signed_by: Option<bool>,
}

/// A certificate and its private key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Certificate {
    /// The certificate, in PEM.
    pub cert: String,
    /// The private key, in PEM. It is a secret.
    pub key: String,
}
