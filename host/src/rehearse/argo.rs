//! What Argo CD reads from an object: when it is synced, and which Application it belongs to.

use serde_json::Value;
use windlass_contract::names::split_api_version;
use windlass_contract::object::ObjectExt;

pub const HOOK: &str = "argocd.argoproj.io/hook";
pub const DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
pub const WAVE: &str = "argocd.argoproj.io/sync-wave";
pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
const OPTIONS: &str = "argocd.argoproj.io/sync-options";

/// A part of a sync, with the phases of Helm's whose hooks run in it.
pub type Phase = (&'static str, &'static [&'static str]);

pub const PRE_SYNC: Phase = ("PreSync", &["pre-install", "pre-upgrade"]);
pub const SYNC: Phase = ("Sync", &[]);
pub const POST_SYNC: Phase = ("PostSync", &["post-install", "post-upgrade"]);
pub const SYNC_FAIL: Phase = ("SyncFail", &[]);

/// What marks an object as an Application's. `home` stands in for the namespace of one that has none.
pub fn tracking_id(application: &str, object: &Value, home: &str) -> String {
    let (group, _) = split_api_version(object.api_version());
    let namespace = match object.namespace() {
        "" => home,
        own => own,
    };
    format!(
        "{application}:{group}/{}:{namespace}/{}",
        object.kind(),
        object.name()
    )
}

/// The Application that tracks an object. A mark that was copied from another object does not count.
pub fn application_of<'a>(object: &'a Value, home: &str) -> Option<&'a str> {
    let id = object["metadata"]["annotations"][TRACKING_ID].as_str()?;
    let (application, _) = id.split_once(':')?;
    (id == tracking_id(application, object, home)).then_some(application)
}

/// Whether an object has a sync option such as `Prune=false`.
pub fn has_option(object: &Value, option: &str) -> bool {
    let options = object["metadata"]["annotations"][OPTIONS].as_str();
    let mut options = options.unwrap_or_default().split(',');
    options.any(|given| given.trim() == option)
}
