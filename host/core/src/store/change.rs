//! How an object differs between two moments, told without its secrets.

use std::sync::Arc;

use serde_json::{Value, json};
use windlass_contract::object::ObjectExt;

use crate::event::Event;
use crate::object::{self, items_mut};
use crate::redact::redactor::Redactor;
use crate::store::assigned::first_status;
use crate::store::key::Key;
use crate::text;
use crate::yaml::to_yaml;

/// Marks a map whose fields are all alike on the other side, so that its key prints as context and
/// not as `{}`.
const EMPTIED: &str = " windlass-emptied-map";

#[derive(Debug)]
pub struct Change {
    pub key: Key,
    title: String,
    before: Option<Arc<Value>>,
    after: Option<Arc<Value>>,
}

impl Change {
    /// `None` if they differ in no more than what a server assigns.
    pub fn between(
        key: &Key,
        before: Option<Arc<Value>>,
        after: Option<Arc<Value>>,
    ) -> Option<Self> {
        let title = before.as_ref().or(after.as_ref())?.title();
        let differ = before.as_deref().map(essence) != after.as_deref().map(essence);
        differ.then(|| Self {
            key: key.clone(),
            title,
            before,
            after,
        })
    }

    /// A changed object shows the fields that changed, a new one all of them, and a deleted one
    /// none.
    pub fn into_event(self, redactor: &mut Redactor) -> Event {
        let is_going =
            |object: &Option<Arc<Value>>| object.as_deref().is_none_or(Value::is_terminating);
        let change = match (&self.before, &self.after) {
            (None, _) => "created",
            (_, None) => "deleted",
            _ if is_going(&self.after) && !is_going(&self.before) => "deleted",
            _ => "changed",
        };
        let diff = if change == "deleted" {
            String::new()
        } else {
            self.diff(redactor)
        };
        let mut event = Event::Diff {
            change: change.into(),
            object: self.title,
            diff,
        };
        redactor.event(&mut event);
        event
    }

    /// Tells the change for a sweep's finding, in which `before` is what was expected.
    pub fn against_expected(self, redactor: &mut Redactor) -> String {
        let mut told = match (&self.before, &self.after) {
            (None, _) => format!("{} is there, and should not be\n", self.title),
            (_, None) => format!("{} is missing\n", self.title),
            _ => format!("{} (- expected, + found)\n", self.title) + &self.diff(redactor),
        };
        redactor.text(&mut told);
        told
    }

    fn diff(&self, redactor: &mut Redactor) -> String {
        let [mut before, mut after] =
            [&self.before, &self.after].map(|side| side.as_deref().map_or(json!({}), essence));
        if let (None, Some(new)) = (&self.before, &self.after)
            && first_status(&self.key.resource, new).as_ref() == new.get("status")
        {
            object::remove(&mut after, "", "status");
        }
        redactor.for_diff(&self.key.resource, &mut before);
        redactor.for_diff(&self.key.resource, &mut after);
        drop_alike(&mut before, &mut after);
        text::diff(&show(&before), &show(&after), 8)
    }
}

/// One side of a diff, as YAML.
fn show(side: &Value) -> String {
    if is_empty_map(side) {
        String::new()
    } else {
        to_yaml(side).replace(EMPTIED, "")
    }
}

/// An object less what a server assigns.
fn essence(object: &Value) -> Value {
    let mut object = object.clone();
    for key in ["uid", "resourceVersion", "generation", "creationTimestamp"] {
        object::remove(&mut object, "/metadata", key);
    }
    for owner in items_mut(object.pointer_mut("/metadata/ownerReferences")) {
        object::remove(owner, "", "uid");
    }
    object
}

/// Leaves the fields that differ.
fn drop_alike(before: &mut Value, after: &mut Value) {
    let (Value::Object(before), Value::Object(after)) = (before, after) else {
        return;
    };
    before.retain(|key, old| {
        let Some(new) = after.get_mut(key) else {
            return true;
        };
        if new == old {
            after.remove(key);
            return false;
        }
        let old_was_empty = is_empty_map(old);
        let new_was_empty = is_empty_map(new);
        drop_alike(old, new);
        for (side, was_empty) in [(old, old_was_empty), (new, new_was_empty)] {
            if !was_empty && is_empty_map(side) {
                *side = EMPTIED.trim().into();
            }
        }
        true
    });
}

fn is_empty_map(value: &Value) -> bool {
    value.as_object().is_some_and(serde_json::Map::is_empty)
}
