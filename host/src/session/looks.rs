//! The reads that the host adds to a recorded run, so that the recording has the old value of each field that is written.
//!
//! A write that follows from a read needs none. The right to patch an object reveals it, so the write's own rule covers
//! the look, and no guest sees the answer. A look that fails costs only the old value.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use serde_json::Value;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectResult;
use windlass_contract::json::{items, leaves, parse_pointer};
use windlass_contract::object::ObjectExt;
use windlass_contract::rule::Verb;
use windlass_contract::scope::{Scope, Subresource};
use windlass_contract::write::{Action, Write};
use windlass_core::grant::guard::Guard;
use windlass_core::record::sight;
use windlass_core::store::key::Key;

/// What the run has just been shown.
#[derive(Default)]
pub struct Looks {
    /// For each object that was read whole, its version, or `None` if it was missing. Both are hashed, since a run may
    /// list any number of them.
    shown: HashMap<u64, Option<u64>>,
    hasher: RandomState,
}

impl Looks {
    /// The reads to make before these effects.
    pub fn before<'a>(
        &self,
        batch: impl Iterator<Item = &'a Effect>,
        guard: &Guard,
    ) -> Vec<Effect> {
        let writes = batch.filter_map(Effect::as_write);
        writes
            .filter_map(|write| self.before_write(write, guard))
            .collect()
    }

    /// Takes in the answers to a batch, and returns the reads to make after it.
    pub fn after(
        &mut self,
        batch: &[Effect],
        answers: &[EffectResult<Answer>],
        guard: &Guard,
    ) -> Vec<Effect> {
        let mut looks = Vec::new();
        for (effect, answer) in batch.iter().zip(answers) {
            if let (Effect::Write(write), Ok(Answer::Receipt(receipt))) = (effect, answer) {
                looks.extend(self.after_write(write, receipt, guard));
            }
            self.observe(effect, answer);
        }
        looks
    }

    fn before_write(&self, write: &Write, guard: &Guard) -> Option<Effect> {
        let paths = match &write.action {
            Action::Create(_) | Action::Delete(_) => return None,
            Action::Merge(_) | Action::JsonPatch(_) if write.has_precondition() => return None,
            Action::Merge(patch) => leaves(patch).into_iter().map(|(path, _)| path).collect(),
            Action::JsonPatch(operations) => {
                let pointers = items(operations)
                    .iter()
                    .filter_map(|it| it["path"].as_str());
                pointers.map(parse_pointer).collect()
            }
            // It may remove any field that it has applied before.
            Action::Apply(_) => vec![Vec::new()],
        };
        if paths.is_empty() || self.shown.contains_key(&self.place(Key::at(&write.to))) {
            return None;
        }
        let is_of_metadata = paths
            .iter()
            .all(|path| path.len() > 1 && path[0] == "metadata");
        Some(look(&write.to, is_of_metadata, guard))
    }

    /// Only a read shows what an apply has removed. One that holds for a version has been made to fit it.
    fn after_write(&self, write: &Write, receipt: &Value, guard: &Guard) -> Option<Effect> {
        if !matches!(write.action, Action::Apply(_)) || write.resource_version.is_some() {
            return None;
        }
        let before = (*self.shown.get(&self.place(Key::at(&write.to)))?)?;
        (before != self.hasher.hash_one(receipt.resource_version()))
            .then(|| look(&write.to, false, guard))
    }

    pub fn observe(&mut self, effect: &Effect, answer: &EffectResult<Answer>) {
        match (effect, answer) {
            _ if sight::is_a_pause(effect) => self.shown.clear(),
            (Effect::Write(write), _) => _ = self.shown.remove(&self.place(Key::at(&write.to))),
            (Effect::Get(scope) | Effect::List { of: scope, .. }, Ok(answer)) => {
                let is_whole = !scope.metadata_only
                    && scope.keep.is_none()
                    && scope.subresource != Some(Subresource::Scale);
                for object in answer.objects().into_iter().flatten() {
                    let place = self.place(Key::of(&scope.resource, object));
                    if is_whole {
                        self.shown
                            .insert(place, Some(self.hasher.hash_one(object.resource_version())));
                    } else {
                        self.shown.remove(&place);
                    }
                }
            }
            _ => {}
        }
        if let Some(key) = sight::missing(effect, answer.as_ref()) {
            self.shown.insert(self.place(key), None);
        }
    }

    fn place(&self, key: Key) -> u64 {
        self.hasher.hash_one(key)
    }
}

/// A Secret's old data would only be redacted, so it is not fetched. An account that may list has no `get` derived for it.
fn look(written: &Scope, is_of_metadata: bool, guard: &Guard) -> Effect {
    let whole = Scope {
        metadata_only: is_of_metadata || written.resource == "secrets",
        ..written.whole()
    };
    if guard.has_rule_to(Verb::List, &whole) && !guard.has_rule_to(Verb::Get, written) {
        return Effect::List {
            of: whole,
            after: None,
        };
    }
    Effect::Get(Scope {
        subresource: written.subresource,
        ..whole
    })
}
