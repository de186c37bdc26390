//! Misspelt fields of a `where`. Such a field is null, so `notIn` would pass every object.

use serde_json::Value;

/// The fields of every object's `metadata`.
const METADATA: [&str; 15] = [
    "name",
    "generateName",
    "namespace",
    "selfLink",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "labels",
    "annotations",
    "ownerReferences",
    "finalizers",
    "managedFields",
];

/// The maps whose keys often hold dots.
const FREE_MAPS: [&str; 7] = [
    "labels",
    "annotations",
    "data",
    "stringData",
    "binaryData",
    "matchLabels",
    "nodeSelector",
];

/// What to write in place of a `field` that no object has.
pub fn field_advice(field: &[Value]) -> Option<String> {
    let is_path = |key: &str| key.contains(['.', '/', '[']);
    let first = field.first()?.as_str()?;
    let second = field.get(1).and_then(Value::as_str);
    let top = ["metadata", "spec", "status"]
        .into_iter()
        .find(|top| top.eq_ignore_ascii_case(first));

    let mut mended = split_keys(field);
    match (top, second) {
        _ if is_path(first) => {}
        (Some(top), _) if top != first => mended[0] = top.into(),
        (Some("metadata"), Some(second)) if is_path(second) => {}
        (Some("metadata"), Some(second)) if !METADATA.contains(&second) => {
            return Some(format!("`metadata` has only {}", METADATA.join(", ")));
        }
        (None, _) if METADATA.contains(&first) => mended.insert(0, "metadata".into()),
        _ => return None,
    }
    Some(format!("write `{}`", show(&mended)))
}

/// The field with each dotted key split, and each number taken for an index, except inside labels
/// and their like.
pub fn split_keys(field: &[Value]) -> Vec<Value> {
    let mut keys: Vec<Value> = Vec::new();
    for step in field {
        let Some(mut rest) = step.as_str() else {
            keys.push(step.clone());
            continue;
        };
        while !rest.is_empty() {
            if keys
                .last()
                .is_some_and(|parent| FREE_MAPS.iter().any(|map| parent == map))
            {
                keys.push(rest.into());
                break;
            }
            let (key, after) = rest.split_once(['.', '/', '[', ']']).unwrap_or((rest, ""));
            match key.parse::<u64>() {
                Ok(index) => keys.push(index.into()),
                Err(_) if key.is_empty() => {}
                Err(_) => keys.push(key.into()),
            }
            rest = after;
        }
    }
    keys
}

/// A field as it is written in YAML.
pub fn show(field: &[Value]) -> String {
    let keys: Vec<String> = field
        .iter()
        .map(|key| key.as_str().map_or_else(|| key.to_string(), str::to_owned))
        .collect();
    format!("[{}]", keys.join(", "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_that_no_object_has_gets_its_right_spelling() {
        let advice = |field: Value| field_advice(field.as_array().unwrap());
        for (slip, right) in [
            (json!(["metadata.name"]), "[metadata, name]"),
            (json!(["/metadata/name"]), "[metadata, name]"),
            (json!(["Metadata", "name"]), "[metadata, name]"),
            (json!(["name"]), "[metadata, name]"),
            (json!([".spec.rules[0].host"]), "[spec, rules, 0, host]"),
            (
                json!(["metadata", "labels.a.io/b"]),
                "[metadata, labels, a.io/b]",
            ),
        ] {
            assert_eq!(advice(slip), Some(format!("write `{right}`")));
        }
        assert!(
            advice(json!(["metadata", "label", "a"]))
                .is_some_and(|advice| advice.contains("labels"))
        );
        for right in [
            json!(["metadata", "labels", "a.io/b"]),
            json!(["data", "tls.crt"]),
            json!(["spec", "a.b"]),
        ] {
            assert_eq!(advice(right), None);
        }
    }
}
