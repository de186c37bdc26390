//! A GET of a Service through the apiserver, repeated until the reply is the awaited one.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::json::is_digits;
use crate::names::is_dns_label;
use crate::scope::{Scope, Subresource};

/// What [`is_port`] takes, in words.
pub const PORT: &str = "the number of one of the Service's ports, or its name";

/// What [`is_path`] takes, in words.
pub const PATH: &str = "a path that begins with `/`, and has no `.` or `..` for a part, no `\\` or `#`, and no encoded `.`, `/`, `\\` or `%`";

/// What [`is_status`] takes, in words.
pub const STATUS: &str = "an HTTP status from 200 to 599";

/// A GET of a Service, and what to wait for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Probe {
    /// The subresource `proxy` of one of the `services`, named as in a URL and in RBAC: `NAME:PORT` or
    /// `https:NAME:PORT`.
    pub of: Scope,
    /// The path, perhaps with a query.
    pub path: String,
    /// The statuses that end the wait. By default, any 2xx.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub statuses: Vec<u16>,
    /// A text that the body must hold too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
    /// How long to go on asking. By default, as long as the caller lets a wait last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// What a Service has answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// The body, with U+FFFD for what is not UTF-8.
    pub body: String,
}

/// A port of a Service. It prints as the apiserver names it in a proxy's URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port<'a> {
    /// The Service's name.
    pub service: &'a str,
    /// The port's number or name.
    pub port: &'a str,
    /// Whether it speaks TLS.
    pub is_https: bool,
}

impl Probe {
    /// The port that it asks, unless its scope names none.
    pub fn port(&self) -> Option<Port<'_>> {
        Port::parse(self.of.name.as_deref()?)
    }

    /// The Service as an object.
    pub fn service(&self) -> Scope {
        Scope {
            name: self.port().map(|port| port.service.to_owned()),
            ..self.of.whole()
        }
    }

    /// Passes the awaited response, or says why this one is not. That shows nothing of the body, which may be secret.
    pub fn check(&self, response: &Response) -> Result<(), String> {
        let Response { status, body } = response;
        let is_awaited = match self.statuses.as_slice() {
            [] => (200..300).contains(status),
            listed => listed.contains(status),
        };
        match &self.contains {
            _ if !is_awaited => Err(format!("it answers {status}")),
            Some(text) if !body.contains(text) => {
                Err(format!("it answers {status}, without the awaited text"))
            }
            _ => Ok(()),
        }
    }

    /// The least response that ends the wait, for a run that only assumes one.
    pub fn awaited(&self) -> Response {
        Response {
            status: self.statuses.first().copied().unwrap_or(200),
            body: self.contains.clone().unwrap_or_default(),
        }
    }
}

impl<'a> Port<'a> {
    /// Reads `NAME:PORT` or `https:NAME:PORT`.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (service, port, is_https) = match name.split(':').collect::<Vec<_>>()[..] {
            [service, port] => (service, port, false),
            ["https", service, port] => (service, port, true),
            _ => return None,
        };
        (is_dns_label(service) && is_port(port)).then_some(Self {
            service,
            port,
            is_https,
        })
    }

    /// The scope of a probe of it.
    pub fn scope(self, namespace: &str) -> Scope {
        Scope {
            subresource: Some(Subresource::Proxy),
            ..Scope::object("services", namespace, &self.to_string())
        }
    }
}

impl Display for Port<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.is_https { "https:" } else { "" };
        write!(f, "{scheme}{}:{}", self.service, self.port)
    }
}

impl Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [namespace, name] =
            [&self.of.namespace, &self.of.name].map(|part| part.as_deref().unwrap_or_default());
        write!(f, "probe {namespace}/{name} at {}", self.path)
    }
}

/// Whether a text is a port's number or name.
pub fn is_port(text: &str) -> bool {
    if is_digits(text) {
        !text.starts_with('0') && text.parse::<u16>().is_ok()
    } else {
        is_dns_label(text)
    }
}

/// Whether a number is the status of a final response.
pub fn is_status(status: u64) -> bool {
    (200..600).contains(&status)
}

/// Whether a path stays within the Service, however often a server on the way decodes it and resolves its dots.
pub fn is_path(text: &str) -> bool {
    let (path, _query) = text.split_once('?').unwrap_or((text, ""));
    let is_plain_escape = |escape: &str| {
        let digits = escape.get(..2).filter(|digits| !digits.starts_with('+'));
        let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        byte.is_some_and(|byte| !byte.is_ascii_control() && !br"./\%".contains(&byte))
    };
    // Some servers drop what follows a `;` in a part.
    let is_dots = |part: &str| matches!(part.split([';', '%']).next(), Some("." | ".."));
    path.starts_with('/')
        && !text.contains(|c: char| c.is_control() || c == '\\' || c == '#')
        && !path.split('/').any(is_dots)
        && path.split('%').skip(1).all(is_plain_escape)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_leaves_the_service() {
        for wrong in [
            "",
            "healthz",
            "/..",
            "/a/../../secrets",
            "/./a",
            "/..?a",
            "/..;/a",
            "/..%3b/a",
            "/%2e%2E/a",
            "/%252e%252e/a",
            "/..%2fa",
            "/a%5c..",
            "/a\\..",
            "/a#b",
            "/a\r\nHost: b",
            "/a%00",
            "/a%",
        ] {
            assert!(!is_path(wrong), "{wrong:?}");
        }
        for right in ["/", "/.well-known/a..b", "/a%20b/ü", "/a?next=../%2F"] {
            assert!(is_path(right), "{right:?}");
        }
    }

    #[test]
    fn a_port_is_named_as_the_apiserver_names_it() {
        for right in ["shop:80", "shop:http", "https:shop:443", "https:443"] {
            assert_eq!(Port::parse(right).unwrap().to_string(), right);
        }
        for wrong in [
            "shop",
            "shop:",
            "shop:0",
            "shop:65536",
            "ftp:shop:21",
            "a/b:80",
        ] {
            assert_eq!(Port::parse(wrong), None, "{wrong}");
        }
    }
}
