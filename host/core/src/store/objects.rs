//! The objects themselves, and reading them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use windlass_contract::answer::Page;
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::limits;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::{Scope, Subresource};

use crate::object::{self, CRDS};
use crate::resource::Resource;
use crate::store::change::Change;
use crate::store::key::Key;
use crate::store::managers::Ownership;
use crate::store::stored::Stored;
use crate::store::{assigned, selection};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Store {
    objects: BTreeMap<Key, Stored>,
    pub(super) managers: BTreeMap<Key, Ownership>,
    by_uid: BTreeMap<Arc<str>, Key>,
    /// Each owner's uid, with an object that refers to it.
    owned: BTreeSet<(Arc<str>, Key)>,
    /// What each changed object was at the last [`take_changes`](Self::take_changes).
    before: BTreeMap<Key, Option<Arc<Value>>>,
    /// The objects that a write has asked to delete.
    pub(super) doomed: BTreeSet<Key>,
    pub(super) written: bool,
    /// It goes into new uids, so that a successor's differs from its predecessor's.
    removals: u64,
    /// The time for its timestamps, if that is not the start of the clock in memory.
    now: Option<Arc<str>>,
}

impl Store {
    /// An empty store, whose timestamps all have this time.
    pub fn at(time: SystemTime) -> Self {
        Self {
            now: Some(humantime::format_rfc3339_seconds(time).to_string().into()),
            ..Self::default()
        }
    }

    pub fn object(&self, key: &Key) -> Option<&Value> {
        Some(self.objects.get(key)?.shared())
    }

    /// An object as it is now, to keep without a copy.
    pub fn shared(&self, key: &Key) -> Option<Arc<Value>> {
        Some(self.objects.get(key)?.shared().clone())
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.objects.keys()
    }

