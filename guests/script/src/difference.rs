//! The patch that turns one object into another. A list that differs is sent whole.

use serde_json::{Map, Value};
use windlass_contract::json::operations_between;

#[derive(Debug, PartialEq)]
pub enum Difference {
    /// A JSON merge patch.
    Merge(Value),
    /// The operations of a JSON patch. A merge patch cannot say "null".
    Operations(Vec<Value>),
}

/// `None` if there is no difference. A custom resource `keeps_nulls`, which mean something in Helm's values, for one.
/// In a built-in kind, and in any `metadata`, a null is a missing key.
pub fn between(before: &Value, after: &Value, keeps_nulls: bool) -> Option<Difference> {
    let mut after = after.clone();
    if let Some(metadata) = after.get_mut("metadata") {
        drop_new_nulls(&before["metadata"], metadata);
    }
    if keeps_nulls && nulls_differ(before, &after) {
        return Some(Difference::Operations(operations_between(before, &after)));
    }
    merge_patch(before, &after).map(Difference::Merge)
}

fn merge_patch(before: &Value, after: &Value) -> Option<Value> {
    let (Value::Object(old), Value::Object(new)) = (before, after) else {
        return (before != after).then(|| after.clone());
    };
    let mut patch = Map::new();
    for (key, value) in new {
        if let Some(change) = merge_patch(&before[key], value) {
            patch.insert(key.clone(), change);
        }
    }
    for (key, value) in old {
        if !value.is_null() && !new.contains_key(key) {
            patch.insert(key.clone(), Value::Null);
        }
    }
    (!patch.is_empty()).then(|| patch.into())
}

fn drop_new_nulls(before: &Value, after: &mut Value) {
    if let Value::Object(fields) = after {
        fields.retain(|key, value| {
            drop_new_nulls(&before[key], value);
            !value.is_null() || before.get(key) == Some(value)
        });
    }
}

/// Whether a key of a map has come to hold null, or one that held null has gone.
fn nulls_differ(before: &Value, after: &Value) -> bool {
    let Value::Object(new) = after else {
        return false;
    };
    let mut old = before.as_object().into_iter().flatten();
    old.any(|(key, value)| value.is_null() && !new.contains_key(key))
        || new.iter().any(|(key, value)| match value {
            Value::Null => before.get(key) != Some(value),
            _ => nulls_differ(&before[key], value),
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_differs_is_sent() {
        let before = json!({"spec": {"a": 1, "b": [1], "c": {"d": null}, "e": 2}});
        let after = json!({"spec": {"a": 1, "b": [1, null], "c": {"d": null}}});
        assert_eq!(between(&before, &before, true), None);
        assert_eq!(
            between(&before, &after, true),
            Some(Difference::Merge(
                json!({"spec": {"b": [1, null], "e": null}})
            ))
        );
    }

    #[test]
    fn a_null_that_comes_or_goes_takes_a_json_patch() {
        let before = json!({"spec": {"a/b": null, "c": 1}});
        let after = json!({"spec": {"c": 1, "d": {"e": null}}});
        assert_eq!(
            between(&before, &after, true),
            Some(Difference::Operations(vec![
                json!({"op": "add", "path": "/spec/d", "value": {"e": null}}),
                json!({"op": "remove", "path": "/spec/a~1b"}),
            ]))
        );
    }

    #[test]
    fn a_null_removes_a_label_and_any_key_of_a_built_in_kind() {
        for (key, keeps_nulls) in [("metadata", true), ("spec", false)] {
            let [before, after] =
                [json!("b"), Value::Null].map(|a| json!({key: {"labels": {"a": a}}}));
            let patch = between(&before, &after, keeps_nulls);
            assert_eq!(patch, Some(Difference::Merge(after)));
        }
    }
}
