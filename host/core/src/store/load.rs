//! From YAML files, as people write or dump them, to a store.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use windlass_contract::limits;
use windlass_contract::object::ObjectExt;

use crate::error::Error;
use crate::object::{self, items_mut};
use crate::record::first_seen::{FirstSeen, is_recording};
use crate::store::assigned;
use crate::store::catalog::Catalog;
use crate::store::key::Key;
use crate::store::objects::Store;
use crate::store::snapshot::Snapshot;
use crate::store::stored::Stored;
use crate::validate::check_name;
use crate::yaml::{self, budget};

/// The memory that a snapshot's objects may take parsed. Any further ones are packed.
const PARSED_BYTES: usize = 32 << 20;

/// The objects that have been read so far, each with its place.
#[derive(Default)]
struct Found {
    /// The CRDs, which say how the others are to be read.
    definitions: Vec<(String, Stored)>,
    others: Vec<(String, Stored)>,
    bytes: usize,
    catalog: Catalog,
}

impl Found {
    fn read(&mut self, path: &Path) -> Result<(), Error> {
        if !is_recording(path) {
            return yaml::each_object_at(path, limits::DUMP, |place, it| self.add(place, it));
        }
        let seen = FirstSeen::read(path)?;
        for api in &seen.apis {
            self.catalog.learn_from_discovery(api);
        }
        for object in seen.objects() {
            self.add(path.display().to_string(), object);
        }
        Ok(())
    }

    fn count(&self) -> usize {
        self.definitions.len() + self.others.len()
    }

    fn add(&mut self, place: String, object: Value) {
        if object.kind() == "CustomResourceDefinition" {
            return self
                .definitions
                .push((place, Stored::Parsed(object.into())));
        }
        self.bytes += budget::weight(&object);
        // What is nested too deep could not be read again.
        let stored = if self.bytes > PARSED_BYTES && object::depth(&object) <= limits::DEPTH {
            Stored::packed(&object)
        } else {
            Stored::Parsed(object.into())
        };
        self.others.push((place, stored));
    }
}

impl Snapshot {
    /// Reads YAML or JSON files, or folders of them, such as `kubectl get -o yaml` writes.
    ///
    /// A file may also be a recording. It gives each object as its run first saw it, with placeholders for its secrets,
    /// and the kinds that the run found installed.
    pub fn read(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        Self::read_noting_empty(paths, |_| {})
    }

    /// As [`read`](Self::read), and calls `on_empty` for each path that holds no object.
    pub fn read_noting_empty(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        mut on_empty: impl FnMut(&Path),
    ) -> Result<Self, Error> {
        let mut found = Found::default();
        for path in paths {
            let before = found.count();
            found.read(path.as_ref())?;
            if found.count() == before {
                on_empty(path.as_ref());
            }
        }
        Self::from_found(found)
    }

    /// Takes objects as they are.
    pub fn from_objects(objects: impl IntoIterator<Item = Value>) -> Result<Self, Error> {
        let mut found = Found::default();
        for (number, object) in (1..).zip(objects) {
            found.add(format!("object {number}"), object);
        }
        Self::from_found(found)
    }

    /// Adds an object as if a dump had held it.
    #[doc(hidden)]
    pub fn add(&mut self, key: Key, object: Value) {
        let mut object = object::as_stored(&key.resource, object);
        assigned::complete(&key.resource, &mut object, self.store.now());
        self.store.load(key, object);
    }

    fn from_found(found: Found) -> Result<Self, Error> {
        let mut catalog = found.catalog;
        let mut store = Store::default();
        let mut places = HashMap::new();
        let mut unresolved = BTreeSet::new();
        for (place, stored) in found.definitions.into_iter().chain(found.others) {
            let is_packed = matches!(stored, Stored::Packed(_));
            let (key, mut object) = admit(&mut catalog, &store, stored.into_value())
                .map_err(|cause| Error::input(&place, cause))?;
            // Two dumps of one cluster may overlap.
            if let Some(first) = places.insert(key.clone(), place.clone())
                && !store
                    .object(&key)
                    .is_some_and(|known| object::contains(known, &object))
            {
                return Err(Error::input(
                    place,
                    format!("{} differs from the one at {first}", object.title()),
                ));
            }
            if object::owners(&object).iter().any(|it| it["uid"].is_null()) {
                unresolved.insert(key.clone());
            }
            assigned::complete(&key.resource, &mut object, assigned::START);
            store.load(key.clone(), object);
            if is_packed {
                store.pack(&key);
            }
        }
        imply_namespaces(&mut store);
        resolve_owners(&mut store, unresolved);
        Ok(Self {
            catalog: Arc::new(catalog),
            store,
            ..Self::default()
        })
    }
}

