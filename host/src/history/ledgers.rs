//! Finding ledgers. A ledger is a plain ConfigMap, so it is known by a run that has migrated it, or by the annotation
//! with which a release has claimed it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;
use windlass_contract::error::EffectResult;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_core::history::entry::LedgerKey;
use windlass_kube::direct::Direct;

use crate::ledger::RELEASE;

/// The key of a ledger that names none.
const USUAL_KEY: &str = "version";

/// A ledger, and the version that it holds now. Its JSON form has the fields of the event `ledger`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct LedgerVersion {
    /// Its ConfigMap's namespace.
    pub namespace: String,
    /// Its ConfigMap's name.
    pub name: String,
    /// The key in that.
    pub key: String,
    /// The release that it belongs to or was migrated for, or nothing.
    pub release: String,
    /// The number of the next migration.
    pub version: u32,
}

/// The ConfigMaps that hold a number, by namespace and name.
#[derive(Default)]
pub struct Counters(BTreeMap<(String, String), Counter>);

struct Counter {
    numbers: BTreeMap<String, u32>,
    /// The release that has claimed it as its ledger.
    release: Option<String>,
}

impl Counters {
    pub async fn list(cluster: &Direct, namespace: Option<&str>) -> EffectResult<Self> {
        let scope = Scope {
            resource: "configmaps".into(),
            namespace: namespace.map(str::to_owned),
            labels: Some("owner!=helm".into()),
            fields: Some("metadata.name!=kube-root-ca.crt".into()),
            ..Scope::default()
        };
        let mut counters = Self::default();
        cluster.for_each(&scope, |it| counters.add(&it)).await?;
        Ok(counters)
    }

    /// Reads one that lies outside the listed namespace.
    pub async fn fetch(&mut self, cluster: &Direct, ledger: &LedgerKey) -> EffectResult<()> {
        if let Some(found) = cluster.get(&ledger.scope()).await? {
            self.add(&found);
        }
        Ok(())
    }

    /// The ledgers among them. `migrated` has those that runs have named, each with a release.
    pub fn ledgers(&self, migrated: &BTreeMap<LedgerKey, String>) -> Vec<LedgerVersion> {
        let mut ledgers = Vec::new();
        let mut named = BTreeSet::new();
        for (ledger, release) in migrated {
            let place = (ledger.namespace.clone(), ledger.name.clone());
            ledgers.extend(self.version(&place, &ledger.key, release));
            named.insert(place);
        }
        for (place, counter) in self.0.iter().filter(|(place, _)| !named.contains(*place)) {
            let Some(release) = &counter.release else {
                continue;
            };
            let has_usual_key = counter.numbers.contains_key(USUAL_KEY);
            let keys = counter.numbers.keys();
            let keys = keys.filter(|key| !has_usual_key || *key == USUAL_KEY);
            ledgers.extend(keys.filter_map(|key| self.version(place, key, release)));
        }
        ledgers.sort();
        ledgers
    }

    fn version(&self, place: &(String, String), key: &str, release: &str) -> Option<LedgerVersion> {
        let counter = self.0.get(place)?;
        Some(LedgerVersion {
            namespace: place.0.clone(),
            name: place.1.clone(),
            key: key.to_owned(),
            release: counter.release.as_deref().unwrap_or(release).to_owned(),
            version: *counter.numbers.get(key)?,
        })
    }

    fn add(&mut self, object: &Value) {
        let data = object["data"].as_object().into_iter().flatten();
        let numbers: BTreeMap<String, u32> = data
            .filter_map(|(key, value)| Some((key.clone(), value.as_str()?.trim().parse().ok()?)))
            .collect();
        if !numbers.is_empty() {
            let release = object["metadata"]["annotations"][RELEASE].as_str();
            let release = release.map(str::to_owned);
            let place = (object.namespace().to_owned(), object.name().to_owned());
            self.0.insert(place, Counter { numbers, release });
        }
    }
}
