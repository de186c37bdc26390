//! From YAML files, as people write or dump them, to a store.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use windlass_contract::limits;
use windlass_contract::object::ObjectExt;

use crate::error::Error;
use crate::object::{self, items_mut};
use crate::record::first_seen::{FirstSeen, is_recording};
use crate::store::catalog::Catalog;
use crate::store::key::Key;
use crate::store::objects::Store;
use crate::store::snapshot::Snapshot;
use crate::validate::check_name;
use crate::yaml;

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
        let mut objects = Vec::new();
        let mut catalog = Catalog::default();
        for path in paths {
            let found = if is_recording(path.as_ref()) {
                let seen = FirstSeen::read(path.as_ref())?;
                seen.apis
                    .iter()
                    .for_each(|api| catalog.learn_from_discovery(api));
                let place = path.as_ref().display().to_string();
                seen.objects()
                    .map(|object| (place.clone(), object))
                    .collect()
            } else {
                yaml::objects_at(path.as_ref(), limits::DUMP)?
            };
            if found.is_empty() {
                on_empty(path.as_ref());
            }
            objects.extend(found);
        }
        Self::from_placed(objects, catalog)
    }

    /// Takes objects as they are.
    pub fn from_objects(objects: impl IntoIterator<Item = Value>) -> Result<Self, Error> {
        Self::from_placed(
            (1..)
                .map(|number| format!("object {number}"))
                .zip(objects)
                .collect(),
            Catalog::default(),
        )
    }

    fn from_placed(mut objects: Vec<(String, Value)>, mut catalog: Catalog) -> Result<Self, Error> {
        objects.sort_by_key(|(_, object)| object.kind() != "CustomResourceDefinition");
        let mut store = Store::default();
        let mut places = HashMap::new();
        for (place, object) in objects {
            let (key, object) =
                admit(&mut catalog, &store, object).map_err(|cause| Error::input(&place, cause))?;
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
            store.load(key, object);
        }
        imply_namespaces(&mut store);
        resolve_owners(&mut store);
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
    let keys: Vec<Key> = store
        .iter()
        .map(|(key, _)| Key::new("namespaces", "", &key.namespace))
        .collect();
    for key in keys.into_iter().filter(|key| !key.name.is_empty()) {
        if store.object(&key).is_none() {
            store.load(
                key.clone(),
                object::as_stored(
                    "namespaces",
                    object::stub("v1", "Namespace", None, &key.name),
                ),
            );
        }
    }
}

/// An owner reference without a uid means the object of that kind and name beside it.
fn resolve_owners(store: &mut Store) {
    let identity =
        |object: &Value| [object.kind(), object.namespace(), object.name()].map(str::to_owned);
    let is_open = |object: &Value| {
        object::owners(object)
            .iter()
            .any(|owner| owner["uid"].is_null())
    };
    let open: Vec<(Key, Value)> = store
        .iter()
        .filter(|(_, object)| is_open(object))
        .map(|(key, object)| (key.clone(), object.clone()))
        .collect();
    let uids: HashMap<_, _> = store
        .iter()
        .map(|(_, object)| (identity(object), object.uid().to_owned()))
        .collect();
    for (key, mut object) in open {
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
