//! From the plan's name for an object to its address.

use windlass_contract::scope::{Scope, Subresource};
use windlass_sdk::Objects;

/// Why an object with another uid is left.
pub const REPLACED: &str = "another object has taken its name";

pub fn address(scope: &Scope) -> Objects {
    let mut objects =
        Objects::resource_named(&scope.resource).named(scope.name.as_deref().unwrap_or_default());
    if let Some(version) = &scope.version {
        objects = objects.version(version);
    }
    if let Some(namespace) = &scope.namespace {
        objects = objects.within(namespace);
    }
    match scope.subresource {
        Some(Subresource::Status) => objects.status(),
        Some(Subresource::Scale) => objects.scale(),
        Some(Subresource::Finalizers | Subresource::Proxy) | None => objects,
    }
}