fn admit(catalog: &mut Catalog, store: &Store, mut object: Value) -> Result<(Key, Value), String> {
    if [object.api_version(), object.kind(), object.name()].contains(&"") {
        return Err(
            "this is no Kubernetes object: it needs apiVersion, kind and metadata.name".into(),
        );
    }
    check_name(object.name())?;
    let api = catalog.learn_from_object(store, &object);
    match (api.namespaced, object.namespace()) {
        (true, "") => object["metadata"]["namespace"] = "default".into(),
        (true, _) | (false, "") => {}
        (false, _) if catalog.guesses(&api) => {
            return Err(format!(
                "{} has a namespace, and an earlier one of its kind has none",
                object.title()
            ));
        }
        (false, _) => {
            object::remove(&mut object, "/metadata", "namespace");
        }
    }
    Ok((
        Key::of(&api.resource, &object),
        object::as_stored(&api.resource, object),
    ))
}

fn imply_namespaces(store: &mut Store) {
    let names: BTreeSet<_> = store.keys().map(|key| key.namespace.clone()).collect();
    for name in names.iter().filter(|name| !name.is_empty()) {
        let key = Key::new("namespaces", "", name);
        if store.object(&key).is_none() {
            let stub = object::stub("v1", "Namespace", None, name);
            let mut namespace = object::as_stored("namespaces", stub);
            assigned::complete("namespaces", &mut namespace, assigned::START);
            store.load(key, namespace);
        }
    }
}

/// An owner reference without a uid means the object of that kind and name beside it.
fn resolve_owners(store: &mut Store, unresolved: BTreeSet<Key>) {
    if unresolved.is_empty() {
        return;
    }
    let identity =
        |object: &Value| [object.kind(), object.namespace(), object.name()].map(str::to_owned);
    let uids: HashMap<_, _> = store
        .peek_at_all()
        .map(|object| (identity(&object), object.uid().to_owned()))
        .collect();
    for key in unresolved {
        let mut object = store.object(&key).cloned().unwrap_or_default();
        let owners = items_mut(object.pointer_mut("/metadata/ownerReferences"));
        for owner in owners.iter_mut().filter(|owner| owner["uid"].is_null()) {
            let name = owner["name"].as_str().unwrap_or_default();
            let uid = [&*key.namespace, ""].into_iter().find_map(|namespace| {
                uids.get(&[owner.kind(), namespace, name].map(str::to_owned))
            });
            json_patch::merge(owner, &json!({"uid": uid}));
        }
        store.load(key, object);
    }
}

#[cfg(test)]
mod tests {
    use windlass_contract::answer::Answer;

    use super::*;

    #[test]
    fn packed_objects_are_listed_and_go_with_their_owner() {
        let map = |name| object::stub("v1", "ConfigMap", Some("shop"), name);
        let filler = json!({"data": {"k": "x".repeat(PARSED_BYTES)}});
        let owner = json!({"kind": "ConfigMap", "name": "owner"});
        let owned = json!({"metadata": {"ownerReferences": [owner]}});
        let objects = [
            object::merged(object::stub("v1", "Secret", None, "filler"), &filler),
            map("owner"),
            object::merged(map("owned"), &owned),
            map("other"),
        ];
        let mut snapshot = Snapshot::from_objects(objects).unwrap();
        let mut perform = |effect| {
            let effect = serde_json::from_value(effect).unwrap();
            snapshot.perform(&effect, false).unwrap()
        };
        let to = json!({"resource": "configmaps", "namespace": "shop", "name": "owner"});
        perform(json!({"write": {"to": to, "action": {"delete": "Background"}}}));
        let Answer::Page(left) = perform(json!({"list": {"of": {"resource": "configmaps"}}}))
        else {
            panic!("a list is answered with a page")
        };
        assert_eq!(
            Vec::from_iter(left.items.iter().map(Value::name)),
            ["other"]
        );
    }
}
