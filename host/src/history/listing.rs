//! Listing the runs of a namespace, or of a cluster.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::Value;
use windlass_contract::error::EffectResult;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_core::error::Error;
use windlass_core::history::entry::LedgerKey;
use windlass_core::history::secret::{Runs, TYPE};
use windlass_core::validate::check_namespace;
use windlass_kube::direct::Direct;

use crate::history::ledgers::{Counters, LedgerVersion};
use crate::history::run::Run;
use crate::run::cluster::Cluster;

/// Which runs to list, as `windlass history` does. It takes the right to list Secrets, and for ledgers, ConfigMaps.
///
/// ```no_run
/// use windlass::{Cluster, History, Kubeconfig};
///
/// # async fn save_the_last() -> Result<(), windlass::Error> {
/// let cluster = Cluster::from_kubeconfig(Kubeconfig::new());
/// let listing = History::of_namespace("shop").release("demo").list(&cluster).await?;
/// if let Some(last) = listing.runs.first()
///     && let Some(recording) = last.recording(&cluster).await?
/// {
///     recording.save("run.jsonl")?;
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct History {
    namespace: Option<String>,
    release: Option<String>,
}

/// What a [`History`] has found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// The runs, newest first.
    pub runs: Vec<Run>,
    /// The ledgers that those runs have migrated, and those that a release has claimed.
    pub ledgers: Vec<LedgerVersion>,
    /// What could not be read: a damaged record, one of a newer windlass, or the ledgers.
    pub warnings: Vec<String>,
}

impl History {
    /// The runs of the releases in one namespace.
    pub fn of_namespace(namespace: impl Into<String>) -> Self {
        Self {
            namespace: Some(namespace.into()),
            release: None,
        }
    }

    /// The runs of all namespaces. No recording is fetched, so one that is damaged shows only when it is asked for.
    pub fn of_cluster() -> Self {
        Self {
            namespace: None,
            release: None,
        }
    }

    /// Only those of this release.
    pub fn release(self, release: impl Into<String>) -> Self {
        Self {
            release: Some(release.into()),
            ..self
        }
    }

    /// Reads the records.
    ///
    /// # Errors
    ///
    /// [`Error::Task`], if they cannot be listed. [`Error::Usage`], if the cluster is not a live one.
    pub async fn list(&self, cluster: &Cluster) -> Result<Listing, Error> {
        if let Some(namespace) = &self.namespace {
            check_namespace(namespace).map_err(|cause| Error::input("--namespace", cause))?;
        }
        let cluster = &cluster.direct().await?;
        let records = Scope {
            resource: "secrets".into(),
            namespace: self.namespace.clone(),
            fields: Some(format!("type={TYPE}")),
            metadata_only: self.namespace.is_none(),
            ..Scope::default()
        };
        let (mut listing, mut migrated) = (Listing::default(), BTreeMap::new());
        let (listed, counters) = tokio::join!(
            cluster.for_each(&records, |it| self.add(&it, &mut listing, &mut migrated)),
            Counters::list(cluster, self.namespace.as_deref()),
        );
        listed.map_err(|error| Error::Task(format!("the records cannot be listed: {error}")))?;
        listing.runs.sort_by_key(|run| Reverse(run.started_at));

        match self.ledgers(cluster, counters, &migrated).await {
            Ok(ledgers) => listing.ledgers = ledgers,
            Err(error) => (listing.warnings).push(format!("the ledgers cannot be read: {error}")),
        }
        Ok(listing)
    }

    fn add(
        &self,
        secret: &Value,
        listing: &mut Listing,
        migrated: &mut BTreeMap<LedgerKey, String>,
    ) {
        let runs = match Runs::read(secret) {
            Ok(runs) => runs,
            Err(why) => return listing.warnings.push(why.about(secret)),
        };
        for entry in runs.entries.iter().filter(|it| self.selects(&it.release)) {
            if let (Some(_), Err(why)) = (&self.namespace, runs.recording(entry)) {
                listing.warnings.push(why.about(secret));
            }
            if let Some(ledger) = &entry.ledger {
                migrated.insert(ledger.clone(), entry.release.clone());
            }
            let run = Run::new(entry.clone(), secret.namespace(), secret.name());
            listing.runs.push(run);
        }
    }

    async fn ledgers(
        &self,
        cluster: &Direct,
        counters: EffectResult<Counters>,
        migrated: &BTreeMap<LedgerKey, String>,
    ) -> EffectResult<Vec<LedgerVersion>> {
        let mut counters = counters?;
        for ledger in migrated.keys() {
            if (self.namespace.as_ref()).is_some_and(|listed| *listed != ledger.namespace) {
                counters.fetch(cluster, ledger).await?;
            }
        }
        let mut ledgers = counters.ledgers(migrated);
        ledgers.retain(|ledger| self.selects(&ledger.release));
        Ok(ledgers)
    }

    fn selects(&self, release: &str) -> bool {
        self.release.as_ref().is_none_or(|only| only == release)
    }
}
