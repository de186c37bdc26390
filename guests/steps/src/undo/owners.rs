//! Keeping an undo from handing anything to the garbage collector, which deletes what has lost its owner.

use std::collections::{BTreeMap, BTreeSet};

use windlass_contract::json::items;
use windlass_contract::scope::Scope;
use windlass_contract::undo::{Entry, Field, Remedy};
use windlass_sdk::discovery::api_of_kind;
use windlass_sdk::prelude::*;

/// What holds data, and is often given an owner by a controller.
const PRECIOUS: [&str; 2] = ["secrets", "persistentvolumeclaims"];

/// Allows the reads that the other functions make for an entry.
pub fn allow_reads(mut needs: Needs, entry: &Entry) -> Needs {
    if let Remedy::SetBack(fields) = &entry.remedy {
        for owner in fields.iter().flat_map(old_owners) {
            let [api_version, kind, name] = identity(owner);
            needs = needs.allow_on_kind(&[Get], api_version, kind, namespace(&entry.of), name);
        }
    }
    needs
}

/// The lists that [`Dependents`] reads for an object in this namespace, or in none.
pub fn lists_for(namespace: Option<&str>) -> [Objects; 2] {
    PRECIOUS.map(|resource| {
        let all = Objects::of(resource).metadata_only();
        match namespace {
            Some(namespace) => all.within(namespace),
            None => all,
        }
    })
}

/// The owner that setting a field back would give to `object`, if that owner has gone or is going.
pub fn lost_owner(of: &Scope, field: &Field, object: &Value) -> Result<Option<String>, Error> {
    let present = items(&object["metadata"]["ownerReferences"]);
    for owner in old_owners(field) {
        if present.iter().any(|other| other["uid"] == owner["uid"]) {
            continue;
        }
        let [api_version, kind, name] = identity(owner);
        let found = match api_of_kind(api_version, kind)? {
            Some(api) => Objects::one_of(&api, namespace(of), name)
                .metadata_only()
                .get()?,
            None => None,
        };
        if !found.is_some_and(|found| found.uid() == owner["uid"] && !found.is_terminating()) {
            return Ok(Some(format!("{kind} {name}")));
        }
    }
    Ok(None)
}

pub fn is_owners(field: &Field) -> bool {
    field.path == ["metadata", "ownerReferences"]
}

/// Knows which objects own a Secret or a claim. Each namespace is listed once.
#[derive(Default)]
pub struct Dependents {
    owners_by_namespace: BTreeMap<Option<String>, BTreeSet<String>>,
}

impl Dependents {
    pub fn has_precious(&mut self, owner: &Entry) -> Result<bool, Error> {
        let namespace = &owner.of.namespace;
        if !self.owners_by_namespace.contains_key(namespace) {
            let owners = owners_of_precious(namespace.as_deref())?;
            self.owners_by_namespace.insert(namespace.clone(), owners);
        }
        Ok(self.owners_by_namespace[namespace].contains(&owner.uid))
    }
}

fn owners_of_precious(namespace: Option<&str>) -> Result<BTreeSet<String>, Error> {
    let mut uids = BTreeSet::new();
    for objects in lists_for(namespace) {
        for page in objects.pages() {
            for object in page? {
                let owners = items(&object["metadata"]["ownerReferences"]).iter();
                uids.extend(owners.filter_map(|owner| Some(owner["uid"].as_str()?.to_owned())));
            }
        }
    }
    Ok(uids)
}

fn old_owners(field: &Field) -> &[Value] {
    match field.old.value() {
        Some(old) if is_owners(field) => items(old),
        _ => &[],
    }
}

fn identity(owner: &Value) -> [&str; 3] {
    ["apiVersion", "kind", "name"].map(|key| owner[key].as_str().unwrap_or_default())
}

/// Only a cluster-scoped owner can own a cluster-scoped object, and for that any namespace will do.
fn namespace(dependent: &Scope) -> &str {
    dependent.namespace.as_deref().unwrap_or("default")
}
