//! The fields that one write has changed, with their values before and after.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;
use windlass_contract::json::{Path, items, leaves, parse_pointer};
use windlass_contract::limits;
use windlass_contract::undo::{CLIENTS_METADATA, Held, field_name};
use windlass_contract::write::{Action, Write};

use crate::object;
use crate::record::sight::Sight;
use crate::redact::placeholder::{Wildcards, around, is_redacted};

/// A list counts as one field, since an index does not say which item is meant once the list has changed. It prints as
/// `path: old -> new`.
#[derive(Clone, Debug)]
pub struct Difference {
    pub path: Path,
    /// `None` if the run never saw it.
    pub old: Option<Held>,
    pub new: Held,
}

impl Difference {
    /// What a write makes of the object that was seen, if that can be told, and which fields it changes.
    pub fn of_write(write: &Write, seen: &Sight) -> (Option<Value>, Vec<Self>) {
        let (after, named) = predict(write, &seen.object);
        let mut found = Self::between(&seen.object, after.as_ref().unwrap_or(&seen.object));
        for difference in &mut found {
            difference.old.take_if(|_| !seen.shows(&difference.path));
        }
        // A field may have changed although it reads the same, if it was not seen or its text was withheld.
        for (path, new) in named {
            let is_in_doubt =
                after.is_none() || !seen.shows(&path) || holds(&new, Wildcards::Unnumbered);
            if is_in_doubt && is_content(&path) && !found.iter().any(|known| known.overlaps(&path))
            {
                found.push(Self {
                    path,
                    old: None,
                    new,
                });
            }
        }
        (after, found)
    }

    pub fn between(before: &Value, after: &Value) -> Vec<Self> {
        let mut found = Vec::new();
        collect(Some(before), Some(after), &mut Path::new(), &mut found);
        found
    }

    pub fn overlaps(&self, path: &[String]) -> bool {
        self.path.starts_with(path) || path.starts_with(&self.path)
    }

    /// Whether the recording has a placeholder for some of it, or it is a Secret's data.
    pub fn is_secret(&self, resource: &str) -> bool {
        let holds_some = |held: &Held| holds(held, Wildcards::All);
        (resource == "secrets" && self.path[0] != "metadata")
            || self.old.iter().chain([&self.new]).any(holds_some)
            || self.path.iter().any(|key| is_redacted(key))
    }

    /// The same for a person to read: each key of a new or a removed map, and of a list that keeps its length.
    pub fn in_detail(&self) -> Vec<Self> {
        let old = self.old.as_ref().and_then(Held::value);
        let keys: BTreeSet<String> = match (old, self.new.value()) {
            (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() == new.len() => {
                (0..old.len()).map(|index| index.to_string()).collect()
            }
            (None | Some(Value::Object(_)), None | Some(Value::Object(_))) => {
                keys_of(old, self.new.value()).cloned().collect()
            }
            _ => BTreeSet::new(),
        };
        if keys.is_empty() {
            return vec![self.clone()];
        }
        let below = |key: String| {
            let child = |held: &Held| match held.value() {
                Some(Value::Array(list)) => {
                    Held::Value(list[key.parse::<usize>().unwrap_or(0)].clone())
                }
                Some(map) => Held::at(map, std::slice::from_ref(&key)),
                None => Held::Nothing,
            };
            Self {
                old: self.old.as_ref().map(child),
                new: child(&self.new),
                path: [&self.path[..], &[key]].concat(),
            }
        };
        let children = keys.into_iter().map(below);
        let changed = children.filter(|child| child.old.as_ref() != Some(&child.new));
        changed.flat_map(|child| child.in_detail()).collect()
    }
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let told = |held: &Held| held.value().map_or("(none)".into(), Value::to_string);
        let old = self.old.as_ref().map_or("(not read)".into(), told);
        write!(
            f,
            "{}: {old} -> {}",
            field_name(&self.path),
            told(&self.new)
        )
    }
}

