//! What a step expects, held against what it left.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;
use windlass_contract::answer::FieldSchema;
use windlass_contract::json::leaves;
use windlass_contract::names::split_api_version;
use windlass_contract::object::ObjectExt;
use windlass_core::redact::redactor::Redactor;
use windlass_core::resource::Resource;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::validate::check_namespace;
use windlass_core::yaml::from_yaml;
use windlass_core::{object, text};

use crate::chart_test::past::Past;
use crate::chart_test::report::{Mismatch, PlayedStep};

/// How many characters of a value a mismatch shows.
const SHOWN: usize = 300;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    fails: Option<String>,
    warns: Option<String>,
    objects: Vec<Value>,
    absent: Vec<Named>,
    hooks: Option<Vec<String>>,
    writes: Option<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    /// `Kind`, or `Kind.group`.
    kind: String,
    name: String,
    namespace: Option<String>,
}

/// The cluster that a step has left.
#[derive(Clone, Copy)]
pub struct Left<'a> {
    pub now: &'a Snapshot,
    pub past: &'a Past,
    /// The namespace of an object that names none.
    pub home: &'a str,
}

impl Expect {
    /// Refuses what would hold by accident.
    pub fn check(&self) -> Result<(), String> {
        if let Some(index) = self.objects.iter().position(|it| it.kind().is_empty()) {
            return Err(format!("expect.objects[{index}]: it needs a `kind`"));
        }
        for (index, named) in self.absent.iter().enumerate() {
            if named.name.is_empty() || named.name.contains('*') {
                return Err(format!(
                    "expect.absent[{index}]: its `name` must be one object's"
                ));
            }
            if let Some(namespace) = &named.namespace {
                check_namespace(namespace)
                    .map_err(|cause| format!("expect.absent[{index}]: {cause}"))?;
            }
        }
        Ok(())
    }

    pub fn is_about_objects(&self) -> bool {
        !self.absent.is_empty() || !self.objects.is_empty()
    }

    /// A kind under `absent` that is none of these. No object of it could be there.
    pub fn unknown_kind(&self, known: &[Resource]) -> Option<&str> {
        let mut kinds = self.absent.iter().map(|named| named.kind.as_str());
        kinds.find(|kind| !known.iter().any(|api| is_of_kind(api, kind)))
    }

    pub fn mismatches(&self, played: &PlayedStep, left: Left<'_>) -> Vec<Mismatch> {
        let mut found = self.of_the_run(played);
        let served = left.now.served();
        for wanted in &self.objects {
            found.extend(of_object(wanted, &served, played, left));
        }
        for named in &self.absent {
            found.extend(of_absent(named, &served, left));
        }
        found
    }

    fn of_the_run(&self, played: &PlayedStep) -> Vec<Mismatch> {
        let mut found = Vec::new();
        let mut differs = |what: &str, expected: String, got: String| {
            found.push(Mismatch::new(what, expected, got));
        };
        match (&self.fails, &played.failure) {
            (None, None) => {}
            (Some(text), Some(failure)) if failure.contains(text) => {}
            (text, failure) => differs(
                "the step",
                text.as_ref()
                    .map_or("it succeeds".into(), |it| format!("it fails with {it:?}")),
                failure
                    .as_ref()
                    .map_or("it succeeds".into(), |it| format!("it fails: {it}")),
            ),
        }
        if let Some(text) = &self.warns
            && !played.warnings.iter().any(|it| it.contains(text))
        {
            let warnings = match played.warnings.as_slice() {
                [] => "none".to_owned(),
                some => some.join("\n"),
            };
            differs("warnings", format!("one with {text:?}"), warnings);
        }
        if let Some(hooks) = self.hooks.as_ref().filter(|it| **it != played.ran) {
            let listed = |names: &[String]| format!("[{}]", names.join(", "));
            differs("hooks", listed(hooks), listed(&played.ran));
        }
        if let Some(writes) = self.writes.filter(|&it| it != played.writes) {
            differs("writes", writes.to_string(), played.writes.to_string());
        }
        found
    }
}

fn of_absent(named: &Named, served: &[Resource], left: Left<'_>) -> Vec<Mismatch> {
    let namespace = named.namespace.as_deref().unwrap_or(left.home);
    let is_known_namespace = left.past.has_held(&Key::new("namespaces", "", namespace));
    let apis = served.iter().filter(|api| is_of_kind(api, &named.kind));
    let mut found = Vec::new();
    for (api, there) in candidates(apis, left.now, &named.name) {
        let meant = Key::new(&api.resource, namespace, &named.name);
        let may_be_a_slip = named.namespace.is_none() || !is_known_namespace;
        let state = if is_within(there, namespace) {
            state_of(there)
        } else if may_be_a_slip && !left.past.has_held(&meant) {
            format!(
                "it is there, and none has been in the namespace {namespace}, where the test looks"
            )
        } else {
            continue;
        };
        found.push(Mismatch::new(there.title(), "it is absent", state));
    }
    found
}

