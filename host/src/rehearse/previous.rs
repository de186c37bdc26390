//! The objects of the release that an upgrade or a rollback replaces. Helm prunes those that the chart no longer has.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::GzDecoder;
use serde_json::Value;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::helm::is_of_release;
use windlass_contract::limits;
use windlass_contract::object::{ObjectExt, unlisted};
use windlass_contract::scope::Scope;
use windlass_core::yaml::from_yaml;
use windlass_core::{object, text};

use crate::rehearse::operation::Operation;
use crate::rehearse::stand_in::StandIn;

/// They are in Helm's own record. A dump seldom has that, and then Helm's marks on the objects tell.
pub async fn objects_of(
    operation: Operation,
    release: &str,
    namespace: &str,
    cluster: &StandIn,
) -> EffectResult<Vec<Value>> {
    let records = Scope {
        resource: "secrets".into(),
        namespace: Some(namespace.to_owned()),
        labels: Some(format!("owner=helm,name={release}")),
        ..Scope::default()
    };
    let records = cluster.list(records).await?;
    if let Some(record) = records.iter().max_by_key(|record| rank(record, operation)) {
        return recorded_in(record).ok_or_else(|| {
            let cause = Reason::Invalid.because("it holds no release that can be read");
            cause.about(record.title())
        });
    }
    let snapshot = cluster.snapshot().unwrap_or_default();
    let all = snapshot.store.iter().map(|(_, object)| object);
    // A controller may copy an object's annotations to those that it makes for it.
    let marked = all.filter(|object| {
        is_of_release(object, release, namespace) && object::owners(object).is_empty()
    });
    Ok(marked.cloned().collect())
}

/// An upgrade starts from the last revision that was deployed, if one was. A rollback starts from the last, even if
/// that has failed.
fn rank(record: &Value, operation: Operation) -> (bool, Option<u32>) {
    let labels = &record["metadata"]["labels"];
    let revision = labels["version"]
        .as_str()
        .and_then(|text| text.parse().ok());
    let is_preferred = operation == Operation::Upgrade && labels["status"] == "deployed";
    (is_preferred, revision)
}

/// A record is JSON, compressed, in Helm's base64 and then in the Secret's.
fn recorded_in(record: &Value) -> Option<Vec<Value>> {
    let encoded = text::from_base64(record["data"]["release"].as_str()?)?;
    let compressed = BASE64_STANDARD.decode(encoded).ok()?;
    let json = text::read(GzDecoder::new(compressed.as_slice()), limits::DUMP).ok()?;
    let release: Value = serde_json::from_str(&json).ok()?;
    let documents = from_yaml(release["manifest"].as_str().unwrap_or_default(), "").ok()?;
    Some(documents.into_iter().flat_map(unlisted).collect())
}
