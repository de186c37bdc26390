//! Learning the secrets in the fields that are known to hold them, and putting placeholders there.

use serde_json::Value;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::json::{Path, parse_pointer};
use windlass_contract::limits;
use windlass_contract::local::Local;
use windlass_contract::object::{LAST_APPLIED, ObjectExt};
use windlass_contract::tls::Certificate;
use windlass_contract::write::Action;

use crate::object::{self, items_mut};
use crate::redact::contents;
use crate::redact::credentials::{Standing, visit_leaves};
use crate::redact::scrub;
use crate::redact::secrets::{Role, Secrets};
use crate::yaml::{self, from_yaml};

/// The secrets met so far, and the fields in which more are to be expected.
#[derive(Clone, Default)]
pub(super) struct Concealer {
    pub secrets: Secrets,
    /// The fields that the task marks secret, by resource.
    pub fields: Vec<(String, Path)>,
}

impl Concealer {
    pub(super) fn holds_secrets(&self, resource: &str) -> bool {
        resource == "secrets" || self.fields.iter().any(|(marked, _)| marked == resource)
    }

    /// Whether concealing could change an object or learn from it. Most need not be copied for that.
    pub(super) fn concerns(&self, resource: &str, object: &Value) -> bool {
        self.holds_secrets(resource) || !credentials(object).is_empty()
    }

    pub(super) fn conceal(&mut self, resource: &str, object: &mut Value) {
        // kubectl keeps a copy of the object there.
        let last_applied = ["metadata", "annotations", LAST_APPLIED].map(str::to_owned);
        if resource == "secrets" {
            let data = object.get_mut("data").and_then(Value::as_object_mut);
            for (_, value) in data.into_iter().flatten() {
                match value {
                    Value::String(encoded) => *encoded = self.secrets.encoded(encoded),
                    other => self.conceal_all(other),
                }
            }
            if let Some(data) = object.get_mut("stringData") {
                self.conceal_all(data);
            }
            self.conceal_at(object, &last_applied);
        }
        let marked = self
            .fields
            .iter()
            .filter(|(marked, _)| marked == resource)
            .map(|(_, path)| path.clone());
        for path in marked.collect::<Vec<_>>() {
            self.conceal_at(object, &path);
            self.conceal_at(object, &[&last_applied[..], &path].concat());
        }
        self.conceal_credentials(object);
    }

    /// Conceals what is named like a credential, at any depth.
    pub(super) fn conceal_credentials(&mut self, value: &mut Value) {
        for (pointer, standing) in credentials(value) {
            match (value.pointer_mut(&pointer), standing) {
                (Some(Value::String(text)), Standing::Open) => self.secrets.learn_within(text),
                (Some(Value::String(text)), Standing::Encoded) => {
                    *text = self.secrets.encoded(text)
                }
                (Some(leaf), _) => self.conceal_all(leaf),
                (None, _) => {}
            }
        }
    }

    pub(super) fn conceal_manifest(&mut self, manifest: &mut Value) {
        if manifest.kind() == "Secret" {
            self.conceal("secrets", manifest);
        }
        for item in items_mut(manifest.get_mut("items")) {
            self.conceal_manifest(item);
        }
    }

    pub(super) fn conceal_effect(&mut self, effect: &mut Effect) {
        match effect {
            Effect::Discover(_)
            | Effect::DiscoverKind { .. }
            | Effect::DiscoverGroup { .. }
            | Effect::DiscoverField { .. }
            | Effect::Get(_)
            | Effect::List { .. }
            | Effect::Local(
                Local::Now
                | Local::Sleep { .. }
                | Local::RandomText { .. }
                | Local::RandomBytes { .. }
                | Local::NameSuffix,
            ) => {}
            // A text in PEM may have the key beside the certificate.
            Effect::Local(Local::Inspect(request)) => {
                for text in request.authorities.iter().chain([&request.cert]) {
                    self.secrets.learn_within(text);
                }
            }
            Effect::Probe(probe) => self.secrets.learn_within(&probe.path),
            Effect::Local(Local::Certificate(request)) => {
                if let Some(authority) = &mut request.signed_by {
                    authority.key = self.secrets.plain(&authority.key);
                }
            }
            Effect::Write(write) | Effect::DryRun(write) => match &mut write.action {
                Action::Create(body) | Action::Merge(body) | Action::Apply(body) => {
                    self.conceal(&write.to.resource, body);
                }
                Action::JsonPatch(operations) => {
                    self.conceal_operations(&write.to.resource, operations)
                }
                Action::Delete(_) => {}
            },
            // A value that is compared with a secret field may well be the secret.
            Effect::Wait(wait) => {
                for target in &mut wait.targets {
                    let resource = target.of.resource.clone();
                    for test in target.tests_mut() {
                        let path = test.path();
                        test.edit_operands(|value| self.conceal_as_if_at(&resource, &path, value));
                    }
                }
            }
        }
    }