fn state_of(object: &Value) -> String {
    if !object.is_terminating() {
        return "it is there".to_owned();
    }
    let finalizers = object.finalizers().join(" and ");
    format!("it is being deleted, and is held by {finalizers}")
}

/// With no name, any object of the kind will do, and the nearest is told.
fn of_object(
    wanted: &Value,
    served: &[Resource],
    played: &PlayedStep,
    left: Left<'_>,
) -> Vec<Mismatch> {
    let namespace = match wanted.namespace() {
        "" => left.home,
        own => own,
    };
    let is_its_kind = |api: &&Resource| {
        let group = |api_version| split_api_version(api_version).0;
        is_of_kind(api, wanted.kind())
            && (wanted.api_version().is_empty()
                || group(wanted.api_version()) == group(&api.api_version()))
    };
    let mut fields = wanted.clone();
    object::remove(&mut fields, "", "kind");
    object::remove(&mut fields, "", "apiVersion");
    let apis = served.iter().filter(is_its_kind);
    let nearest = candidates(apis, left.now, wanted.name())
        .into_iter()
        .filter(|(_, object)| is_within(object, namespace))
        .map(|(api, object)| {
            let mut found = differences(&fields, &api.resource, object);
            let is_deleted =
                object.is_terminating() && !left.past.was_going(&Key::of(&api.resource, object));
            if is_deleted && !is_known_to_be_held(wanted, object, played) {
                found.push(Mismatch::new(object.title(), "it stays", state_of(object)));
            }
            found.extend(misspelt(&fields, api, left.now));
            found
        })
        .min_by_key(Vec::len);
    nearest.unwrap_or_else(|| {
        let what = format!("{} {}", wanted.kind(), wanted.name());
        vec![Mismatch::new(
            what.trim_end(),
            "it is there",
            "it is absent",
        )]
    })
}

fn is_of_kind(api: &Resource, kind: &str) -> bool {
    api.kind == kind || api.group_kind() == kind
}

/// The objects of this name, or with none of any, in all namespaces.
fn candidates<'a>(
    apis: impl Iterator<Item = &'a Resource>,
    now: &'a Snapshot,
    name: &str,
) -> Vec<(&'a Resource, &'a Value)> {
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for api in apis.filter(|api| seen.insert(&api.resource)) {
        let objects = now.store.of_resource(&api.resource);
        let meant = objects.filter(|(key, _)| name.is_empty() || *key.name == *name);
        found.extend(meant.map(|(_, object)| (api, object)));
    }
    found
}

fn is_within(object: &Value, namespace: &str) -> bool {
    ["", namespace].contains(&object.namespace())
}

/// A finalizer keeps a deleted object in sight, so it would pass for one that the step has spared. That cannot mislead
/// where the test names the finalizers, or the step has complained of the object.
fn is_known_to_be_held(wanted: &Value, object: &Value, played: &PlayedStep) -> bool {
    let is_expected = |key| wanted["metadata"].get(key).is_some();
    let mut complaints = played.failure.iter().chain(&played.warnings);
    is_expected("finalizers")
        || is_expected("deletionTimestamp")
        || complaints.any(|text| text.contains(object.name()))
}

/// The keys that are expected to be absent, and that no object of the kind can have.
fn misspelt(wanted: &Value, api: &Resource, now: &Snapshot) -> Vec<Mismatch> {
    let mut found = Vec::new();
    for (path, _) in leaves(wanted).iter().filter(|(_, value)| value.is_null()) {
        let field = Vec::from_iter(path.iter().map(|key| Value::from(key.as_str())));
        // A text has no keys, and may hold YAML.
        if let FieldSchema::Absent { keys, .. } = now.describe(api, &field)
            && !keys.is_empty()
        {
            let what = format!("{}: {}", api.kind, path.join("."));
            found.push(Mismatch::new(
                what,
                "a field of this kind",
                "it has none such",
            ));
        }
    }
    found
}

fn differences(wanted: &Value, resource: &str, object: &Value) -> Vec<Mismatch> {
    let mut redacted = object.clone();
    Redactor::default().for_diff(resource, &mut redacted);
    let mut readable = object.clone();
    if resource == "secrets" {
        let data = object["data"].as_object().into_iter().flatten();
        let decoded = data.map(|(key, encoded)| {
            let plain = encoded.as_str().and_then(text::from_base64);
            (key.clone(), plain.map_or(encoded.clone(), Value::from))
        });
        readable["stringData"] = Value::Object(decoded.collect());
    }

    let mut unlike = Vec::new();
    compare(wanted, &readable, &mut Vec::new(), &mut unlike);
    let told = unlike.into_iter().map(
        |Unlike {
             path,
             wanted,
             found,
         }| {
            let is_data = path
                .first()
                .is_some_and(|it| it == "data" || it == "stringData");
            let is_secret = (resource == "secrets" && is_data)
                || nearest_to(&path, object) != nearest_to(&path, &redacted);
            let show = |value: &Value, hidden: &str| match value {
                Value::Null => "nothing".to_owned(),
                _ if is_secret => hidden.to_owned(),
                _ => shortened(value),
            };
            Mismatch::new(
                format!("{}: {}", object.title(), path.join(".")),
                show(&wanted, "the test's value"),
                show(&found, "another, which is secret"),
            )
        },
    );
    told.collect()
}

