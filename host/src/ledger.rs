//! Reading and stamping the ledger. These are effects like a guest's, under a grant of their own.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use windlass_contract::argo;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::manifest::Ledger;
use windlass_contract::object::ObjectExt;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;
use windlass_contract::task::{Failure, Input};
use windlass_contract::write::{Action, Write};
use windlass_core::author::author;
use windlass_core::error::Error;
use windlass_core::event::Event;
use windlass_core::grant::guard::Guard;
use windlass_core::object;

use crate::session::{Session, Stop};

/// How often a stamp is tried while others edit the rest of the ConfigMap.
const ATTEMPTS: usize = 4;

/// The annotation that names the release which a ledger belongs to.
pub const RELEASE: &str = "windlass.dev/release";

/// The annotation that names the hook of that release which it belongs to.
const HOOK: &str = "windlass.dev/hook";

/// A guest's ledger, as it is stored in the cluster.
pub struct StoredLedger<'a> {
    pub scope: Scope,
    ledger: &'a Ledger,
    input: &'a Input,
    session: &'a Session,
    /// The version below which the run refuses it.
    lowest: u32,
}

/// The version that the ledger held, and the state of the ConfigMap that it was read from.
pub struct Entry {
    pub version: u32,
    /// `None` if there is no ConfigMap yet.
    resource_version: Option<String>,
}

impl Entry {
    /// Stands for a missing ledger, which the first stamp creates.
    pub fn unwritten(version: u32) -> Self {
        Self {
            version,
            resource_version: None,
        }
    }

    pub fn is_written(&self) -> bool {
        self.resource_version.is_some()
    }
}

/// The ledger's ConfigMap, for a call in this namespace.
pub fn scope(ledger: &Ledger, namespace: &str) -> Scope {
    Scope::object(
        "configmaps",
        ledger.namespace.as_deref().unwrap_or(namespace),
        &ledger.name,
    )
}

/// The Lease that the ledger's runners take turns on.
pub fn lease(ledger: &Ledger, namespace: &str) -> Scope {
    let name = format!("windlass-{}", ledger.name);
    Scope {
        version: Some("v1".into()),
        ..Scope::object("leases.coordination.k8s.io", namespace, &name)
    }
}

/// What the host needs of the ledger's ConfigMap, or of its Lease.
pub fn rule(scope: &Scope) -> Rule {
    Rule::over(&[Verb::Get, Verb::Create, Verb::Patch], scope)
}

impl<'a> StoredLedger<'a> {
    pub fn new(ledger: &'a Ledger, input: &'a Input, session: &'a Session) -> Self {
        Self {
            scope: scope(ledger, &input.namespace),
            ledger,
            input,
            session,
            lowest: 0,
        }
    }

    pub fn accepting_from(self, lowest: u32) -> Self {
        Self { lowest, ..self }
    }

    /// Reads the ledger, and refuses one that is another's. One that names no hook yet becomes this hook's at once,
    /// even with nothing to migrate, or two hooks could go on sharing it. So too it gets its marks for Argo CD. One that
    /// is too low for this run is left as it is.
    pub async fn read(&self) -> Result<Option<Entry>, Stop> {
        for _ in 0..ATTEMPTS {
            let found = match self.perform(Effect::Get(self.scope.clone())).await? {
                Err(error) if error.reason == Reason::NotFound => return Ok(None),
                other => other?,
            };
            self.check_owner(&found)?;
            let mut entry = self.entry_in(&found)?;
            let mut annotations = self.marks(&found);
            if self.owner().contains_key(HOOK)
                && !found["metadata"]["annotations"][HOOK].is_string()
            {
                annotations.extend(self.owner());
            }
            if annotations.is_empty() || entry.version < self.lowest {
                return Ok(Some(entry));
            }
            let claim = Action::Merge(json!({"metadata": {"annotations": annotations}}));
            let claim = Write::new(self.scope.clone(), claim).if_version(found.resource_version());
            entry.resource_version = self.write(claim).await?;
            if entry.is_written() {
                return Ok(Some(entry));
            }
        }
        Err(self.failure("keeps changing, so it was not marked as this hook's".into()))
    }

