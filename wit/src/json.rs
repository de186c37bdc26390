//! Reading plain JSON, and JSON pointers.

use jsonptr::{Pointer, PointerBuf};
use serde_json::{Value, json};

/// The keys that lead to a field.
pub type Path = Vec<String>;

/// The items of a list. Any other value has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Every scalar, list and empty map in `value`, with its path.
pub fn leaves(value: &Value) -> Vec<(Path, &Value)> {
    fn walk<'a>(value: &'a Value, path: &mut Path, found: &mut Vec<(Path, &'a Value)>) {
        match value
            .as_object()
            .filter(|fields| !fields.is_empty() || path.is_empty())
        {
            None => found.push((path.clone(), value)),
            Some(fields) => {
                for (key, value) in fields {
                    path.push(key.clone());
                    walk(value, path, found);
                    path.pop();
                }
            }
        }
    }
    let mut found = Vec::new();
    walk(value, &mut Vec::new(), &mut found);
    found
}

/// The keys of a JSON pointer. A text that is no pointer has none.
pub fn parse_pointer(pointer: &str) -> Path {
    match Pointer::parse(pointer) {
        Ok(pointer) => pointer
            .tokens()
            .map(|token| token.decoded().into_owned())
            .collect(),
        Err(_) => Path::new(),
    }
}

/// The JSON pointer to the field at `path`.
pub fn pointer(path: &[String]) -> String {
    PointerBuf::from_tokens(path).to_string()
}

/// The JSON pointer to `key`, below the field that `parent` points to.
pub fn child_pointer(parent: &str, key: &str) -> String {
    format!("{parent}/{}", jsonptr::Token::new(key).encoded())
}

/// The JSON patch that turns one map into another. A list that differs is sent whole.
pub fn operations_between(before: &Value, after: &Value) -> Vec<Value> {
    let mut operations = Vec::new();
    collect_operations("", before, after, &mut operations);
    operations
}

fn collect_operations(parent: &str, before: &Value, after: &Value, operations: &mut Vec<Value>) {
    for (key, value) in after.as_object().into_iter().flatten() {
        let path = child_pointer(parent, key);
        if before[key].is_object() && value.is_object() {
            collect_operations(&path, &before[key], value, operations);
        } else if before.get(key) != Some(value) {
            operations.push(json!({"op": "add", "path": path, "value": value}));
        }
    }
    for (key, _) in before.as_object().into_iter().flatten() {
        if after.get(key).is_none() {
            operations.push(json!({"op": "remove", "path": child_pointer(parent, key)}));
        }
    }
}

/// Whether a text is one or more decimal digits, as a list's index is.
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Lets serde leave a flag that is not set out of a document.
pub fn is_false(flag: &bool) -> bool {
    !flag
}
