//! An effect as a run met it: where in the task, and how it ended.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;
use windlass_contract::effect::{Effect, Secrecy};
use windlass_contract::error::EffectError;
use windlass_contract::json::{Path, items, parse_pointer};
use windlass_contract::scope::Scope;
use windlass_contract::write::{Action, Write};
use windlass_core::object;
use windlass_core::store::key::Key;
use windlass_core::store::selection;

use crate::sweep::fault::Fault;

#[derive(PartialEq)]
pub struct Seen {
    pub effect: Effect,
    pub error: Option<EffectError>,
    pub migration: Option<u32>,
    pub step: Option<Arc<str>>,
    /// Whether it is the host's own read or stamp of the ledger.
    pub is_of_ledger: bool,
    /// Whether it names one object, and that existed.
    pub object_existed: bool,
}

/// Effects are alike if they do the same to the same resource in the same migration and step.
pub type Likeness<'a> = (
    Option<u32>,
    Option<&'a str>,
    &'static str,
    &'a str,
    BTreeSet<Path>,
);

impl Seen {
    pub fn faults(&self) -> impl Iterator<Item = Fault> + use<> {
        // A ledger that vanishes is a new install, by definition.
        Fault::all_for(&self.effect, self.object_existed && !self.is_of_ledger)
    }

    pub fn likeness(&self) -> Likeness<'_> {
        let body = self.effect.as_write().and_then(|write| write.action.body());
        let fields = body
            .into_iter()
            .flat_map(object::leaves)
            .map(|(path, _)| path.into_iter().take(2).collect())
            .collect();
        (
            self.migration,
            self.step.as_deref(),
            self.effect.verb(),
            self.resource(),
            fields,
        )
    }

    pub fn resource(&self) -> &str {
        match &self.effect {
            Effect::DiscoverKind { kind, .. } => kind,
            Effect::DiscoverGroup { group } => group,
            other => other.scopes().first().map_or("", |scope| &scope.resource),
        }
    }

    /// The write, if it is one that the task itself sent.
    pub fn tasks_write(&self) -> Option<&Write> {
        let write = self.effect.as_write();
        write.filter(|write| !self.is_of_ledger && !write.only_looks())
    }

    pub fn writes_to(&self, key: &Key) -> bool {
        self.effect
            .as_write()
            .is_some_and(|write| Key::at(&write.to) == *key && !write.only_looks())
    }

    /// Whether it is a read or a wait that could show this object, or that there is none.
    pub fn looks_at(&self, key: &Key) -> bool {
        let is_read = matches!(
            self.effect,
            Effect::Get(_) | Effect::List { .. } | Effect::Wait(_)
        ) || self.effect.as_write().is_some_and(Write::only_looks);
        let allows = |given: &Option<String>, own: &str| given.as_ref().is_none_or(|it| it == own);
        is_read
            && self.effect.scopes().iter().any(|scope| {
                *scope.resource == *key.resource
                    && allows(&scope.namespace, &key.namespace)
                    && allows(&scope.name, &key.name)
            })
    }

    /// Whether it writes this object, or looks at it with no selector that leaves it out.
    pub fn comes_across(&self, key: &Key, object: &Value) -> bool {
        let selects = |scope: &&Scope| scope.name.is_some() || selection::selects(scope)(object);
        self.writes_to(key) || (self.looks_at(key) && self.effect.scopes().iter().any(selects))
    }

    /// Whether it makes a random text or a key.
    pub fn is_a_draw(&self) -> bool {
        self.effect.profile().secrecy == Secrecy::InWhatIsMade
    }

    /// Whether it failed for any other reason than that its object or kind is not there.
    pub fn has_failed(&self) -> bool {
        self.error
            .as_ref()
            .is_some_and(|error| !error.reason.is_absence())
    }
}

/// The one object that a get or a write is for.
pub fn named(effect: &Effect) -> Option<Key> {
    match effect {
        Effect::Get(scope) | Effect::Write(Write { to: scope, .. }) => Some(Key::at(scope)),
        _ => None,
    }
}

/// The fields that a write sets, with their values. One that it removes has null.
pub fn fields_set(write: &Write) -> Vec<(Path, Value)> {
    let mut fields = Vec::new();
    match &write.action {
        Action::Create(body) | Action::Merge(body) | Action::Apply(body) => {
            let stored = object::as_stored(&write.to.resource, body.clone());
            for (path, value) in object::leaves(&stored) {
                fields.push((path, value.clone()));
            }
        }
        Action::JsonPatch(operations) => {
            for operation in items(operations).iter().filter(|one| one["op"] != "test") {
                let parent = parse_pointer(operation["path"].as_str().unwrap_or_default());
                for (path, value) in object::leaves(&operation["value"]) {
                    fields.push(([parent.clone(), path].concat(), value.clone()));
                }
            }
        }
        Action::Delete(_) => {}
    }
    fields.retain(|(path, _)| is_content(path));
    fields
}

/// Whether a field is one that a client can change.
pub fn is_content(path: &[String]) -> bool {
    match path {
        [] => false,
        [metadata, key, ..] if metadata == "metadata" => {
            matches!(key.as_str(), "labels" | "annotations" | "finalizers")
        }
        _ => !object::is_identity(path),
    }
}
