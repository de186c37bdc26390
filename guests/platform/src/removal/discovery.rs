//! Finding the API that serves a kind named in a manifest.

use windlass_sdk::Api;
use windlass_sdk::discovery::api_of_kind;
use windlass_sdk::prelude::*;

/// Whether the cluster serves a kind.
pub enum Served {
    /// At the version that the manifest names.
    AsNamed(Api),
    /// Only at another version. Objects outlive the version that they were made at, so they may
    /// still exist.
    AtAnotherVersion(Api),
    No,
}

impl Served {
    pub fn discover(api_version: &str, kind: &str) -> Result<Self> {
        if api_version.is_empty() || kind.is_empty() {
            return Ok(Self::No);
        }
        if let Some(api) = api_of_kind(api_version, kind)? {
            return Ok(Self::AsNamed(api));
        }
        let api = Objects::resource_named(&usual_resource(api_version, kind)).discover()?;
        match api {
            Some(api) if api.kind == kind => Ok(Self::AtAnotherVersion(api)),
            _ => Ok(Self::No),
        }
    }
}

/// The `plural.group` that Kubernetes' convention gives a kind.
fn usual_resource(api_version: &str, kind: &str) -> String {
    let kind = kind.to_ascii_lowercase();
    let plural = match kind.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if kind.ends_with(['s', 'x']) => format!("{kind}es"),
        _ => format!("{kind}s"),
    };
    match api_version.split_once('/') {
        Some((group, _)) => format!("{plural}.{group}"),
        None => plural,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plurals_follow_the_convention() {
        assert_eq!(
            usual_resource("extensions/v1beta1", "Ingress"),
            "ingresses.extensions"
        );
        assert_eq!(
            usual_resource("a.io/v1", "NetworkPolicy"),
            "networkpolicies.a.io"
        );
        assert_eq!(usual_resource("a.io/v1", "Gateway"), "gateways.a.io");
        assert_eq!(usual_resource("v0", "Secret"), "secrets");
    }
}
