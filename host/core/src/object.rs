//! Taking Kubernetes objects apart and putting them together, as plain JSON.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};
pub use windlass_contract::json::leaves;
use windlass_contract::json::{Path, items};
use windlass_contract::object::{LAST_APPLIED, ObjectExt};

pub const CRDS: &str = "customresourcedefinitions.apiextensions.k8s.io";

/// An apply that creates an object ignores the version that it holds for, and no stored object is at etcd's first
/// revision. So this version means "only if there is none", with no need for a POST, which RBAC cannot limit by name.
pub const ABSENT: &str = "1";

pub fn items_mut(value: Option<&mut Value>) -> &mut [Value] {
    value
        .and_then(Value::as_array_mut)
        .map_or(&mut [], Vec::as_mut_slice)
}

/// Removes a key from the map at a JSON pointer, if both are there.
pub fn remove(value: &mut Value, pointer: &str, key: &str) -> Option<Value> {
    // Looking a pointer up allocates, and this is the one that every object meets.
    let map = if pointer == "/metadata" {
        value.get_mut("metadata")
    } else {
        value.pointer_mut(pointer)
    };
    map?.as_object_mut()?.remove(key)
}

/// Merge-patches `value`, which unlike indexing cannot panic on a field of an unexpected type.
pub fn merged(mut value: Value, patch: &Value) -> Value {
    json_patch::merge(&mut value, patch);
    value
}

pub fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty)
}

pub fn owners(object: &Value) -> &[Value] {
    items(&object["metadata"]["ownerReferences"])
}

pub fn owner_uids(object: &Value) -> impl Iterator<Item = &str> {
    owners(object)
        .iter()
        .filter_map(|owner| owner["uid"].as_str())
}

/// An object in the form that it is read back in: a Secret's `stringData` becomes `data`, and a
/// Namespace is labelled with its name.
pub fn as_stored(resource: &str, mut object: Value) -> Value {
    if resource == "namespaces" && !object.name().is_empty() {
        let label = json!({"metadata": {"labels": {"kubernetes.io/metadata.name": object.name()}}});
        return merged(object, &label);
    }
    if resource != "secrets" {
        return object;
    }
    let Some(Value::Object(plain)) = remove(&mut object, "", "stringData") else {
        return object;
    };
    let data = plain
        .into_iter()
        .filter_map(|(key, text)| Some((key, BASE64_STANDARD.encode(text.as_str()?))));
    merged(object, &json!({"data": Value::from_iter(data)}))
}

/// Reduces an object to its type and metadata.
pub fn metadata_only(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, _| matches!(key.as_str(), "apiVersion" | "kind" | "metadata"));
    }
    remove(&mut object, "/metadata/annotations", LAST_APPLIED);
    object
}

/// Reduces an object to its type, its metadata and these fields. A list on the way to a field is
/// kept whole.
pub fn keeping(mut object: Value, fields: &[Path]) -> Value {
    fn prune(value: &mut Value, paths: &[&[String]]) {
        let Some(map) = value.as_object_mut() else {
            return;
        };
        if paths.iter().any(|path| path.is_empty()) {
            return;
        }
        map.retain(|key, value| {
            let below = paths.iter().filter(|path| path[0] == *key);
            let below: Vec<&[String]> = below.map(|path| &path[1..]).collect();
            prune(value, &below);
            !below.is_empty()
        });
    }
    let copy = ["metadata", "annotations", LAST_APPLIED].map(str::to_owned);
    if !fields.iter().any(|field| copy.starts_with(field)) {
        remove(&mut object, "/metadata/annotations", LAST_APPLIED);
    }
    let always = ["apiVersion", "kind", "metadata"].map(|key| vec![key.to_owned()]);
    let paths: Vec<&[String]> = always.iter().chain(fields).map(Vec::as_slice).collect();
    prune(&mut object, &paths);
    object
}

/// Roughly the length of a value as JSON.
pub fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 3,
        Value::Array(items) => 3 + items.iter().map(size).sum::<usize>(),
        Value::Object(fields) => {
            let entries = fields
                .iter()
                .map(|(key, value)| key.len() + 3 + size(value));
            3 + entries.sum::<usize>()
        }
        _ => 5,
    }
}

/// Whether a path only says which object this is.
pub fn is_identity(path: &[String]) -> bool {
    match path {
        [key] => key == "apiVersion" || key == "kind",
        [metadata, key] => metadata == "metadata" && (key == "name" || key == "namespace"),
        _ => false,
    }
}

pub fn at<'a>(value: &'a Value, path: &[String]) -> &'a Value {
    path.iter().fold(value, |value, key| &value[key])
}

/// The map that holds just `value`, at `path`.
pub fn nested(path: &[String], value: Value) -> Value {
    path.iter().rfold(value, |inner, key| {
        Map::from_iter([(key.clone(), inner)]).into()
    })
}

/// Whether `whole` has all that `part` says, with whatever more a server's defaults have added.
pub fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, part)| contains(&whole[key], part)),
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len()
                && whole
                    .iter()
                    .zip(part)
                    .all(|(whole, part)| contains(whole, part))
        }
        _ => whole == part,
    }
}

pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// The least that names an object.
pub fn stub(api_version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    if let Some(namespace) = namespace {
        object["metadata"]["namespace"] = namespace.into();
    }
    object
}
