//! Deletion: finalizers, owner references, and the contents of namespaces and CRDs.

use serde_json::{Value, json};
use windlass_contract::object::ObjectExt;
use windlass_contract::wait::{Target, TargetState, Until};
use windlass_contract::write::Propagation;

use crate::object::{self, CRDS};
use crate::store::key::Key;
use crate::store::objects::Store;

const FOREGROUND: &str = "foregroundDeletion";

/// A queue of these stands in for recursion, as a chain of owners can be of any length.
enum Chore {
    Delete(Key, Propagation),
    /// Remove the object if it is terminating and nothing holds it any more.
    Finalize(Key),
}

impl Store {
    pub(super) fn delete(&mut self, key: &Key, propagation: Propagation) {
        self.doomed.insert(key.clone());
        self.work(Chore::Delete(key.clone(), propagation));
    }

    pub(super) fn settle(&mut self, key: &Key) {
        self.work(Chore::Finalize(key.clone()));
    }

    /// Deletes an object as if its finalizers had done their work.
    pub fn purge(&mut self, key: &Key) {
        self.edit(key, json!({"finalizers": null}));
        self.work(Chore::Delete(key.clone(), Propagation::Background));
    }

    /// Takes a wait for met. What the run has deleted, and the wait would have seen go, goes.
    pub fn assume(&mut self, target: &Target, objects: Vec<Value>) -> TargetState {
        let objects = target.state(objects).objects;
        if matches!(target.until, Until::Present(_)) {
            return TargetState::met(objects);
        }
        for key in objects
            .iter()
            .map(|object| Key::of(&target.of.resource, object))
        {
            if self.doomed.contains(&key) {
                self.purge(&key);
            }
        }
        TargetState::met([])
    }

    fn work(&mut self, first: Chore) {
        let mut chores = vec![first];
        while let Some(chore) = chores.pop() {
            match chore {
                Chore::Delete(key, propagation) => self.terminate(key, propagation, &mut chores),
                Chore::Finalize(key) => self.finalize(&key, &mut chores),
            }
        }
    }

    fn terminate(&mut self, key: Key, propagation: Propagation, chores: &mut Vec<Chore>) {
        let Some(object) = self.object(&key).cloned() else {
            return;
        };
        chores.push(Chore::Finalize(key.clone()));
        if object.is_terminating() {
            return;
        }
        let mut holds = object.finalizers();
        if propagation == Propagation::Foreground {
            holds.push(FOREGROUND);
        }
        self.edit(
            &key,
            json!({"deletionTimestamp": self.now(), "finalizers": unless_empty(holds)}),
        );
        if propagation != Propagation::Background {
            self.collect(object.uid(), propagation, chores);
        }
        chores.extend(
            self.contents(&key)
                .map(|content| Chore::Delete(content.clone(), Propagation::Background)),
        );
    }

    fn finalize(&mut self, key: &Key, chores: &mut Vec<Chore>) {
        let Some(object) = self
            .object(key)
            .filter(|object| object.is_terminating())
            .cloned()
        else {
            return;
        };
        let blocks =
            |owner: &Value| owner["uid"] == object.uid() && owner["blockOwnerDeletion"] == true;
        let is_blocked = self
            .dependents(object.uid())
            .filter_map(|key| self.object(key))
            .any(|held| object::owners(held).iter().any(blocks));
        let mut holds = object.finalizers();
        holds.retain(|name| *name != FOREGROUND || is_blocked);
        if !holds.is_empty() || self.contents(key).next().is_some() {
            return self.edit(key, json!({"finalizers": unless_empty(holds)}));
        }
        self.put(key, None);
        self.collect(object.uid(), Propagation::Background, chores);
        let containers = [
            Key::new("namespaces", "", &key.namespace),
            Key::new(CRDS, "", &key.resource),
        ];
        chores.extend(
            object::owner_uids(&object)
                .filter_map(|uid| self.with_uid(uid))
                .chain(containers)
                .map(Chore::Finalize),
        );
    }

    /// Deletes what only this owner keeps, and frees the rest of its reference.
    fn collect(&mut self, uid: &str, propagation: Propagation, chores: &mut Vec<Chore>) {
        for key in self.dependents(uid).cloned().collect::<Vec<_>>() {
            let owners = self.object(&key).map_or(&[][..], object::owners);
            let others: Vec<Value> = owners
                .iter()
                .filter(|owner| owner["uid"] != uid)
                .cloned()
                .collect();
            if others.is_empty() && propagation != Propagation::Orphan {
                chores.push(Chore::Delete(key, propagation));
            } else {
                self.edit(&key, json!({"ownerReferences": unless_empty(others)}));
            }
        }
    }

    /// The objects that go with a Namespace or a CRD.
    pub fn contents<'a>(&'a self, container: &'a Key) -> impl Iterator<Item = &'a Key> {
        let keys: Box<dyn Iterator<Item = &Key>> = match &*container.resource {
            "namespaces" => Box::new(self.keys().filter(|key| key.namespace == container.name)),
            CRDS => Box::new(self.of_resource(&container.name).map(|(key, _)| key)),
            _ => Box::new(std::iter::empty()),
        };
        keys
    }

    fn edit(&mut self, key: &Key, metadata: Value) {
        let edited = self
            .object(key)
            .map(|object| object::merged(object.clone(), &json!({"metadata": metadata})));
        if edited.as_ref() != self.object(key) {
            self.put(key, edited);
        }
    }
}

fn unless_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    Some(list).filter(|list| !list.is_empty())
}
