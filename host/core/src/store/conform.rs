//! Holding a written object to its schema.
//!
//! Only what differs from the stored object is looked at, so a dump of a newer cluster, or an
//! example that leaves things out, can still be written to.

use std::collections::BTreeSet;

use serde_json::Value;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::json::items;

use crate::quantity::thousandths;
use crate::store::schema::Schema;

/// Whether two items of a keyed list may have one key. The server lets them only in a built-in
/// kind, and not in an apply.
#[derive(Clone, Copy, PartialEq)]
pub enum Duplicates {
    Refused,
    WhereBuiltIn,
}

/// Refuses a field that the schema lacks, and a value of the wrong type.
pub fn check(schema: Schema, old: &Value, new: &Value, duplicates: Duplicates) -> EffectResult<()> {
    refuse(flaw(schema, old, new, duplicates))
}

/// A write with a flaw is invalid.
pub fn refuse(flaw: Option<String>) -> EffectResult<()> {
    match flaw {
        Some(flaw) => Err(Reason::Invalid.because(flaw.trim_start_matches('.'))),
        None => Ok(()),
    }
}

/// The path to the first flaw, and what is wrong there.
fn flaw(schema: Schema, old: &Value, new: &Value, duplicates: Duplicates) -> Option<String> {
    if new.is_null() || old == new {
        return None;
    }
    if let Some(wanted) = schema.json_type().filter(|wanted| !has_type(new, wanted)) {
        return Some(format!(": must be of type {wanted}"));
    }
    for (key, value) in new.as_object().into_iter().flatten() {
        let found = match schema.field(key) {
            Some(field) => flaw(field, &old[key], value, duplicates),
            None => (old[key] != *value).then(|| ": unknown field".to_owned()),
        };
        if let Some(found) = found {
            return Some(format!(".{key}{found}"));
        }
    }
    let is_unique =
        schema.is_keyed_list() && (duplicates == Duplicates::Refused || !schema.is_built_in);
    let mut keys = BTreeSet::new();
    for (index, item) in items(new).iter().enumerate() {
        let before = counterpart(schema, old, index, item);
        if let Some(found) = flaw(schema.item(), before, item, duplicates) {
            return Some(format!("[{index}]{found}"));
        }
        if is_unique && !keys.insert(schema.key_of(item)) {
            return Some(format!("[{index}]: an earlier item has the same key"));
        }
    }
    None
}

pub fn has_type(value: &Value, name: &str) -> bool {
    match name {
        "array" => value.is_array(),
        "boolean" => value.is_boolean(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "number" => value.is_number(),
        "object" => value.is_object(),
        "string" => value.is_string(),
        _ => true,
    }
}

/// Makes a value what the server would store: without nulls, and with the schema's defaults.
pub fn normalize(schema: Schema, old: &Value, new: &mut Value) {
    if old == new {
        return;
    }
    if schema.is_quantity() {
        if thousandths(new).is_some() && thousandths(new) == thousandths(old) {
            *new = old.clone();
        } else if new.is_number() {
            *new = new.to_string().into();
        }
        return;
    }
    match new {
        Value::Object(fields) => {
            fields.retain(|key, value| {
                let field = schema.field_or_untyped(key);
                let is_unchanged = old.get(key) == Some(value);
                normalize(field, &old[key], value);
                is_unchanged || !is_dropped(field, value)
            });
            for (key, default) in schema.defaults() {
                let was_left_out = old.is_object() && old.get(key).is_none();
                if !fields.contains_key(key) && !was_left_out {
                    let mut default = default.clone();
                    normalize(schema.field_or_untyped(key), &Value::Null, &mut default);
                    fields.insert(key.clone(), default);
                }
            }
        }
        Value::Array(list) if schema.json_type().is_some() => {
            for (index, item) in list.iter_mut().enumerate() {
                normalize(schema.item(), counterpart(schema, old, index, item), item);
            }
        }
        _ => {}
    }
}

fn is_dropped(schema: Schema, value: &Value) -> bool {
    match value {
        Value::Null => !schema.is_nullable(),
        Value::Array(list) => list.is_empty() && schema.is_built_in && schema.json_type().is_some(),
        Value::Object(map) => map.is_empty() && schema.is_built_in && schema.is_free_map(),
        _ => false,
    }
}

/// The item of the old list that an item of the new one stands for.
pub fn counterpart<'a>(list: Schema, old: &'a Value, index: usize, item: &Value) -> &'a Value {
    if !list.is_keyed_list() || old[index] == *item {
        return &old[index];
    }
    let key = list.key_of(item);
    let mut candidates = items(old).get(index).into_iter().chain(items(old));
    candidates
        .find(|candidate| list.key_of(candidate) == key)
        .unwrap_or(&Value::Null)
}
