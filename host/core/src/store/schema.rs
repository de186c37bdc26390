//! What a kind's schema says of one place in an object.

use serde_json::{Map, Value};
use windlass_contract::answer::FieldSchema;
use windlass_contract::json::items;

use crate::resource::Resource;
use crate::store::definitions::{BUILT_IN, Definitions};

/// The schema of one value. Where none is known, anything goes: a map's keys are fields of their
/// own, and a list is one field.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    /// What is said where the value is used, which goes before its definition.
    usage: &'a Value,
    definition: &'a Value,
    definitions: &'a Definitions,
    /// Whether the value is a whole object, with a type and metadata.
    is_object: bool,
    /// Whether the server holds the value in a Go type, which keeps no empty list or map.
    pub is_built_in: bool,
}

impl<'a> Schema<'a> {
    /// The schema of a resource's objects: from its CRD, or else from what a server has published,
    /// or else the built-in one.
    pub fn of(api: &Resource, crd: Option<&'a Value>, published: Option<&'a Definitions>) -> Self {
        let api_version = api.api_version();
        let built_in = BUILT_IN.of_kind(&api_version, &api.kind);
        let published =
            published.and_then(|all| Some((all.of_kind(&api_version, &api.kind)?, all)));
        let (definition, definitions) = match (crd, published) {
            (Some(crd), _) => (
                &version_in(crd, api)["schema"]["openAPIV3Schema"],
                &*BUILT_IN,
            ),
            (None, Some(published)) => published,
            (None, None) => (built_in.unwrap_or(&Value::Null), &*BUILT_IN),
        };
        Self {
            usage: &Value::Null,
            definition,
            definitions,
            is_object: true,
            is_built_in: built_in.is_some(),
        }
    }

    /// The schema of a map's field, or `None` if the map can have no such field.
    pub fn field(self, key: &str) -> Option<Self> {
        if self.has_metadata() && key == "metadata" {
            let name = "meta.v1.ObjectMeta";
            let definitions = match self.definitions.get(name) {
                Some(_) => self.definitions,
                None => &BUILT_IN,
            };
            return Some(Self {
                definition: definitions.get(name)?,
                definitions,
                is_built_in: true,
                ..self.untyped()
            });
        }
        if let Some(property) = self.get("properties").get(key) {
            return Some(self.child(property));
        }
        let others = self.get("additionalProperties");
        if others.is_object() || others.is_string() {
            return Some(self.child(others));
        }
        let is_open = others == true
            || self.get("x-kubernetes-preserve-unknown-fields") == true
            || self.json_type().is_none()
            || (self.has_metadata() && matches!(key, "apiVersion" | "kind"));
        is_open.then(|| self.untyped())
    }

    /// The schema of a map's field. One that the map cannot have, as in a dump of a newer cluster,
    /// is untyped.
    pub fn field_or_untyped(self, key: &str) -> Self {
        self.field(key).unwrap_or_else(|| self.untyped())
    }

    /// What this schema says of the field that these map keys and list indexes lead to.
    pub fn describe(mut self, field: &[Value]) -> FieldSchema {
        for (depth, step) in field.iter().enumerate() {
            let below = match (step.as_str(), self.json_type()) {
                (Some(key), _) if self.names(key) => self.field(key),
                (Some("apiVersion" | "kind"), _) if self.has_metadata() => Some(self.untyped()),
                (_, None) => return FieldSchema::Unknown,
                (Some(key), Some("object")) => match self.field(key) {
                    Some(other) if other.json_type().is_none() && !other.is_quantity() => {
                        return FieldSchema::Unknown;
                    }
                    other => other,
                },
                (None, Some("array")) => Some(self.item()),
                _ => None,
            };
            let Some(below) = below else {
                let properties = self.get("properties").as_object().into_iter().flatten();
                let keys = properties.map(|(key, _)| key.clone()).collect();
                return FieldSchema::Absent { depth, keys };
            };
            self = below;
        }
        let json_type = self.json_type().map(str::to_owned);
        FieldSchema::Present { json_type }
    }

    /// Whether the schema names this field, as it does not a label's key.
    pub fn names(self, key: &str) -> bool {
        self.get("properties").get(key).is_some() || (self.has_metadata() && key == "metadata")
    }

    pub fn item(self) -> Self {
        self.child(self.get("items"))
    }

    /// The type that the value must have, in OpenAPI's words.
    pub fn json_type(self) -> Option<&'a str> {
        let has = |key| !self.get(key).is_null();
        if let Some(name) = self.definition.as_str().or(self.get("type").as_str()) {
            Some(name)
        } else if has("properties") || has("additionalProperties") {
            Some("object")
        } else {
            has("items").then_some("array")
        }
    }

    /// Whether the value is a map with keys of the user's choice.
    pub fn is_free_map(self) -> bool {
        !self.get("additionalProperties").is_null()
    }

    pub fn is_nullable(self) -> bool {
        self.get("nullable") == true
    }

    pub fn is_quantity(self) -> bool {
        self.is_built_in && self.get("format") == "quantity"
    }

    /// The fields of a map that have a default, each with it.
    pub fn defaults(self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        let properties = self.get("properties").as_object().into_iter().flatten();
        properties.filter_map(|(key, property)| Some((key, property.get("default")?)))
    }

    /// The fields of a map, if each has owners of its own.
    pub fn granular_map(self, value: &Value) -> Option<&Map<String, Value>> {
        value
            .as_object()
            .filter(|_| self.get("x-kubernetes-map-type") != "atomic")
    }

    /// Whether the value is a list whose items each have owners of their own.
    pub fn is_keyed_list(self) -> bool {
        self.get("x-kubernetes-list-type") == "set" || !self.list_keys().is_empty()
    }

    /// What tells an item of a keyed list from the others, as `managedFields` writes it.
    pub fn key_of(self, item: &Value) -> String {
        if self.list_keys().is_empty() {
            return format!("v:{item}");
        }
        let properties = self.item().get("properties");
        let keys = self.list_keys().iter().filter_map(|key| {
            let key = key.as_str()?;
            let value = item.get(key).or(properties[key].get("default"))?;
            Some((key, value.clone()))
        });
        format!("k:{}", Value::from_iter(keys))
    }

    fn list_keys(self) -> &'a [Value] {
        items(self.get("x-kubernetes-list-map-keys"))
    }

    fn has_metadata(self) -> bool {
        self.is_object || self.get("x-kubernetes-embedded-resource") == true
    }

    /// What the schema has under a keyword.
    pub fn get(self, key: &str) -> &'a Value {
        self.usage.get(key).unwrap_or(&self.definition[key])
    }

    /// The schema that is written within this one, as a field's or a branch's is.
    pub fn child(self, usage: &'a Value) -> Self {
        let name = usage.as_str().map_or(&usage["$ref"], |_| usage);
        // A name without a definition is that of a scalar type.
        let defined = name.as_str().and_then(|name| self.definitions.get(name));
        Self {
            usage,
            definition: defined.unwrap_or(name),
            is_object: false,
            ..self
        }
    }

    fn untyped(self) -> Self {
        self.child(&Value::Null)
    }
}

/// The entry of a CRD's `versions` for a resource.
pub fn version_in<'a>(crd: &'a Value, api: &Resource) -> &'a Value {
    items(&crd["spec"]["versions"])
        .iter()
        .find(|version| version["name"] == api.version)
        .unwrap_or(&Value::Null)
}
