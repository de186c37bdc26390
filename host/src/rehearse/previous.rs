//! The release that an upgrade or a rollback replaces: its objects, and whether it was ever deployed.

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

use crate::rehearse::chart::Chart;
use crate::rehearse::manifest::Manifest;
use crate::rehearse::operation::Operation;
use crate::rehearse::stand_in::StandIn;

/// A release, as far as the cluster shows it.
pub struct Previous<'a> {
    pub release: &'a str,
    pub namespace: &'a str,
    pub cluster: &'a StandIn,
}

impl Previous<'_> {
    /// The objects in Helm's own record of the revision that an operation replaces. A dump seldom has that.
    pub async fn recorded(&self, operation: Operation) -> EffectResult<Option<Vec<Value>>> {
        let records = self.records().await?;
        let Some(record) = records.iter().max_by_key(|record| rank(record, operation)) else {
            return Ok(None);
        };
        let unreadable = || {
            let cause = Reason::Invalid.because("it holds no release that can be read");
            cause.about(record.title())
        };
        recorded_in(record).map(Some).ok_or_else(unreadable)
    }

    /// The objects in memory that have Helm's marks.
    pub fn marked(&self) -> Vec<Value> {
        // A controller may copy an object's annotations to those that it makes for it.
        let marked = self.cluster.matching(|object| {
            is_of_release(object, self.release, self.namespace) && object::owners(object).is_empty()
        });
        marked.unwrap_or_default()
    }

    /// Whether its install has failed, and nothing has been deployed since. This asks what `windlass/is-retried-install`
    /// in the template library would have looked up.
    pub async fn is_failed_install(&self, chart: &Chart) -> EffectResult<bool> {
        let Some(anchor) = chart.manifests.iter().find(|it| it.is_anchor()) else {
            return Ok(false);
        };
        let records = self.records().await?;
        if !records.is_empty() {
            let was_deployed = |record: &Value| {
                let status = record["metadata"]["labels"]["status"].as_str();
                matches!(status, Some("deployed" | "superseded"))
            };
            return Ok(!records.iter().any(was_deployed));
        }
        let is_anchored = self.find("configmaps", anchor).await?.is_some();
        for hook in chart.hooks(&["pre-install", "post-install"]) {
            // A rollback to the first revision makes the other Jobs too, but only once there is an anchor.
            let is_installs_own = hook
                .flag("--unless-installed")
                .or(hook.flag("--once"))
                .is_some();
            if hook.is_windlass_job()
                && (is_installs_own || !is_anchored)
                && let Some(job) = self.find("jobs.batch", hook).await?
                && job["metadata"]["annotations"]["windlass.dev/first-install"].is_string()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn find(&self, resource: &str, manifest: &Manifest) -> EffectResult<Option<Value>> {
        let [_, _, namespace, name] = manifest.identity(self.namespace);
        self.cluster
            .get(Scope::object(resource, namespace, name))
            .await
    }

    async fn records(&self) -> EffectResult<Vec<Value>> {
        let records = Scope {
            resource: "secrets".into(),
            namespace: Some(self.namespace.to_owned()),
            labels: Some(format!("owner=helm,name={}", self.release)),
            ..Scope::default()
        };
        self.cluster.list(records).await
    }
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
pub fn release_in(record: &Value) -> Option<Value> {
    let encoded = text::from_base64(record["data"]["release"].as_str()?)?;
    let compressed = BASE64_STANDARD.decode(encoded).ok()?;
    let json = text::read(GzDecoder::new(compressed.as_slice()), limits::DUMP).ok()?;
    serde_json::from_str(&json).ok()
}

fn recorded_in(record: &Value) -> Option<Vec<Value>> {
    let release = release_in(record)?;
    let documents = from_yaml(release["manifest"].as_str().unwrap_or_default(), "").ok()?;
    Some(documents.into_iter().flat_map(unlisted).collect())
}
