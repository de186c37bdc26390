//! What etcd held before the first test. Going back to that takes milliseconds, and no finalizer or webhook of a test's
//! can hold it up.

use std::collections::{BTreeSet, HashMap};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use windlass_contract::json::items;
use windlass_core::error::Error;
use windlass_core::text;
use windlass_kube::plane::api::Api;

/// The resources whose keys do not hold their plural.
const OTHER_NAMES: [(&str, &str); 3] = [
    ("minions", "nodes"),
    ("controllers", "replicationcontrollers"),
    ("ingress", "ingresses"),
];

/// The entries by their keys, both as etcd's JSON has them.
#[derive(Default)]
pub struct Baseline(HashMap<String, Value>);

impl Baseline {
    pub async fn take(etcd: &Api) -> Result<Self, Error> {
        entries(etcd, false).await.map(Self)
    }

    /// The plurals of the resources that have been written to since, among other words. Listing all would take long.
    pub async fn changed_resources(&self, etcd: &Api) -> Result<BTreeSet<String>, Error> {
        let mut words = BTreeSet::new();
        for (key, entry) in entries(etcd, true).await? {
            if !self.has(&key, &entry) {
                let key = text::from_base64(&key).unwrap_or_default();
                // That is /registry/PLURAL/…, or /registry/GROUP/PLURAL/….
                for word in key.split('/').skip(2).take(2) {
                    let other = OTHER_NAMES.iter().find(|(own, _)| *own == word);
                    words.insert(other.map_or(word, |(_, plural)| plural).to_owned());
                }
            }
        }
        Ok(words)
    }

    /// Returns the baseline as it is then, since what is put back has a new revision.
    pub async fn restore(&self, etcd: &Api) -> Result<Self, Error> {
        let now = entries(etcd, true).await?;
        for key in now.keys().filter(|key| !self.0.contains_key(*key)) {
            etcd.ask("POST", "/v3/kv/deleterange", &json!({"key": key}))
                .await?;
        }
        let mut restored = self.0.clone();
        for (key, entry) in &mut restored {
            if !now.get(key).is_some_and(|now| self.has(key, now)) {
                let put = json!({"key": key, "value": entry["value"]});
                let reply = etcd.ask("POST", "/v3/kv/put", &put).await?;
                entry["mod_revision"] = reply["header"]["revision"].clone();
            }
        }
        Ok(Self(restored))
    }

    fn has(&self, key: &str, entry: &Value) -> bool {
        let own = self.0.get(key);
        own.is_some_and(|own| own["mod_revision"] == entry["mod_revision"])
    }
}

async fn entries(etcd: &Api, keys_only: bool) -> Result<HashMap<String, Value>, Error> {
    let [key, end] = ["/registry/", "/registry0"].map(|key| BASE64_STANDARD.encode(key));
    let range = json!({"key": key, "range_end": end, "keys_only": keys_only});
    let found = etcd.ask("POST", "/v3/kv/range", &range).await?;
    let keyed = |entry: &Value| {
        (
            entry["key"].as_str().unwrap_or_default().to_owned(),
            entry.clone(),
        )
    };
    Ok(items(&found["kvs"]).iter().map(keyed).collect())
}
