//! One name for a field, to read it, set it and ask for the right to.

use serde_json::{Map, Value};

/// A place in an object.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    parent: &'a str,
    key: Option<&'a str>,
}

impl<'a> Field<'a> {
    /// The field at a JSON pointer, such as `/spec/version`.
    pub const fn at(pointer: &'a str) -> Self {
        Self { parent: pointer, key: None }
    }

    /// A label. In a grant, a key that ends in `*` stands for all keys with that prefix.
    pub const fn label(key: &'a str) -> Self {
        Self { parent: "/metadata/labels", key: Some(key) }
    }

    /// An annotation. In a grant, a key that ends in `*` stands for all keys with that prefix.
    pub const fn annotation(key: &'a str) -> Self {
        Self { parent: "/metadata/annotations", key: Some(key) }
    }

    /// The patch that sets this field, making its parents if need be.
    pub fn set(self, value: impl Into<Value>) -> Patch {
        let pointer = self.pointer();
        let keys = pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
        let keys: Vec<String> = keys.collect();
        Patch::from(keys.into_iter().rfold(value.into(), |inner, key| Value::from_iter([(key, inner)])))
    }

    /// The patch that removes this field.
    pub fn remove(self) -> Patch {
        self.set(Value::Null)
    }

    pub(crate) fn pointer(self) -> String {
        match self.key {
            Some(key) => format!("{}/{}", self.parent, key.replace('~', "~0").replace('/', "~1")),
            None => self.parent.to_owned(),
        }
    }
}

/// A JSON merge patch: maps are merged, null removes a key, and anything else replaces.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    pub(crate) fields: Value,
}

impl Patch {
    /// Both patches in one.
    #[must_use]
    pub fn and(mut self, other: Patch) -> Self {
        fn combine(ours: &mut Value, theirs: Value) {
            match (ours, theirs) {
                (Value::Object(ours), Value::Object(theirs)) => {
                    theirs.into_iter().for_each(|(key, value)| combine(ours.entry(key).or_insert(Value::Null), value));
                }
                (ours, theirs) => *ours = theirs,
            }
        }
        combine(&mut self.fields, other.fields);
        self
    }

    /// Whether applying the patch would make `object` any different.
    pub fn changes(&self, object: &Value) -> bool {
        fn differs(patch: &Value, current: &Value) -> bool {
            match patch {
                Value::Object(fields) => {
                    !current.is_object() || fields.iter().any(|(key, value)| differs(value, &current[key]))
                }
                other => other != current,
            }
        }
        differs(&self.fields, object)
    }
}

impl From<Value> for Patch {
    fn from(fields: Value) -> Self {
        Self { fields }
    }
}

impl FromIterator<Patch> for Patch {
    fn from_iter<I: IntoIterator<Item = Patch>>(patches: I) -> Self {
        patches.into_iter().fold(Self { fields: Map::new().into() }, Self::and)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_keep_their_slashes_and_tildes() {
        let patch = Field::label("a.io/b~c").set("x").and(Field::at("/spec/old").remove());
        assert_eq!(patch.fields, json!({"metadata": {"labels": {"a.io/b~c": "x"}}, "spec": {"old": null}}));
    }

    #[test]
    fn a_patch_changes_only_an_object_that_is_not_right_yet() {
        let patch = Field::at("/spec/on").set(true).and(Field::at("/spec/old").remove());
        assert!(!patch.changes(&json!({"spec": {"on": true, "other": 1}})));
        assert!(patch.changes(&json!({"spec": {"on": true, "old": 1}})));
        assert!(patch.changes(&json!({})));
    }
}
