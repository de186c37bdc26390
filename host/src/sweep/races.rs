//! Choosing what another writer does between a task's read of an object and its write to it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use windlass_contract::effect::Effect;
use windlass_contract::json::{Path, pointer};
use windlass_contract::object::ObjectExt;
use windlass_contract::write::{Action, Write};
use windlass_core::object;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;

use crate::sweep::baseline::Baseline;
use crate::sweep::compare::fields_of;
use crate::sweep::intrusion::{ANOTHER_WRITER, Act, Intrusion};
use crate::sweep::sample::Sample;
use crate::sweep::seen::{Seen, fields_set, is_content};

/// How far the other writer moves a number. By 1, it could land on what the task writes.
const STRIDE: i64 = 7;

pub struct Race {
    /// The index of the task's write.
    pub write: usize,
    /// The index of the effect that the other writer comes just before.
    pub before: usize,
    pub intrusion: Intrusion,
}

pub fn races(baseline: &Baseline, sample: Sample) -> Vec<Race> {
    let effects = baseline.effects();
    let chosen = sample.of_effects(effects);
    let mut races = Vec::new();
    // The effects are done again, to see each object as its write found it.
    let mut objects = Snapshot::clone(baseline.start());
    for (at, seen) in effects.iter().enumerate() {
        if let Some(write) = seen.tasks_write()
            && chosen.contains(&at)
        {
            let found = objects.store.object(&Key::at(&write.to));
            races.extend(races_with(write, &effects[..at], found, sample));
        }
        if matches!(seen.effect, Effect::Write(_) | Effect::Wait(_)) {
            objects
                .perform_with_controllers(&seen.effect, &mut Vec::new())
                .ok();
        }
    }
    races
}

fn races_with(write: &Write, earlier: &[Seen], found: Option<&Value>, sample: Sample) -> Vec<Race> {
    let key = Key::at(&write.to);
    let reads: Vec<usize> = (0..earlier.len())
        .filter(|at| earlier[*at].looks_at(&key))
        .collect();
    if reads.is_empty() {
        return Vec::new();
    }
    let acts = match found {
        Some(object) => {
            let is_metadata_only = |at: &usize| {
                let scopes = earlier[*at].effect.scopes();
                scopes.iter().all(|scope| scope.metadata_only)
            };
            let saw_all = !reads.iter().all(is_metadata_only);
            let mut acts = edits(write, object, saw_all, sample);
            acts.push(Act::Replace(successor(object)));
            acts
        }
        None => rival(write).map(Act::Create).into_iter().collect(),
    };
    // A task may decide on one read, and take the version from a later one.
    let mut moments = vec![earlier.len()];
    if let [.., previous, last] = reads[..]
        && !earlier[previous..].iter().any(|seen| seen.writes_to(&key))
    {
        moments.push(last);
    }
    let mut races = Vec::new();
    for before in moments {
        races.extend(acts.iter().map(|act| Race {
            write: earlier.len(),
            before,
            intrusion: Intrusion {
                target: write.to.whole(),
                act: act.clone(),
            },
        }));
    }
    races
}

/// A sample each of the fields that the write sets, of the metadata, and of the rest that was read.
fn edits(write: &Write, object: &Value, saw_all: bool, sample: Sample) -> Vec<Act> {
    let mut fields = fields_of(object);
    let set = fields_set(write);
    for (path, value) in &set {
        if object.pointer(&pointer(path)).is_none() {
            fields.insert(path.clone(), value);
        }
    }
    let [mut written, mut metadata, mut rest] = [Vec::new(), Vec::new(), Vec::new()];
    for (path, value) in fields.into_iter().filter(|(path, _)| is_content(path)) {
        let group = if set.iter().any(|(set, _)| path.starts_with(set)) {
            &mut written
        } else if path[0] == "metadata" {
            &mut metadata
        } else if saw_all {
            &mut rest
        } else {
            continue;
        };
        group.push((path, value));
    }
    [written, metadata, rest]
        .into_iter()
        .flat_map(|group| sample.pick(group, |(path, _)| format!("{} {path:?}", write.to)))
        .flat_map(|(path, value)| edits_of_field(&write.to.resource, path, value))
        .collect()
}

fn edits_of_field(resource: &str, path: Path, value: &Value) -> Vec<Act> {
    if path == ["metadata", "finalizers"] {
        let finalizer = format!("windlass.dev/{ANOTHER_WRITER}");
        return vec![Act::Append(path, finalizer.into())];
    }
    // A finalizer's name means something only to its controller.
    if path.starts_with(&["metadata".into(), "finalizers".into()]) {
        return Vec::new();
    }
    if let Value::Array(list) = value {
        let item = list.last().map(other_item);
        return Vec::from_iter(item.map(|item| Act::Append(path, item)));
    }
    let mut edits = Vec::new();
    if let Some(other) = other_value(resource, &path, value) {
        edits.push(Act::Set(path.clone(), other));
    }
    // A selector may ask only whether a label is there.
    if path.len() == 3 && path[..2] == ["metadata", "labels"] {
        edits.push(Act::Set(path, Value::Null));
    }
    edits
}

fn other_value(resource: &str, path: &[String], value: &Value) -> Option<Value> {
    let is_base64 = path[0] == "binaryData" || (resource == "secrets" && path[0] == "data");
    match value {
        Value::String(_) if is_base64 => Some(BASE64_STANDARD.encode(ANOTHER_WRITER).into()),
        _ => other_scalar(value),
    }
}

fn other_scalar(value: &Value) -> Option<Value> {
    Some(match value {
        Value::Bool(flag) => (!flag).into(),
        Value::Number(number) => number.as_i64().unwrap_or(0).wrapping_add(STRIDE).into(),
        Value::String(text) => match text.parse::<i64>() {
            Ok(number) => number.wrapping_add(STRIDE).to_string().into(),
            Err(_) => ANOTHER_WRITER.into(),
        },
        Value::Null | Value::Array(_) | Value::Object(_) => return None,
    })
}

/// An item like this one, which differs in whatever could be its key.
fn other_item(item: &Value) -> Value {
    let Value::Object(fields) = item else {
        return other_scalar(item).unwrap_or_else(|| item.clone());
    };
    let other = |value: &Value| other_scalar(value).unwrap_or_else(|| value.clone());
    fields
        .iter()
        .map(|(key, value)| (key.clone(), other(value)))
        .collect()
}

/// An object of the same name and content, with nothing to say that it is the task's to change.
fn successor(object: &Value) -> Value {
    let mut successor = object.clone();
    successor["metadata"] = json!({
        "name": object.name(),
        "annotations": {ANOTHER_WRITER: "true"},
        "finalizers": object.finalizers(),
    });
    object::remove(&mut successor, "", "status");
    successor
}

/// The object that the write would make, with other data.
fn rival(write: &Write) -> Option<Value> {
    let (Action::Create(body) | Action::Apply(body)) = &write.action else {
        return None;
    };
    let marked = json!({"metadata": {"annotations": {ANOTHER_WRITER: "true"}}});
    let mut rival = object::as_stored(&write.to.resource, object::merged(body.clone(), &marked));
    for (path, value) in fields_set(write) {
        if path[0] != "metadata"
            && let Some(other) = other_value(&write.to.resource, &path, &value)
        {
            json_patch::merge(&mut rival, &object::nested(&path, other));
        }
    }
    Some(rival)
}