    /// Every object. Those of a large dump stay unpacked afterwards, which [`peek_at_all`](Self::peek_at_all) avoids.
    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Value)> {
        let objects = self.objects.iter();
        objects.map(|(key, object)| (key, &**object.shared()))
    }

    pub fn peek_at_all(&self) -> impl Iterator<Item = Cow<'_, Value>> {
        self.objects.values().map(Stored::peek)
    }

    pub fn of_resource<'a>(
        &'a self,
        resource: &'a str,
    ) -> impl Iterator<Item = (&'a Key, &'a Value)> {
        self.objects
            .range(Key::new(resource, "", "")..)
            .take_while(move |(key, _)| *key.resource == *resource)
            .map(|(key, object)| (key, &**object.shared()))
    }

    /// Whether a write has deleted the object, and no other has its name.
    pub fn has_deleted(&self, key: &Key) -> bool {
        self.doomed.contains(key) && !self.objects.contains_key(key)
    }

    pub fn was_written(&self) -> bool {
        self.written
    }

    pub fn get(&self, api: &Resource, scope: &Scope) -> EffectResult<Value> {
        api.check_object(scope)?;
        let object = self.object(&Key::at(scope)).ok_or_else(no_such_object)?;
        let shown = match scope.subresource {
            Some(Subresource::Scale) => scale_of(object),
            _ => self.with_managed_fields(api, scope, object.clone()),
        };
        Ok(api.present(shown, scope))
    }

    /// The store keeps an object's managers apart from it, and adds them for a scope that asks.
    pub(super) fn with_managed_fields(
        &self,
        api: &Resource,
        scope: &Scope,
        mut object: Value,
    ) -> Value {
        if scope.keeps_managed_fields()
            && let Some(ownership) = self.managers.get(&Key::at(scope))
        {
            let entries = ownership
                .managers()
                .entries(&Value::Null, &api.api_version());
            object["metadata"]["managedFields"] = entries.into();
        }
        object
    }

    pub fn page(&self, api: &Resource, scope: &Scope, after: Option<&str>) -> EffectResult<Page> {
        let mut selected = self.select(api, scope, after)?;
        let mut items = Vec::new();
        let mut bytes = 0;
        while items.len() < limits::PAGE
            && bytes < limits::PAGE_BYTES
            && let Some(object) = selected.next()
        {
            bytes += object::size(&object);
            items.push(object);
        }
        let next = match items.last() {
            Some(last) if selected.next().is_some() => {
                Some(format!("{}/{}", last.namespace(), last.name()))
            }
            _ => None,
        };
        Ok(Page { next, items })
    }

    pub fn all(&self, api: &Resource, scope: &Scope) -> EffectResult<Vec<Value>> {
        Ok(self.select(api, scope, None)?.collect())
    }

    /// Adds an object as one that has always been there.
    pub fn load(&mut self, key: Key, mut object: Value) {
        if let Some(managers) = object::remove(&mut object, "/metadata", "managedFields") {
            self.managers
                .insert(key.clone(), Ownership::Dumped(managers.to_string().into()));
        }
        for (field, assigned) in [("uid", self.new_uid(&key)), ("resourceVersion", "1".into())] {
            if object.meta(field).is_empty() {
                json_patch::merge(&mut object, &json!({"metadata": {field: assigned}}));
            }
        }
        self.replace(&key, Some(object));
    }

    /// A store that has never had any objects but those of these keys.
    pub fn only(&self, keys: &BTreeSet<Key>) -> Self {
        let mut rest = self.clone();
        for key in self.objects.keys().filter(|key| !keys.contains(key)) {
            rest.replace(key, None);
        }
        rest.managers.retain(|key, _| keys.contains(key));
        rest.before.retain(|key, _| keys.contains(key));
        rest
    }

    /// Keeps an object in less memory, at the price of parsing it for each look.
    pub(super) fn pack(&mut self, key: &Key) {
        if let Some(stored) = self.objects.get_mut(key) {
            *stored = Stored::packed(stored.shared());
        }
    }

    pub(super) fn now(&self) -> &str {
        self.now.as_deref().unwrap_or(assigned::START)
    }

    pub fn take_changes(&mut self) -> Vec<Change> {
        let before = std::mem::take(&mut self.before).into_iter();
        before
            .filter_map(|(key, before)| Change::between(&key, before, self.shared(&key)))
            .collect()
    }

    /// Stores an object at its next version, or removes it.
    pub(super) fn put(&mut self, key: &Key, mut object: Option<Value>) {
        let previous = self
            .object(key)
            .map_or("0", |previous| previous.resource_version());
        let version = match previous.parse::<u64>() {
            Ok(number) => number.wrapping_add(1).to_string(),
            Err(_) => format!("{previous}+"),
        };
        match &mut object {
            Some(object) => {
                json_patch::merge(object, &json!({"metadata": {"resourceVersion": version}}))
            }
            None => {
                self.removals += 1;
                self.managers.remove(key);
            }
        }
        let previous = self.replace(key, object).map(|it| it.shared().clone());
        self.before.entry(key.clone()).or_insert(previous);
    }

    pub(super) fn new_uid(&self, key: &Key) -> String {
        let hash = hex::encode(Sha256::digest(format!(
            "{} {} {} {}",
            key.resource, key.namespace, key.name, self.removals
        )));
        [
            &hash[..8],
            &hash[8..12],
            &hash[12..16],
            &hash[16..20],
            &hash[20..32],
        ]
        .join("-")
    }

    pub(super) fn crd_of(&self, api: &Resource) -> Option<Arc<Value>> {
        self.shared(&Key::new(CRDS, "", &api.resource))
    }

    pub fn with_uid(&self, uid: &str) -> Option<Key> {
        self.by_uid.get(uid).cloned()
    }

    pub fn dependents(&self, uid: &str) -> impl Iterator<Item = &Key> {
        self.owned
            .range((uid.into(), Key::new("", "", ""))..)
            .take_while(move |(owner, _)| **owner == *uid)
            .map(|(_, key)| key)
    }

    fn select(
        &self,
        api: &Resource,
        scope: &Scope,
        after: Option<&str>,
    ) -> EffectResult<impl Iterator<Item = Value>> {
        api.check_collection(scope)?;
        selection::check(api, self.crd_of(api).as_deref(), scope)?;
        // A name in one namespace, or of a cluster-scoped object, is looked up and not searched for.
        let only = scope
            .name
            .as_deref()
            .filter(|_| scope.namespace.is_some() || !api.namespaced);
        let start = match after.and_then(|token| token.split_once('/')) {
            Some((namespace, name)) => Excluded(Key::new(&scope.resource, namespace, name)),
            None => Included(Key::new(
                &scope.resource,
                scope.namespace.as_deref().unwrap_or_default(),
                only.unwrap_or_default(),
            )),
        };
        let within = move |key: &Key| {
            *key.resource == *scope.resource
                && only.is_none_or(|name| *name == *key.name)
                && scope
                    .namespace
                    .as_ref()
                    .is_none_or(|own| *own == *key.namespace)
        };
        let selects = selection::selects(scope);
        let objects = self
            .objects
            .range((start, Unbounded))
            .take_while(move |(key, _)| within(key))
            .map(|(_, object)| object.peek());
        Ok(objects
            .filter(move |object| selects(object))
            .map(|object| api.present(object.into_owned(), scope)))
    }

    fn replace(&mut self, key: &Key, object: Option<Value>) -> Option<Stored> {
        let previous = self.objects.remove(key);
        if let Some(previous) = previous.as_ref().map(Stored::peek) {
            self.by_uid.remove(previous.uid());
            for uid in object::owner_uids(&previous) {
                self.owned.remove(&(uid.into(), key.clone()));
            }
        }
        if let Some(object) = object {
            self.by_uid.insert(object.uid().into(), key.clone());
            self.owned
                .extend(object::owner_uids(&object).map(|uid| (uid.into(), key.clone())));
            self.objects
                .insert(key.clone(), Stored::Parsed(object.into()));
        }
        previous
    }
}

pub fn no_such_object() -> EffectError {
    Reason::NotFound.because("there is no such object")
}

pub fn scale_of(object: &Value) -> Value {
    let identity = ["name", "namespace", "uid", "resourceVersion"]
        .map(|key| (key, object["metadata"][key].clone()));
    let scale = json!({
        "metadata": Value::from_iter(identity),
        "spec": {"replicas": object["spec"]["replicas"]},
        "status": {"replicas": object["status"]["replicas"].as_u64().unwrap_or(0)},
    });
    object::merged(
        json!({"apiVersion": "autoscaling/v1", "kind": "Scale"}),
        &scale,
    )
}
