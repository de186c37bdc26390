//! The marks that Helm puts on a release's objects, and the one that it heeds.

use serde_json::Value;

/// The annotation that names an object's release.
pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";

/// The annotation that names the namespace of an object's release.
pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";

/// The annotation whose value `keep` stops Helm from deleting an object.
pub const RESOURCE_POLICY: &str = "helm.sh/resource-policy";

/// Whether Helm has marked an object as one of this release.
pub fn is_of_release(object: &Value, release: &str, namespace: &str) -> bool {
    let annotations = &object["metadata"]["annotations"];
    annotations[RELEASE_NAME] == release && annotations[RELEASE_NAMESPACE] == namespace
}

/// Whether Helm leaves an object alone where it would delete it.
pub fn is_kept(object: &Value) -> bool {
    object["metadata"]["annotations"][RESOURCE_POLICY] == "keep"
}
