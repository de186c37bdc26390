//! Changing a record in the cluster, while other runs of its hook may do the same.

use std::time::Duration;

use serde_json::{Value, json};
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::object::ObjectExt;
use windlass_contract::write::{Action, Propagation, Write};
use windlass_core::history::secret::{Runs, Unreadable};
use windlass_core::object::{self, ABSENT};
use windlass_kube::direct::Direct;

use crate::keep::record::Record;

/// How long a writer that has lost a race stands back.
const PAUSE: Duration = Duration::from_millis(20);

/// A record and its anchor, as they were last seen.
pub struct Shelf {
    /// Null if there is none.
    secret: Value,
    /// The owner reference to the anchor, if that is there.
    owner: Option<Value>,
    /// Whether the record names an anchor that is not there.
    pub lacks_anchor: bool,
    /// What was wrong with a record that has been begun anew.
    pub damage: Option<String>,
}

impl Shelf {
    pub async fn read(record: &Record, cluster: &Direct) -> EffectResult<Self> {
        let anchor = async {
            match record.anchor_scope() {
                Some(anchor) => cluster.get(&anchor).await,
                None => Ok(None),
            }
        };
        let scope = record.secret();
        let (secret, anchor) = tokio::try_join!(cluster.get(&scope), anchor)?;
        let owner = anchor.filter(|anchor| !anchor.is_terminating()).map(|anchor| {
            json!({"apiVersion": "v1", "kind": "ConfigMap", "name": anchor.name(), "uid": anchor.uid()})
        });
        Ok(Self {
            secret: secret.unwrap_or_default(),
            lacks_anchor: record.anchor.is_some() && owner.is_none(),
            owner,
            damage: None,
        })
    }

    /// Stores the runs as `edit` leaves them, which is told whether the anchor is lacking. It starts anew for as long as
    /// others get in between, so the caller must bound it.
    pub async fn change(
        &mut self,
        record: &Record,
        cluster: &Direct,
        edit: impl Fn(&mut Runs, bool),
    ) -> EffectResult<()> {
        loop {
            let mut runs = self.runs()?;
            edit(&mut runs, self.lacks_anchor);
            match self.store(&runs, record, cluster).await {
                Err(error) if self.has_moved_on(&error) => tokio::time::sleep(PAUSE).await,
                stored => return stored,
            }
            *self = Self {
                damage: self.damage.take(),
                ..Self::read(record, cluster).await?
            };
        }
    }

    /// With no Secret to miss, "not found" is about the namespace.
    fn has_moved_on(&self, error: &EffectError) -> bool {
        error.reason == Reason::Conflict
            || (error.reason == Reason::NotFound && !self.secret.is_null())
    }

    fn runs(&mut self) -> EffectResult<Runs> {
        if self.secret.is_null() {
            return Ok(Runs::default());
        }
        // The garbage collector is about to take what the anchor owned.
        let is_forfeit = self.lacks_anchor && !object::owners(&self.secret).is_empty();
        match Runs::read(&self.secret) {
            Ok(_) if is_forfeit => Ok(Runs::default()),
            Ok(runs) => Ok(runs),
            Err(damage @ Unreadable::Damaged(_)) => {
                self.damage = Some(damage.about(&self.secret));
                Ok(Runs::default())
            }
            Err(other) => Err(Reason::Invalid.because(other.about(&self.secret))),
        }
    }

    async fn store(&mut self, runs: &Runs, record: &Record, cluster: &Direct) -> EffectResult<()> {
        let mut changes = runs.changes_to(&self.secret);
        if self.owner.is_some() || (self.lacks_anchor && !self.secret.is_null()) {
            changes["metadata"]["ownerReferences"] = json!(self.owner.as_ref().map(|it| [it]));
        }
        let seen = self.secret.resource_version();
        let (action, version) = match (self.secret.is_null(), runs.entries.is_empty()) {
            (true, true) => return Ok(()),
            (true, false) => (Action::Apply(changes.clone()), ABSENT),
            (false, true) => (Action::Delete(Propagation::Background), seen),
            (false, false) => (Action::Merge(changes.clone()), seen),
        };
        let write = Write::new(record.secret(), action).if_version(version);
        let mut receipt = cluster.write(&write).await?;
        if runs.entries.is_empty() {
            self.secret = Value::Null;
        } else {
            json_patch::merge(&mut self.secret, &changes);
            self.secret["metadata"] = receipt["metadata"].take();
        }
        Ok(())
    }
}
