//! Setting aside the objects that a task never comes across, so that its runs do not pay for them.
//!
//! Every run copies, searches and compares its objects, and most of a dump is none of the task's
//! business. The run without a fault shows which part is. A fault may lead the task further, so each
//! run is held against what was set aside, and the sweep begins again with what it has missed.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use windlass_contract::built_in::WORKLOADS;
use windlass_contract::effect::Effect;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_contract::wait::{Target, Until};
use windlass_contract::write::Action;
use windlass_core::object::{self, CRDS};
use windlass_core::store::answers::ANSWERS;
use windlass_core::store::key::Key;
use windlass_core::store::objects::Store;
use windlass_core::store::selection;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::sync::locked;

use crate::sweep::seen::Seen;

pub struct Aside {
    pub all: Arc<Snapshot>,
    kept: BTreeSet<Key>,
    /// The selections that have been made of all the objects. Each is made once.
    searched: Mutex<BTreeSet<String>>,
    /// What was set aside, and a run should have come across.
    missed: Mutex<BTreeSet<Key>>,
}

impl Aside {
    /// Keeps what these effects reach, and what is `wanted`.
    pub fn new(all: Arc<Snapshot>, effects: &[Seen], wanted: &BTreeSet<Key>) -> Self {
        let mut aside = Self {
            all,
            kept: BTreeSet::new(),
            searched: Mutex::default(),
            missed: Mutex::default(),
        };
        let store = &aside.all.store;
        let mut kept = aside.reached_by(effects);
        kept.extend(wanted.iter().cloned());
        // The store looks at these by itself.
        let containers = ["namespaces", CRDS, ANSWERS].map(|resource| store.of_resource(resource));
        kept.extend(containers.into_iter().flatten().map(|(key, _)| key.clone()));
        let going = store.iter().filter(|(_, object)| object.is_terminating());
        kept.extend(with_what_goes_too(store, going.map(|(key, _)| key.clone())));
        aside.kept = closure(kept, |key| {
            let owners = store.object(key).into_iter().flat_map(object::owner_uids);
            owners.filter_map(|uid| store.with_uid(uid)).collect()
        });
        aside
    }

    pub fn rest(&self) -> Snapshot {
        let mut rest = Snapshot::clone(&self.all);
        rest.store = self.all.store.only(&self.kept);
        rest
    }

    /// Notes what the effects of a run on the [rest](Self::rest) have missed.
    pub fn check(&self, effects: &[Seen]) {
        let mut reached = self.reached_by(effects);
        reached.retain(|key| !self.kept.contains(key));
        locked(&self.missed).extend(reached);
    }

    pub fn missed(&self) -> BTreeSet<Key> {
        locked(&self.missed).clone()
    }

    fn reached_by(&self, effects: &[Seen]) -> Vec<Key> {
        let reach = |seen: &Seen| match &seen.effect {
            Effect::Get(scope) | Effect::List { of: scope, .. } => self.select(scope, false),
            Effect::Write(write) => {
                self.select(&write.to, matches!(write.action, Action::Delete(_)))
            }
            Effect::DryRun(write) => self.select(&write.to, false),
            Effect::Probe(probe) => self.select(&probe.service(), false),
            Effect::Wait(wait) => {
                Vec::from_iter(wait.targets.iter().flat_map(|it| self.awaited(it)))
            }
            _ => Vec::new(),
        };
        effects.iter().flat_map(reach).collect()
    }

    /// To meet a wait, the controllers remove objects, or start a workload's pod.
    fn awaited(&self, target: &Target) -> Vec<Key> {
        let store = &self.all.store;
        match &target.until {
            Until::Gone(uids) => {
                with_what_goes_too(store, uids.iter().filter_map(|uid| store.with_uid(uid)))
            }
            Until::Absent => self.select(&target.of, true),
            Until::Present(_) if target.of.resource == "pods" => {
                let workloads = WORKLOADS.iter().chain(&["jobs.batch"]).map(|it| Scope {
                    resource: (*it).into(),
                    namespace: target.of.namespace.clone(),
                    ..Scope::default()
                });
                let scopes = workloads.chain([target.of.clone()]);
                scopes.flat_map(|it| self.select(&it, false)).collect()
            }
            Until::Present(_) => self.select(&target.of, false),
        }
    }

    /// The objects of a scope, unless they were given before.
    fn select(&self, scope: &Scope, may_go: bool) -> Vec<Key> {
        let store = &self.all.store;
        let named = Key::at(scope);
        let selected = if store.object(&named).is_some() {
            vec![named]
        } else if scope.name.is_some() && scope.namespace.is_some() {
            Vec::new()
        } else if locked(&self.searched).insert(format!("{scope:?} {may_go}")) {
            let selects = selection::selects(scope);
            let all = store.of_resource(&scope.resource);
            let selected = all.filter(|(_, object)| selects(object));
            selected.map(|(key, _)| key.clone()).collect()
        } else {
            Vec::new()
        };
        if may_go {
            with_what_goes_too(store, selected)
        } else {
            selected
        }
    }
}

fn with_what_goes_too(store: &Store, going: impl IntoIterator<Item = Key>) -> Vec<Key> {
    Vec::from_iter(closure(going, |key| {
        let uid = store.object(key).map_or("", ObjectExt::uid);
        let held = store.dependents(uid).chain(store.contents(key));
        held.cloned().collect()
    }))
}

/// These keys, and all that they lead to.
fn closure(first: impl IntoIterator<Item = Key>, next: impl Fn(&Key) -> Vec<Key>) -> BTreeSet<Key> {
    let mut found = BTreeSet::new();
    let mut open = Vec::from_iter(first);
    while let Some(key) = open.pop() {
        if found.insert(key.clone()) {
            open.extend(next(&key));
        }
    }
    found
}