#[derive(Debug, PartialEq)]
struct Unlike {
    path: Vec<String>,
    wanted: Value,
    found: Value,
}

/// A server leaves out an empty map or list, so one that is missing counts as empty.
fn compare(wanted: &Value, found: &Value, path: &mut Vec<String>, unlike: &mut Vec<Unlike>) {
    let mut below = |key: String, wanted: &Value, found: &Value| {
        path.push(key);
        compare(wanted, found, path, unlike);
        path.pop();
    };
    match (wanted, found) {
        (Value::Object(wanted), Value::Object(_) | Value::Null) => {
            for (key, inner) in wanted {
                below(key.clone(), inner, &found[key]);
            }
        }
        (Value::Array(wanted), Value::Array(found)) if wanted.len() == found.len() => {
            for (index, (wanted, found)) in wanted.iter().zip(found).enumerate() {
                below(index.to_string(), wanted, found);
            }
        }
        (Value::Array(wanted), Value::Null) if wanted.is_empty() => {}
        (Value::Number(wanted), Value::Number(found))
            if wanted.is_f64() != found.is_f64() && wanted.as_f64() == found.as_f64() => {}
        _ if wanted == found => {}
        _ => match document_in(found).filter(|_| wanted.is_object() || wanted.is_array()) {
            Some(document) => compare(wanted, &document, path, unlike),
            None => unlike.push(Unlike {
                path: path.clone(),
                wanted: wanted.clone(),
                found: found.clone(),
            }),
        },
    }
}

/// The map or list that a text holds as YAML, as a helper's result does.
fn document_in(text: &Value) -> Option<Value> {
    let [document] = from_yaml(text.as_str()?, "").ok()?.try_into().ok()?;
    (document.is_object() || document.is_array()).then_some(document)
}

/// What lies at a path, or as far along it as there is anything.
fn nearest_to<'a>(path: &[String], mut value: &'a Value) -> &'a Value {
    for key in path {
        value = match value {
            Value::Object(_) => &value[key],
            Value::Array(_) => &value[key.parse().unwrap_or(usize::MAX)],
            _ => break,
        };
    }
    value
}

fn shortened(value: &Value) -> String {
    let whole = value.to_string();
    let Some((end, _)) = whole.char_indices().nth(SHOWN) else {
        return whole;
    };
    let size = value
        .as_array()
        .map(|list| text::count(list.len(), "item") + ": ");
    format!("{}{}…", size.unwrap_or_default(), &whole[..end])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn unlike_paths(wanted: Value, found: Value) -> Vec<String> {
        let mut unlike = Vec::new();
        compare(&wanted, &found, &mut Vec::new(), &mut unlike);
        unlike.iter().map(|it| it.path.join(".")).collect()
    }

    #[test]
    fn maps_match_by_the_given_keys_and_lists_item_by_item() {
        let found = json!({"a": 1, "list": [{"b": 1, "c": 2}, {"b": 2}], "text": "{x: [1]}"});
        for (wanted, unlike) in [
            (json!({"a": 1.0, "gone": null, "map": {"gone": null}}), ""),
            (json!({"list": [{"b": 1}, {}], "none": []}), ""),
            (json!({"text": {"x": [1]}}), ""),
            (json!({"a": "1"}), "a"),
            (json!({"a": null}), "a"),
            (json!({"a": {}}), "a"),
            (json!({"list": [{"b": 1}]}), "list"),
            (json!({"list": [{"b": 2}, {"b": 2}]}), "list.0.b"),
            (json!({"text": {"x": [2]}}), "text.x.0"),
        ] {
            assert_eq!(unlike_paths(wanted, found.clone()).join(" "), unlike);
        }
    }

    #[test]
    fn a_secret_is_compared_decoded_and_is_never_shown() {
        let secret =
            json!({"kind": "Secret", "metadata": {"name": "a"}, "data": {"key": "aHVudGVyMg=="}});
        let differ =
            |wanted| differences(&json!({"stringData": {"key": wanted}}), "secrets", &secret);
        assert!(differ("hunter2").is_empty());
        let told = differ("hunter3")[0].to_string();
        assert!(
            told.contains("stringData.key") && !told.contains("hunter"),
            "{told}"
        );
    }
}
