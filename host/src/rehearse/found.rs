//! The part of a live cluster that a Job comes across, as it was before the Job's writes. A sweep needs that in memory.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::SystemTime;

use serde_json::Value;
use windlass_contract::answer::Answer;
use windlass_contract::built_in;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectError, EffectResult};
use windlass_contract::scope::Scope;
use windlass_core::error::Error;
use windlass_core::local::simulated::Simulated;
use windlass_core::object::CRDS;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::sync::locked;

use crate::rehearse::stand_in::StandIn;

#[derive(Default)]
pub struct Found {
    /// Each object at first sight. `None` says that it was not there.
    objects: Mutex<BTreeMap<Key, Option<Value>>>,
    /// The first read that failed, and so left a gap.
    failure: Mutex<Option<EffectError>>,
}

impl Found {
    /// Copies the objects that an effect is about, and the CRDs of their kinds.
    pub async fn look_before(&self, effect: &Effect, cluster: &StandIn) {
        if let Err(error) = self.look(effect, cluster).await {
            locked(&self.failure).get_or_insert(error);
        }
    }

    /// How many objects have been looked for.
    pub fn count(&self) -> usize {
        locked(&self.objects).len()
    }

    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        if let Some(failure) = &*locked(&self.failure) {
            return Err(Error::Task(failure.message.clone()));
        }
        let mut found = Snapshot::from_objects(locked(&self.objects).values().flatten().cloned())?;
        found.local = Simulated::starting_at(SystemTime::now());
        Ok(found)
    }

    async fn look(&self, effect: &Effect, cluster: &StandIn) -> EffectResult<()> {
        if let Effect::DiscoverKind { .. } = effect
            && let Ok(Answer::Api(api)) = cluster.reply(effect).await.answer
        {
            self.copy_definition(&api.resource, cluster).await?;
        }
        for scope in effect.scopes() {
            self.copy_definition(&scope.resource, cluster).await?;
            match effect {
                Effect::Get(_) | Effect::Write(_) | Effect::DryRun(_) => {
                    self.copy(scope.whole(), cluster).await?
                }
                Effect::Probe(probe) => self.copy(probe.service(), cluster).await?,
                Effect::List { after: None, .. } | Effect::Wait(_) => {
                    self.copy_all(scope, cluster).await?
                }
                _ => {}
            }
        }
        Ok(())
    }

    async fn copy_definition(&self, resource: &str, cluster: &StandIn) -> EffectResult<()> {
        if built_in::contains(resource) {
            return Ok(());
        }
        self.copy(Scope::object(CRDS, "", resource), cluster).await
    }

    async fn copy(&self, scope: Scope, cluster: &StandIn) -> EffectResult<()> {
        let key = Key::at(&scope);
        if !locked(&self.objects).contains_key(&key) {
            let object = cluster.get(scope).await?;
            locked(&self.objects).entry(key).or_insert(object);
        }
        Ok(())
    }

    async fn copy_all(&self, scope: &Scope, cluster: &StandIn) -> EffectResult<()> {
        let whole = Scope {
            metadata_only: false,
            ..scope.clone()
        };
        let listed = match cluster.list(whole).await {
            Err(error) if error.reason.is_absence() => Vec::new(),
            listed => listed?,
        };
        let mut objects = locked(&self.objects);
        for object in listed {
            let key = Key::of(&scope.resource, &object);
            objects.entry(key).or_insert(Some(object));
        }
        Ok(())
    }
}
