//! Putting what a test lists under `cluster` into its cluster.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::Value;
use windlass_contract::answer::Api;
use windlass_contract::limits;
use windlass_contract::object::{ObjectExt, unlisted};
use windlass_core::error::Error;
use windlass_core::object::{self, items_mut};
use windlass_core::record::first_seen::{FirstSeen, is_recording};
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::validate::check_name;
use windlass_core::yaml;

use crate::chart_test::kinds::{self, api_of};
use crate::chart_test::site::Site;

/// A version that nothing serves. A real garbage collector leaves an object alone if it cannot look for its owner.
const UNSERVED: &str = "v0";

/// Objects, each with the place where it is written, and the kinds that are known to be installed.
#[derive(Default)]
pub struct Given {
    objects: Vec<(String, Value)>,
    apis: Vec<Api>,
}

impl Given {
    /// `listed` holds objects, and paths from `folder`. `place` names the list in errors.
    pub fn read(listed: &[Value], folder: &Path, place: &str) -> Result<Self, Error> {
        let mut given = Self::default();
        for (index, item) in listed.iter().enumerate() {
            match item.as_str().map(|path| folder.join(path)) {
                Some(path) if is_recording(&path) => {
                    let seen = FirstSeen::read(&path)?;
                    given.apis.extend(seen.apis.clone());
                    given.extend(&path.display().to_string(), seen.objects());
                }
                Some(path) => {
                    let found = yaml::objects_at(&path, limits::DUMP)?;
                    // That is more often a command that failed than an empty cluster.
                    if found.is_empty() {
                        return Err(Error::file(&path, "it holds no object"));
                    }
                    given.objects.extend(found);
                }
                None => given.add_typed(&format!("{place}[{index}]"), item)?,
            }
        }
        for (place, object) in &given.objects {
            if [object.api_version(), object.kind(), object.name()].contains(&"") {
                let cause =
                    "this is no Kubernetes object: it needs apiVersion, kind and metadata.name";
                return Err(Error::input(place, cause));
            }
            check_name(object.name()).map_err(|cause| Error::input(place, cause))?;
        }
        Ok(given)
    }

    pub fn of(place: &str, objects: impl IntoIterator<Item = Value>) -> Self {
        let mut given = Self::default();
        given.extend(place, objects);
        given
    }

    /// Adds each object, or merges it into the one that is there. One that names no namespace is in `home`.
    pub async fn put(self, site: &dyn Site, home: &str) -> Result<(), Error> {
        if self.objects.is_empty() && self.apis.is_empty() {
            return Ok(());
        }
        let is_crd = |(_, object): &(String, Value)| object.kind() == "CustomResourceDefinition";
        let (crds, others): (Vec<_>, Vec<_>) = self.objects.into_iter().partition(is_crd);
        Putting::all(crds, site, home).await?;

        let mut apis = self.apis;
        for (_, object) in &others {
            let namespaced = !object.namespace().is_empty();
            apis.extend(kinds::guess(
                object.api_version(),
                object.kind(),
                namespaced,
            ));
        }
        apis.dedup();
        kinds::define(&apis, site).await?;
        Putting::all(others, site, home).await
    }

    /// What a person has typed may be misspelt, and may leave out its namespace, as a dump never does.
    fn add_typed(&mut self, place: &str, item: &Value) -> Result<(), Error> {
        let built_in = Snapshot::default();
        for object in unlisted(item.clone()) {
            if let Some(api) = api_of(&built_in, &object) {
                let checked = built_in.check_fields(&api, &object);
                checked.map_err(|error| Error::input(place, error.message))?;
            }
            let (api_version, kind) = (object.api_version(), object.kind());
            self.apis
                .extend(kinds::guess_in_chart(api_version, kind, object.namespace()));
            self.extend(place, [object]);
        }
        Ok(())
    }

    fn extend(&mut self, place: &str, objects: impl IntoIterator<Item = Value>) {
        let placed = objects.into_iter().map(|object| (place.to_owned(), object));
        self.objects.extend(placed);
    }
}

struct Putting<'a> {
    site: &'a dyn Site,
    home: &'a str,
    before: Snapshot,
    added: BTreeSet<Key>,
    /// By kind, namespace and name, which is all that an owner reference can be matched by.
    uids: HashMap<[String; 3], String>,
}

