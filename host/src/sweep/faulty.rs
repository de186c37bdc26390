//! A cluster in memory that breaks some effects, and keeps what the checks need to know.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectResult;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_contract::wait::{Target, TargetState, Until};
use windlass_contract::write::{Action, Write};
use windlass_core::backend::{Asked, Backend, Reply};
use windlass_core::error::Error;
use windlass_core::event::Event;
use windlass_core::store::key::Key;
use windlass_core::store::objects::Store;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::sync::locked;

use crate::sweep::fault::{Break, Fault};
use crate::sweep::intrusion::Intrusion;
use crate::sweep::seen::{Seen, fields_set, named};

/// All that decides how a run goes.
#[derive(Clone)]
pub struct Setup {
    pub start: Arc<Snapshot>,
    pub breaks: Vec<Break>,
    /// What another writer does, just before the effect at this index.
    pub intrusion: Option<(usize, Intrusion)>,
    /// How many failed runs have led to `start`.
    pub failures_before: usize,
    /// The indexes of the effects that get other randomness than that of `start`.
    pub redrawn: BTreeSet<usize>,
}

impl Setup {
    pub fn unbroken(start: impl Into<Arc<Snapshot>>) -> Self {
        Self {
            start: start.into(),
            breaks: Vec::new(),
            intrusion: None,
            failures_before: 0,
            redrawn: BTreeSet::new(),
        }
    }

    pub fn breaking(&self, next: Break) -> Self {
        let mut setup = self.clone();
        setup.breaks.push(next);
        setup
    }

    pub fn redrawing(&self, redrawn: BTreeSet<usize>) -> Self {
        Self {
            redrawn,
            ..self.clone()
        }
    }
}

pub struct FaultyCluster {
    pub setup: Setup,
    pub objects: Snapshot,
    dry_run: bool,
    ledger: Option<Key>,
    migration: Option<u32>,
    step: Option<Arc<str>>,
    pub seen: Vec<Seen>,
    /// What the controllers were taken to have done.
    pub assumed: Vec<String>,
    /// The objects as they were at each stamp.
    pub stamps: Vec<Store>,
    /// What a fault or the other writer removed or changed by a deletion.
    pub removed: BTreeSet<Key>,
    /// Whether the other writer's own write succeeded.
    pub has_intruded: bool,
    /// The targets of the wait that a fault refused, until another wait takes its place.
    refused: Vec<Scope>,
    /// The index of a write to the finalizers of one of those.
    pub forced: Option<usize>,
}

impl FaultyCluster {
    pub fn new(setup: Setup, dry_run: bool, ledger: Option<Key>) -> Self {
        Self {
            objects: Snapshot::clone(&setup.start),
            setup,
            dry_run,
            ledger,
            migration: None,
            step: None,
            seen: Vec::new(),
            assumed: Vec::new(),
            stamps: Vec::new(),
            removed: BTreeSet::new(),
            has_intruded: false,
            refused: Vec::new(),
            forced: None,
        }
    }

    /// Follows the run from one migration and step to the next.
    pub fn hear(&mut self, event: &Event) {
        match event {
            Event::Migration { number, .. } => {
                self.migration = Some(*number);
                self.step = None;
            }
            Event::Step { name, .. } => self.step = Some(name.as_str().into()),
            _ => {}
        }
    }

    fn perform(&mut self, effect: &Effect) -> EffectResult<Answer> {
        let at = self.seen.len();
        self.intrude(at);
        let key = named(effect);
        let object_existed = key
            .as_ref()
            .is_some_and(|key| self.objects.store.object(key).is_some());
        let answer = match self.setup.breaks.iter().find(|it| it.hits(at)) {
            Some(&Break { fault, .. }) => self.broken(effect, fault),
            None => self.unbroken(effect),
        };
        self.seen.push(Seen {
            effect: effect.clone(),
            error: answer.as_ref().err().cloned(),
            migration: self.migration,
            step: self.step.clone(),
            is_of_ledger: key.is_some() && key == self.ledger,
            object_existed,
        });
        answer
    }

