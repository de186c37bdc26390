//! The plan of an undo. The host makes it from a recording, and the guest `steps` carries it out.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::description::SecretField;
use crate::json::{Path, is_false};
use crate::object::ObjectExt;
use crate::scope::Scope;

/// The task of `steps` that takes a [`Plan`] as its values.
pub const TASK: &str = "undo";

/// The fields of an object's metadata that a client can change.
pub const CLIENTS_METADATA: [&str; 4] = ["labels", "annotations", "ownerReferences", "finalizers"];

/// All that there is to do about one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    /// What the run did last comes first.
    pub entries: Vec<Entry>,
    /// It is set back after all else.
    pub ledger: Option<Ledger>,
    /// The fields that the run kept out of its log. A diff of the undo must not show them either.
    pub hidden: Vec<SecretField>,
}

/// One thing to do about one object.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// The object, or the subresource through which the run wrote.
    pub of: Scope,
    /// The uid that it had in the run.
    pub uid: String,
    /// The uids of its owners. While it is left they stay too, since it would go with them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub owners: Vec<String>,
    /// What to do.
    pub remedy: Remedy,
}

/// What takes a write back. `migration` is the last stamped migration that made it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Remedy {
    /// Giving fields their old values.
    SetBack(Vec<Field>),
    /// Deleting what the run created, if that is still as the run `left` it: its labels, annotations, owners and
    /// finalizers, at this `revision`.
    Delete {
        revision: Revision,
        left: Value,
        migration: Option<u32>,
    },
    /// Nothing does, for this reason.
    Leave { why: String, migration: Option<u32> },
}

/// A field that the run changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    /// The map keys that lead to it. A list counts as one value.
    pub path: Path,
    /// What it held before.
    pub old: Held,
    /// What the run left there. After a write whose fate is unknown, that is any one of several.
    pub wrote: Vec<Held>,
    /// The object just after that write.
    pub revision: Revision,
    /// The last stamped migration that wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub migration: Option<u32>,
}

/// What a field holds. A custom resource may hold a null, which is not the same as nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Held {
    /// There is no such field.
    Nothing,
    /// This value.
    Value(Value),
}

/// A moment in an object's life. A server adds defaults to what is written, so a value may differ from what the run
/// sent although nobody has touched it. The default is a moment that no object is at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Revision {
    /// Its resource version.
    pub version: String,
    /// Its generation, if the server is known to count that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<u64>,
}

/// The ledger that the run stamped.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Ledger {
    /// Its ConfigMap.
    pub of: Scope,
    /// The uid of that, unless the run never heard that it had created it.
    pub uid: Option<String>,
    /// The key that holds the version.
    pub key: String,
    /// The version that the run began at.
    pub from: u32,
    /// The last version that it stamped, or may have.
    pub to: u32,
    /// Whether the run created it.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_new: bool,
}

impl Held {
    /// What `value` holds at `path`.
    pub fn at(value: &Value, path: &[String]) -> Self {
        let found = path.iter().try_fold(value, |map, key| map.get(key));
        found.cloned().map_or(Self::Nothing, Self::Value)
    }

    /// Makes `value` hold this at `path`, with the maps on the way that it takes.
    pub fn put(&self, value: &mut Value, path: &[String]) {
        match (self, path) {
            (Self::Value(own), []) => *value = own.clone(),
            (Self::Value(_), [key, rest @ ..]) => {
                if !value.is_object() {
                    *value = Value::Object(Default::default());
                }
                self.put(&mut value[key], rest);
            }
            (Self::Nothing, []) => {}
            (Self::Nothing, [parents @ .., key]) => {
                let parent = parents.iter().try_fold(value, |map, key| map.get_mut(key));
                if let Some(Value::Object(parent)) = parent {
                    parent.remove(key);
                }
            }
        }
    }

    /// The value, if there is one.
    pub fn value(&self) -> Option<&Value> {
        match self {
            Self::Nothing => None,
            Self::Value(value) => Some(value),
        }
    }
}

impl Revision {
    /// Whether an object is sure to hold at `path` what it held at this moment. A generation counts every change but
    /// those to the metadata and the status.
    pub fn vouches_for(&self, object: &Value, path: &[String]) -> bool {
        let is_counted = path
            .first()
            .is_some_and(|key| key != "metadata" && key != "status");
        self.is_version_of(object) || (is_counted && self.is_generation_of(object))
    }

    /// Whether no client has changed an object since. `metadata` is what clients had [set](set_by_clients) then.
    pub fn is_unedited(&self, object: &Value, metadata: &Value) -> bool {
        self.is_version_of(object)
            || (self.is_generation_of(object) && set_by_clients(object) == *metadata)
    }

    /// Whether nothing at all has changed since.
    fn is_version_of(&self, object: &Value) -> bool {
        !self.version.is_empty() && self.version == object.resource_version()
    }

    /// Whether nothing has changed since but the metadata and the status.
    fn is_generation_of(&self, object: &Value) -> bool {
        self.generation.is_some() && self.generation == object["metadata"]["generation"].as_u64()
    }
}

/// The part of an object's metadata that a client sets, and that its generation does not count.
pub fn set_by_clients(object: &Value) -> Value {
    let mut metadata = object["metadata"].clone();
    // The first is a controller's, and no receipt has the second.
    for annotation in [
        "deployment.kubernetes.io/revision",
        crate::object::LAST_APPLIED,
    ] {
        Held::Nothing.put(&mut metadata, &["annotations".into(), annotation.into()]);
    }
    let is_set =
        |value: &Value| !value.is_null() && value.as_object().is_none_or(|map| !map.is_empty());
    CLIENTS_METADATA
        .into_iter()
        .map(|key| (key, metadata[key].clone()))
        .filter(|(_, value)| is_set(value))
        .collect()
}

/// A field's path for a person, as in `metadata.labels["example.org/tier"]`.
pub fn field_name(path: &[String]) -> String {
    let is_plain = |key: &str| {
        !key.is_empty()
            && key
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let step = |key: &String| {
        if is_plain(key) {
            format!(".{key}")
        } else {
            format!("[{}]", Value::from(key.as_str()))
        }
    };
    let name: String = path.iter().map(step).collect();
    name.trim_start_matches('.').to_owned()
}
