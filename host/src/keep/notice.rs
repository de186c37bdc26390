//! The Kubernetes Event that tells of a run which failed or warned.

use std::time::SystemTime;

use serde_json::json;
use windlass_contract::scope::Scope;
use windlass_contract::write::{Action, Write};
use windlass_core::history::entry::Entry;
use windlass_core::text::shortened;

use crate::keep::record::Record;

/// What the API of events allows.
const MESSAGE_BYTES: usize = 1024;

/// The Event for a run that has ended, unless it was clean. It is about the record, which outlives the Job.
pub fn notice(entry: &Entry, record: &Record) -> Option<Write> {
    let (reason, told) = match &entry.failure {
        _ if entry.is_clean() => return None,
        Some(failure) => ("HookFailed", format!("failed: {failure}")),
        None => (
            "HookWarned",
            format!("warned: {}", entry.warnings.join("; ")),
        ),
    };
    let about = json!({"apiVersion": "v1", "kind": "Secret", "namespace": record.namespace, "name": record.name});
    let Entry { id, hook, .. } = entry;
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let event = json!({
        "type": "Warning",
        "reason": reason,
        "message": shortened(&printable(&format!("{hook} (run {id}) {told}")), MESSAGE_BYTES),
        "involvedObject": about,
        "source": {"component": "windlass"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    });
    let scope = Scope {
        name: Some(format!("windlass.{id}")),
        ..record.events()
    };
    Some(Write::new(scope, Action::Create(event)))
}

/// `kubectl get events` shows only the first line of a message, and other readers escape nothing.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
