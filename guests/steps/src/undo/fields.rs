//! Setting back the fields of one object, where they still hold what the run wrote.

use windlass_contract::built_in;
use windlass_contract::json::operations_between;
use windlass_contract::scope::Scope;
use windlass_contract::undo::{Field, Held, field_name};
use windlass_sdk::{Value, json};

/// The JSON patch that sets back what it may, and the fields that someone has changed since the run.
pub fn set_back<'a>(
    of: &Scope,
    fields: &[&'a Field],
    object: &Value,
) -> (Vec<Value>, Vec<&'a Field>) {
    let mut edited = object.clone();
    let mut changed = Vec::new();
    for &field in fields {
        let omits_zeros = built_in::contains(&of.resource)
            || of.subresource.is_some()
            || field.path.starts_with(&["metadata".into()]);
        let now = Held::at(object, &field.path);
        let holds =
            |value: &Held| now == *value || (omits_zeros && now == Held::Nothing && is_zero(value));
        if now == field.old {
            continue;
        }
        if field.wrote.iter().any(holds) || field.revision.vouches_for(object, &field.path) {
            field.old.put(&mut edited, &field.path);
            continue;
        }
        if holds(&field.old) {
            continue;
        }
        // Others may have added to a map that the run began, such as an object's first labels.
        let is_back = match (&field.old, now, field.wrote.last()) {
            (Held::Nothing, Held::Value(mut map), Some(Held::Value(wrote)))
                if map.is_object() && wrote.is_object() =>
            {
                let is_back = take_out(wrote, &mut map);
                let rest = if map == json!({}) {
                    Held::Nothing
                } else {
                    Held::Value(map)
                };
                rest.put(&mut edited, &field.path);
                is_back
            }
            _ => false,
        };
        if !is_back {
            changed.push(field);
        }
    }
    (operations_between(object, &edited), changed)
}

pub fn why_left(field: &Field) -> String {
    format!("{} has changed since the run", field_name(&field.path))
}

/// Removes from `map` each key that still holds what the run `wrote`. Returns whether none of those is left.
fn take_out(wrote: &Value, map: &mut Value) -> bool {
    let (Value::Object(wrote), Value::Object(map)) = (wrote, map) else {
        return false;
    };
    let mut is_back = true;
    map.retain(|key, now| match wrote.get(key) {
        None => true,
        Some(written) if written == now => false,
        Some(written) => {
            let is_gone = take_out(written, now);
            is_back &= is_gone;
            !is_gone || *now != json!({})
        }
    });
    is_back
}

/// The server does not store such a value in most fields of a built-in kind.
fn is_zero(held: &Held) -> bool {
    let zeros = [json!(false), json!(0), json!([]), json!({})];
    held.value().is_some_and(|value| zeros.contains(value))
}