/// A side on which there is no such field is left out.
impl Serialize for Difference {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("field", &self.path)?;
        match &self.old {
            None => map.serialize_entry("notRead", &true)?,
            Some(Held::Value(old)) => map.serialize_entry("old", old)?,
            Some(Held::Nothing) => {}
        }
        if let Held::Value(new) = &self.new {
            map.serialize_entry("new", new)?;
        }
        map.end()
    }
}

/// The object after the write, and the fields that the write names.
fn predict(write: &Write, before: &Value) -> (Option<Value>, Vec<(Path, Held)>) {
    let stored = |object| object::as_stored(&write.to.resource, object);
    let mut body = write.action.body().cloned().unwrap_or_default();
    if let Action::JsonPatch(operations) = &write.action {
        let changes = items(operations).iter().filter(|it| it["op"] != "test");
        let after = patched(before, changes.clone().cloned().collect()).map(stored);
        let named = changes.map(|operation| {
            let mut path = parse_pointer(operation["path"].as_str().unwrap_or_default());
            path.truncate(limits::DEPTH);
            (path, Held::at(operation, &["value".into()]))
        });
        // Where the operations fit the object, its own fields tell what they did to a list.
        let is_a_field = |(path, new): &(Path, Held)| {
            after
                .as_ref()
                .is_none_or(|after| Held::at(after, path) == *new)
        };
        let named = named.filter(is_a_field).collect();
        return (after, named);
    }
    // A manifest may carry a status, which the server does not take from it.
    if matches!(write.action, Action::Apply(_)) && write.to.subresource.is_none() {
        object::remove(&mut body, "", "status");
    }
    let body = stored(body);
    let after = object::merged(before.clone(), &body);
    let named = leaves(&body).into_iter().map(|(path, _)| {
        let new = Held::at(&after, &path);
        (path, new)
    });
    let named = named.collect();
    (Some(after), named)
}

/// A recording may come from anyone. A few `copy` operations could fill the memory, and `move` or a long path the
/// stack, so those are not followed.
fn patched(before: &Value, operations: Value) -> Option<Value> {
    let is_bounded = |operation: &Value| {
        let depth = operation["path"]
            .as_str()
            .unwrap_or_default()
            .matches('/')
            .count();
        operation.get("from").is_none() && depth <= limits::DEPTH
    };
    if !items(&operations).iter().all(is_bounded) {
        return None;
    }
    let patch: json_patch::Patch = serde_json::from_value(operations).ok()?;
    let mut after = before.clone();
    json_patch::patch(&mut after, &patch).ok()?;
    Some(after)
}

fn collect(old: Option<&Value>, new: Option<&Value>, path: &mut Path, found: &mut Vec<Difference>) {
    if old == new || (!path.is_empty() && !is_content(path)) {
        return;
    }
    let is_map = |side: Option<&Value>| side.is_some_and(Value::is_object);
    if path.is_empty() || *path == ["metadata"] || (is_map(old) && is_map(new)) {
        for key in keys_of(old, new) {
            path.push(key.clone());
            collect(
                old.and_then(|map| map.get(key)),
                new.and_then(|map| map.get(key)),
                path,
                found,
            );
            path.pop();
        }
        return;
    }
    let held = |side: Option<&Value>| side.cloned().map_or(Held::Nothing, Held::Value);
    found.push(Difference {
        path: path.clone(),
        old: Some(held(old)),
        new: held(new),
    });
}

fn keys_of<'a>(old: Option<&'a Value>, new: Option<&'a Value>) -> impl Iterator<Item = &'a String> {
    let maps = old.into_iter().chain(new).filter_map(Value::as_object);
    maps.flat_map(|map| map.keys())
        .collect::<BTreeSet<_>>()
        .into_iter()
}

/// Whether a field is one that a client can change.
fn is_content(path: &[String]) -> bool {
    match path {
        [] => false,
        [metadata, key, ..] if metadata == "metadata" => CLIENTS_METADATA.contains(&key.as_str()),
        _ => !object::is_identity(path),
    }
}

fn holds(held: &Held, placeholders: Wildcards) -> bool {
    held.value()
        .is_some_and(|value| around(&value.to_string(), placeholders).len() > 1)
}