    fn intrude(&mut self, at: usize) {
        let Some((_, intrusion)) = self.setup.intrusion.as_ref().filter(|(due, _)| *due == at)
        else {
            return;
        };
        self.objects.store.take_changes();
        self.has_intruded = intrusion.commit(&mut self.objects).is_some();
        self.removed = changed(&mut self.objects.store);
        self.removed.remove(&intrusion.key());
    }

    fn unbroken(&mut self, effect: &Effect) -> EffectResult<Answer> {
        match effect {
            Effect::Local(local) if self.setup.redrawn.contains(&self.seen.len()) => {
                return self.objects.local.with_other_serial().answer(local);
            }
            Effect::Wait(_) => self.refused.clear(),
            Effect::Write(write) if self.forces(write) => {
                self.forced.get_or_insert(self.seen.len());
            }
            _ => {}
        }
        let answer = if self.dry_run && self.objects.store.was_written() {
            self.objects.perform(effect, true)?
        } else if self.awaits_what_another_has_taken_over(effect) {
            self.objects.perform(effect, false)?
        } else {
            self.objects
                .perform_with_controllers(effect, &mut self.assumed)?
        };
        if effect.as_write().is_some() && named(effect) == self.ledger {
            self.stamps.push(self.objects.store.clone());
        }
        Ok(answer)
    }

    /// No controller is taken to delete what the other writer has touched and the task has spared.
    fn awaits_what_another_has_taken_over(&self, effect: &Effect) -> bool {
        let (Effect::Wait(wait), Some((_, intrusion))) = (effect, &self.setup.intrusion) else {
            return false;
        };
        let key = intrusion.key();
        let Some(object) = self.objects.store.object(&key) else {
            return false;
        };
        let awaits_its_end = |target: &Target| {
            !matches!(target.until, Until::Present(_))
                && *target.of.resource == *key.resource
                && target.watched().selects()(object)
                && target.counts(object)
        };
        self.has_intruded && !object.is_terminating() && wait.targets.iter().any(awaits_its_end)
    }

    fn broken(&mut self, effect: &Effect, fault: Fault) -> EffectResult<Answer> {
        match (effect, fault) {
            (Effect::Wait(wait), _) => {
                let mut states = self.objects.wait(wait, false);
                self.refused.clear();
                if fault != Fault::WaitExpired {
                    states.fill(TargetState::default());
                    self.refused.extend(effect.scopes().into_iter().cloned());
                }
                let failed = wait
                    .targets
                    .iter()
                    .zip(states)
                    .map(|(target, state)| target.fail(state, fault.error()));
                return Ok(Answer::Targets(failed.collect()));
            }
            (_, Fault::Gone) => {
                self.objects.store.take_changes();
                if let Some(key) = named(effect) {
                    self.objects.store.purge(&key);
                }
                self.removed = changed(&mut self.objects.store);
                return self.unbroken(effect);
            }
            // A name is taken only if someone has made the object.
            (_, Fault::ReplyLost)
            | (
                Effect::Write(Write {
                    action: Action::Create(_),
                    ..
                }),
                Fault::Conflict,
            ) => {
                // The guest is told the fault, whatever the write's own answer is.
                self.unbroken(effect).ok();
            }
            _ => {}
        }
        Err(fault.error())
    }

    /// Whether a write changes the finalizers of an object whose wait was refused.
    fn forces(&self, write: &Write) -> bool {
        let to = &write.to;
        let awaited = |scope: &Scope| {
            let agrees =
                |awaited: &Option<String>, written| awaited.is_none() || awaited == written;
            scope.resource == to.resource
                && agrees(&scope.namespace, &to.namespace)
                && agrees(&scope.name, &to.name)
        };
        self.refused.iter().any(awaited)
            && !matches!(write.action, Action::Create(_))
            && fields_set(write)
                .iter()
                .any(|(path, _)| path.starts_with(&["metadata".into(), "finalizers".into()]))
    }
}

fn changed(store: &mut Store) -> BTreeSet<Key> {
    let changes = store.take_changes().into_iter();
    changes.map(|change| change.key).collect()
}

/// The faulty cluster as a run's back end.
pub struct FaultyBackend(pub Mutex<FaultyCluster>);

#[async_trait]
impl Backend for FaultyBackend {
    async fn perform(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        Ok(Reply::to(
            asked.effect,
            locked(&self.0).perform(asked.effect),
        ))
    }
}
