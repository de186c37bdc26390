//! The schemas that an apiserver publishes, cut down to what the store uses.
//!
//! The form is that of a CRD's schema, with two savings: a text stands for the definition of that
//! name, and `type` is left out where `properties`, `additionalProperties` or `items` implies it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use windlass_contract::json::items;
use windlass_contract::names::split_api_version;

/// The definitions of the built-in kinds. A test holds the file to a real apiserver.
pub static BUILT_IN: LazyLock<Definitions> = LazyLock::new(|| {
    serde_json::from_str(include_str!("built-in.json")).expect("built-in.json is sound")
});

const SCALARS: [&str; 4] = ["boolean", "integer", "number", "string"];

/// The keywords of a schema that constrain a value. The store's checks read them, so they are kept.
const KEYWORDS: [&str; 21] = [
    "allOf",
    "anyOf",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "not",
    "oneOf",
    "pattern",
    "required",
    "x-kubernetes-int-or-string",
    "x-kubernetes-validations",
];

/// The defaults that the server sets and does not publish. Only those within an atomic value are
/// here, as an apply replaces such a value whole, and would seem to remove them.
const UNPUBLISHED_DEFAULTS: [(&str, &str, &str); 13] = [
    (
        "admissionregistration.v1.NamedRuleWithOperations",
        "scope",
        r#""*""#,
    ),
    (
        "admissionregistration.v1.RuleWithOperations",
        "scope",
        r#""*""#,
    ),
    ("core.v1.EndpointPort", "protocol", r#""TCP""#),
    ("core.v1.ObjectFieldSelector", "apiVersion", r#""v1""#),
    ("core.v1.PersistentVolumeClaim", "apiVersion", r#""v1""#),
    (
        "core.v1.PersistentVolumeClaim",
        "kind",
        r#""PersistentVolumeClaim""#,
    ),
    (
        "core.v1.PersistentVolumeClaim",
        "status",
        r#"{"phase": "Pending"}"#,
    ),
    (
        "core.v1.PersistentVolumeClaimSpec",
        "volumeMode",
        r#""Filesystem""#,
    ),
    ("core.v1.ResourceFieldSelector", "divisor", r#""0""#),
    (
        "core.v1.ServiceAccountTokenProjection",
        "expirationSeconds",
        "3600",
    ),
    ("discovery.v1.EndpointPort", "protocol", r#""TCP""#),
    ("networking.v1.NetworkPolicyPort", "protocol", r#""TCP""#),
    (
        "rbac.v1.RoleRef",
        "apiGroup",
        r#""rbac.authorization.k8s.io""#,
    ),
];

/// Schemas by name. Each kind is there as `apiVersion Kind` too.
#[derive(Debug, Default, Deserialize)]
pub struct Definitions(BTreeMap<String, Value>);

impl Definitions {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn of_kind(&self, api_version: &str, kind: &str) -> Option<&Value> {
        self.get(self.get(&format!("{api_version} {kind}"))?.as_str()?)
    }

    /// Takes a kind, and all that it refers to, from the `components.schemas` of an OpenAPI v3
    /// document.
    pub fn add_kind(&mut self, published: &Value, api_version: &str, kind: &str) {
        let (group, version) = split_api_version(api_version);
        let wanted = json!({"group": group, "version": version, "kind": kind});
        for (name, schema) in published.as_object().into_iter().flatten() {
            if items(&schema["x-kubernetes-group-version-kind"]).contains(&wanted) {
                let name = self.add(published, name);
                self.0.insert(format!("{api_version} {kind}"), name.into());
            }
        }
    }

    /// JSON with one definition on each line.
    pub fn to_text(&self) -> String {
        let lines: Vec<String> = self
            .0
            .iter()
            .map(|(name, schema)| format!("{name:?}:{schema}"))
            .collect();
        format!("{{\n{}\n}}\n", lines.join(",\n"))
    }

    /// Adds a published definition, and returns its name here: `io.k8s.api.apps.v1.Deployment`
    /// becomes `apps.v1.Deployment`.
    fn add(&mut self, published: &Value, full_name: &str) -> String {
        let parts: Vec<&str> = full_name.split('.').collect();
        let name = parts[parts.len().saturating_sub(3)..].join(".");
        if self.0.contains_key(&name) {
            return name;
        }
        // A definition may refer to itself.
        self.0.insert(name.clone(), Value::Null);
        let schema = &published[full_name];
        let is_opaque = schema["type"] == "object"
            && schema["properties"].is_null()
            && schema["x-kubernetes-group-version-kind"].is_null();
        let mut short = if name == "api.resource.Quantity" {
            json!({"format": "quantity"})
        } else if is_opaque {
            json!({"x-kubernetes-map-type": "atomic"})
        } else {
            let is_built_in = ["io.k8s.api", "io.k8s.kube-aggregator"]
                .iter()
                .any(|start| full_name.starts_with(start));
            self.shorten(published, schema, is_built_in)
        };
        for (owner, field, default) in UNPUBLISHED_DEFAULTS {
            if owner == name
                && let Some(property) = short.pointer_mut(&format!("/properties/{field}"))
            {
                let default: Value = serde_json::from_str(default).unwrap_or_default();
                if property.is_string() {
                    *property = json!({"$ref": property});
                }
                property["default"] = default;
            }
        }
        self.0.insert(name.clone(), short);
        name
    }

    fn shorten(&mut self, published: &Value, schema: &Value, is_built_in: bool) -> Value {
        let mut short = Map::new();
        for (key, value) in schema.as_object().into_iter().flatten() {
            let kept = match key.as_str() {
                "properties" => {
                    let properties = value.as_object().into_iter().flatten();
                    properties
                        .map(|(name, it)| (name, self.shorten(published, it, is_built_in)))
                        .collect()
                }
                "items" | "additionalProperties" if value.is_object() => {
                    self.shorten(published, value, is_built_in)
                }
                // A built-in kind publishes the zero value of a required field as its default.
                "default" if is_built_in && is_zero(value) => continue,
                "x-kubernetes-list-type" if value != "set" => continue,
                "additionalProperties"
                | "default"
                | "nullable"
                | "type"
                | "x-kubernetes-embedded-resource"
                | "x-kubernetes-list-map-keys"
                | "x-kubernetes-list-type"
                | "x-kubernetes-map-type"
                | "x-kubernetes-preserve-unknown-fields" => value.clone(),
                "allOf" if value[0]["$ref"].is_string() => continue,
                // A built-in kind is checked by code, which its schema only hints at.
                keyword if !is_built_in && KEYWORDS.contains(&keyword) => value.clone(),
                _ => continue,
            };
            short.insert(key.clone(), kept);
        }
        if ["properties", "additionalProperties", "items"]
            .iter()
            .any(|key| short.contains_key(*key))
        {
            short.remove("type");
        }
        let reference = schema["$ref"].as_str();
        if let Some(reference) = reference.or(schema["allOf"][0]["$ref"].as_str()) {
            let name = reference.trim_start_matches("#/components/schemas/");
            short.insert("$ref".into(), self.add(published, name).into());
        }
        let scalar = short
            .get("type")
            .filter(|it| SCALARS.iter().any(|scalar| it == scalar));
        match short.get("$ref").or(scalar) {
            Some(name) if short.len() == 1 => name.clone(),
            _ => short.into(),
        }
    }
}

fn is_zero(value: &Value) -> bool {
    [json!(""), json!(0), json!(false), json!({})].contains(value)
}