impl<'a> Putting<'a> {
    async fn all(
        mut waiting: Vec<(String, Value)>,
        site: &'a dyn Site,
        home: &'a str,
    ) -> Result<(), Error> {
        if waiting.is_empty() {
            return Ok(());
        }
        let before = site.objects().await?;
        let known = before.store.iter();
        let uids = known
            .map(|(_, it)| (identity(it), it.uid().to_owned()))
            .collect();
        let mut putting = Self {
            site,
            home,
            before,
            added: BTreeSet::new(),
            uids,
        };
        waiting.sort_by_key(|(_, object)| object.kind() != "Namespace");
        while !waiting.is_empty() {
            let (ready, rest) = owners_first(waiting);
            for (place, object) in ready {
                let put = putting.one(object).await;
                put.map_err(|cause| Error::input(place, cause.to_string()))?;
            }
            waiting = rest;
        }
        Ok(())
    }

    async fn one(&mut self, mut object: Value) -> Result<(), Error> {
        let api = api_of(&self.before, &object).ok_or_else(|| {
            let (kind, version) = (object.kind(), object.api_version());
            Error::Usage(format!("no cluster here serves {kind} at {version}"))
        })?;
        if !api.namespaced {
            object::remove(&mut object, "/metadata", "namespace");
        } else if object.namespace().is_empty() {
            object["metadata"]["namespace"] = self.home.into();
        }
        if api.namespaced && !self.is_there(&Key::new("namespaces", "", object.namespace())) {
            let namespace = object::stub("v1", "Namespace", None, object.namespace());
            Box::pin(self.one(namespace)).await?;
        }
        self.resolve_owners(&mut object)?;

        let key = Key::of(&api.resource, &object);
        if self.is_there(&key) {
            return self.site.amend(&api, &object).await;
        }
        let identity = identity(&object);
        self.uids
            .insert(identity, self.site.add(&api, object).await?);
        self.added.insert(key);
        Ok(())
    }

    fn is_there(&self, key: &Key) -> bool {
        self.added.contains(key) || self.before.store.object(key).is_some()
    }

    fn resolve_owners(&self, object: &mut Value) -> Result<(), Error> {
        let namespace = object.namespace().to_owned();
        for owner in items_mut(object.pointer_mut("/metadata/ownerReferences")) {
            let [kind, name] = kind_and_name(owner);
            let uid_in = |namespace: &str| {
                self.uids
                    .get(&[&*kind, namespace, &*name].map(str::to_owned))
            };
            match uid_in(&namespace).or_else(|| uid_in("")) {
                Some(uid) if owner.is_object() => owner["uid"] = uid.as_str().into(),
                _ if !owner["uid"].is_string() => {
                    return Err(Error::Usage(format!(
                        "its owner {kind} {name} is not in the cluster, and has no uid"
                    )));
                }
                _ if self.site.is_real() => {
                    let group = owner.api_version().trim_end_matches(|c| c != '/');
                    owner["apiVersion"] = format!("{group}{UNSERVED}").into();
                }
                _ => {}
            }
        }
        Ok(())
    }
}

type Placed = Vec<(String, Value)>;

/// Those whose owners are not among these objects, and the rest. Objects that own each other are all ready.
fn owners_first(objects: Placed) -> (Placed, Placed) {
    let names = |object: &Value| [object.kind(), object.name()].map(str::to_owned);
    let waiting: BTreeSet<_> = objects.iter().map(|(_, object)| names(object)).collect();
    let (ready, rest): (Placed, Placed) = objects.into_iter().partition(|(_, object)| {
        let mut owners = object::owners(object).iter();
        !owners.any(|owner| waiting.contains(&kind_and_name(owner)))
    });
    if ready.is_empty() {
        (rest, ready)
    } else {
        (ready, rest)
    }
}

fn kind_and_name(owner: &Value) -> [String; 2] {
    ["kind", "name"].map(|key| owner[key].as_str().unwrap_or_default().to_owned())
}

fn identity(object: &Value) -> [String; 3] {
    [object.kind(), object.namespace(), object.name()].map(str::to_owned)
}