    pub(super) fn conceal_answer(&mut self, effect: &Effect, answer: &mut Answer) {
        if let Answer::Text(made) | Answer::Certificate(Certificate { key: made, .. }) = answer {
            *made = self.secrets.plain(made);
        }
        if let Answer::Response(response) = answer {
            self.secrets.learn_within(&response.body);
        }
        for (scope, objects) in effect.scopes().into_iter().zip(answer.objects_mut()) {
            for object in objects {
                self.conceal(&scope.resource, object);
            }
        }
    }

    fn conceal_operations(&mut self, resource: &str, operations: &mut Value) {
        for operation in items_mut(Some(operations)) {
            let path = parse_pointer(operation["path"].as_str().unwrap_or_default());
            if let Some(value) = operation.get_mut("value") {
                self.conceal_as_if_at(resource, &path, value);
            }
        }
    }

    /// Puts a value at `path` in an empty object, conceals it there, and takes it back.
    fn conceal_as_if_at(&mut self, resource: &str, path: &[String], value: &mut Value) {
        if path.len() <= limits::DEPTH {
            let mut placed = object::nested(path, value.take());
            self.conceal(resource, &mut placed);
            *value = object::at(&placed, path).clone();
        }
    }

    /// A `*` in the path is every item or key.
    pub(super) fn conceal_at(&mut self, value: &mut Value, path: &[String]) {
        match (value, path) {
            (value, []) => self.conceal_all(value),
            (Value::Object(fields), [wanted, rest @ ..]) => {
                for (key, field) in fields {
                    if wanted == "*" || wanted == key {
                        self.conceal_at(field, rest);
                    }
                }
            }
            (Value::Array(items), [index, rest @ ..]) => {
                for (at, item) in items.iter_mut().enumerate() {
                    if index == "*" || *index == at.to_string() {
                        self.conceal_at(item, rest);
                    }
                }
            }
            (Value::String(text), _) => match from_yaml(text, "").as_deref_mut() {
                Ok([document]) if document.is_object() => {
                    let original = document.clone();
                    self.conceal_at(document, path);
                    if *document != original {
                        let wholes = &mut |it: &str, role| self.secrets.without_wholes(it, role);
                        scrub::value(document, Role::Data, wholes);
                        // Where the guest laid the text out, its layout must stay for a replay to
                        // match.
                        scrub::text(text, Role::Data, wholes);
                        if !from_yaml(text, "").is_ok_and(|scrubbed| scrubbed == [document.clone()])
                        {
                            *text = yaml::to_yaml(document);
                        }
                    }
                }
                _ => *text = self.secrets.plain(text),
            },
            _ => {}
        }
    }

    fn conceal_all(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.secrets.plain(text),
            Value::Number(number) => *value = self.secrets.plain(&number.to_string()).into(),
            Value::Array(items) => {
                for item in items {
                    self.conceal_all(item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    self.conceal_all(field);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
}

/// Pointers to the credentials in a value, and to the open texts that hold some.
fn credentials(value: &Value) -> Vec<(String, Standing)> {
    let mut found = Vec::new();
    visit_leaves(value, &mut |place, leaf, standing| {
        let holds_some = |text| !contents::credentials_in(text).is_empty();
        if standing != Standing::Open || leaf.as_str().is_some_and(holds_some) {
            found.push((place.pointer(), standing));
        }
    });
    found
}