    /// The annotations that say whose the ledger is, as far as it records that and the run knows it.
    fn owner(&self) -> BTreeMap<&'static str, String> {
        let Input { release, hook, .. } = self.input;
        let known = [(RELEASE, release.clone()), (HOOK, hook.clone())].into_iter();
        known
            .filter(|(_, name)| self.ledger.belongs_to_release && !name.is_empty())
            .collect()
    }

    /// The marks that the ledger lacks, if Argo CD could take it for its own. A chart may label its ledger for a tracking
    /// label of any name.
    fn marks(&self, found: &Value) -> BTreeMap<&'static str, String> {
        let stamped = json!({"metadata": {"labels": self.ledger.labels}});
        let has_charts_labels = self.owner().contains_key(HOOK) && !self.ledger.labels.is_empty();
        if has_charts_labels || argo::may_be_tracked(found) || argo::may_be_tracked(&stamped) {
            argo::missing_marks(found)
        } else {
            BTreeMap::new()
        }
    }

    fn check_owner(&self, found: &Value) -> Result<(), Stop> {
        let owner = self.owner();
        let differing = |key| {
            let (ours, theirs) = (
                owner.get(key)?.as_str(),
                found["metadata"]["annotations"][key].as_str()?,
            );
            (ours != theirs).then_some((ours, theirs))
        };
        if let Some((ours, theirs)) = differing(RELEASE) {
            return Err(self.failure(format!(
                "belongs to the release {theirs}, so {ours} would skip its migrations; give each release a ledger of its own name"
            )));
        }
        if let Some((ours, theirs)) = differing(HOOK) {
            return Err(self.failure(format!(
                "belongs to {theirs}, so {ours} would skip its migrations; give each hook a ledger of its own name. If that is this hook's former name, remove the ledger's annotation {HOOK}"
            )));
        }
        Ok(())
    }

    fn entry_in(&self, found: &Value) -> Result<Entry, Stop> {
        let held = &found["data"][&self.ledger.key];
        let Some(version) = held.as_str().and_then(|text| text.trim().parse().ok()) else {
            return Err(self.failure(format!(
                "has {held} under the key {}, where a number in a string belongs",
                self.ledger.key
            )));
        };
        self.session.log().outcome.version = Some(version);
        Ok(Entry {
            version,
            resource_version: Some(found.resource_version().into()),
        })
    }

    /// Reads a ledger that is known to exist.
    pub async fn read_again(&self) -> Result<Entry, Stop> {
        self.read()
            .await?
            .ok_or_else(|| self.failure("was deleted during the run".into()))
    }

    /// Creates the ledger at this version. Returns false if it exists already.
    pub async fn create(&self, version: u32) -> Result<bool, Stop> {
        Ok(self
            .move_to(self.creation(version), version)
            .await?
            .is_some())
    }

    /// Moves the ledger on by one, if it still holds the version of `entry`.
    pub async fn stamp(&self, mut entry: Entry) -> Result<Entry, Stop> {
        let version = entry.version;
        let next = version + 1;
        for _ in 0..ATTEMPTS {
            let write = match &entry.resource_version {
                Some(read) => Write::new(self.scope.clone(), Action::Merge(self.fields(next)))
                    .if_version(read),
                None => self.creation(next),
            };
            if let Some(stamped) = self.move_to(write, next).await? {
                return Ok(stamped);
            }
            entry = self.read_again().await?;
            if entry.version != version {
                return Err(self.failure(format!(
                    "went from {version} to {} during the migration; is another runner at work?",
                    entry.version
                )));
            }
        }
        Err(self.failure("keeps changing, so it was not stamped".into()))
    }

    /// Sends a write that leaves the ledger at `version`. Returns `None` for a conflict.
    async fn move_to(&self, write: Write, version: u32) -> Result<Option<Entry>, Stop> {
        let resource_version @ Some(_) = self.write(write).await? else {
            return Ok(None);
        };
        self.session.emit(Event::stamped(version));
        Ok(Some(Entry {
            version,
            resource_version,
        }))
    }

    /// Returns the ConfigMap's new version, or `None` for a conflict.
    async fn write(&self, write: Write) -> Result<Option<String>, Stop> {
        match self.perform(Effect::Write(write)).await? {
            Err(error) if error.reason == Reason::Conflict => Ok(None),
            other => Ok(Some(other?.resource_version().into())),
        }
    }

    fn creation(&self, version: u32) -> Write {
        let mut body = object::merged(
            json!({"apiVersion": "v1", "kind": "ConfigMap"}),
            &self.fields(version),
        );
        for (annotation, options) in self.marks(&body) {
            body["metadata"]["annotations"][annotation] = options.into();
        }
        Write::new(self.scope.clone(), Action::Create(body))
    }

    fn fields(&self, version: u32) -> Value {
        let mut fields = json!({"data": {&self.ledger.key: version.to_string()}});
        if !self.ledger.labels.is_empty() {
            fields["metadata"] = json!({"labels": self.ledger.labels});
        }
        if !self.owner().is_empty() {
            fields["metadata"]["annotations"] = json!(self.owner());
        }
        fields
    }

    /// Gets or writes the ConfigMap, and returns the object in the answer.
    async fn perform(&self, effect: Effect) -> Result<EffectResult<Value>, Error> {
        let mut guard = Guard::new(vec![rule(&self.scope)]).writing_as(author(self.input, None));
        let answer = self
            .session
            .perform(&mut guard, vec![effect])
            .await?
            .remove(0);
        Ok(answer.map(|answer| answer.objects().concat().pop().unwrap_or_default()))
    }

    fn failure(&self, what: String) -> Stop {
        Failure::Failed(format!("the ledger, {}, {what}", self.scope)).into()
    }
}
