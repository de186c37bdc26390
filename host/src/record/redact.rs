//! Where secrets are, and where they might recur.
//!
//! To *conceal* is to learn the secrets in the fields that are known to hold them, and put placeholders there.
//! To *scrub* is to replace the secrets learnt so far wherever else they stand.

use std::borrow::Cow;

use serde_json::Value;

use super::secrets::{Role, Secrets};
use super::{Line, RecordedCall};
use crate::effect::{Action, Effect, Scope, objects_in, objects_in_mut};
use crate::guest::SecretField;
use crate::object::{self, LAST_APPLIED, Object, Path, items_mut};
use crate::{Error, Event, Outcome, yaml};

#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Secrets,
    /// The fields that the task marks secret, by resource.
    fields: Vec<(String, Path)>,
}

impl Redactor {
    pub fn new<'a>(fields: impl IntoIterator<Item = &'a SecretField>) -> Self {
        let fields = fields.into_iter().map(|field| (field.resource.clone(), object::parse_pointer(&field.path)));
        Self { fields: fields.collect(), secrets: Secrets::default() }
    }

    pub fn has_secrets(&self) -> bool {
        !self.secrets.is_empty()
    }

    pub fn call(&mut self, call: &mut RecordedCall, secret_values: &[&str]) {
        self.secrets.note_name(&call.input.release);
        self.secrets.note_name(&call.input.namespace);
        for pointer in secret_values {
            call.input.values.pointer_mut(pointer).into_iter().for_each(|value| self.conceal_all(value));
        }
        for text in call.files.values_mut() {
            let mut documents = crate::from_yaml(text, "").unwrap_or_default();
            let original = documents.clone();
            documents.iter_mut().for_each(|document| self.conceal_manifest(document));
            if documents != original {
                *text = yaml::to_yaml_documents(&documents);
            }
        }
        self.scrub_call(call);
    }

    pub fn effect<'a>(&mut self, effect: &'a Effect) -> Cow<'a, Effect> {
        let mut effect = Cow::Borrowed(effect);
        for scope in effect.scopes() {
            scope.namespace.iter().chain(&scope.name).for_each(|name| self.secrets.note_name(name));
        }
        if effect.as_write().is_some_and(|write| self.holds_secrets(&write.to.resource))
            && let Effect::Write(write) = effect.to_mut()
        {
            match &mut write.action {
                Action::Create(body) | Action::Merge(body) | Action::Apply(body) => {
                    self.conceal(&write.to.resource, body)
                }
                Action::JsonPatch(operations) => self.conceal_operations(&write.to.resource, operations),
                Action::Delete(_) => {}
            }
        }
        if self.has_secrets() {
            self.scrub_effect(effect.to_mut());
        }
        effect
    }

    /// Learns from an answer. What it returns is concealed but not scrubbed, which only a recording needs.
    pub fn answer<'a>(&mut self, effect: &Effect, answer: &'a Value) -> Cow<'a, Value> {
        objects_in(answer).iter().for_each(|(_, object)| self.secrets.note_name(object.name()));
        let (scopes, mut answer) = (effect.scopes(), Cow::Borrowed(answer));
        if scopes.iter().any(|scope| self.holds_secrets(&scope.resource)) {
            for (index, object) in objects_in_mut(answer.to_mut()) {
                scopes.get(index).into_iter().for_each(|scope| self.conceal(&scope.resource, object));
            }
        }
        answer
    }

    pub fn learn(&mut self, resource: &str, object: &Value) {
        self.secrets.note_name(object.name());
        if self.holds_secrets(resource) {
            self.conceal(resource, &mut object.clone());
        }
    }

    /// Makes an object fit for a diff. A string that holds marked secrets among other things is hidden whole.
    pub fn for_diff(&mut self, resource: &str, object: &mut Value) {
        self.conceal(resource, object);
        for (_, path) in self.fields.iter().filter(|(marked, _)| marked == resource) {
            let holder = (1..path.len()).find(|&depth| object::at(object, &path[..depth]).is_string());
            if let Some(Value::String(text)) =
                holder.and_then(|depth| object.pointer_mut(&object::pointer(&path[..depth])))
            {
                *text = self.secrets.plain(text);
            }
        }
        self.scrub_object(object);
    }

    pub fn event(&self, event: &mut Event) {
        event.texts_mut().into_iter().for_each(|text| self.scrub_text(text, Role::Data));
    }

    pub fn text(&self, text: &mut String) {
        self.scrub_text(text, Role::Data);
    }

    pub fn error(&self, error: &mut Error) {
        if let Error::Usage(text) | Error::Task(text) | Error::Diverged(text) = error {
            self.scrub_text(text, Role::Data);
        }
    }

    /// Scrubs all but the output, which is the product of a helper.
    pub fn outcome(&self, outcome: &mut Outcome) {
        let residue =
            outcome.residue.iter_mut().flat_map(|left| left.step.iter_mut().chain([&mut left.object, &mut left.why]));
        let texts = outcome.failure.iter_mut().chain(&mut outcome.step).chain(&mut outcome.warnings);
        texts.chain(&mut outcome.uncertain).chain(residue).for_each(|text| self.scrub_text(text, Role::Data));
    }

    pub fn output(&mut self, outcome: &mut Outcome) {
        for value in outcome.output.iter_mut().flat_map(crate::Output::values_mut) {
            self.conceal_manifest(value);
            self.scrub_object(value);
        }
    }

    pub(super) fn scrub_line(&self, line: &mut Line<'_>) {
        if !self.has_secrets() {
            return;
        }
        match line {
            Line::Header(header) => self.scrub_call(&mut header.call),
            Line::Effect { request, .. } => self.scrub_effect(request.to_mut()),
            Line::Answer { value, .. } => {
                objects_in_mut(value.to_mut()).into_iter().for_each(|(_, object)| self.scrub_object(object));
                let errors =
                    items_mut(Some(value.to_mut())).iter_mut().filter_map(|state| state.pointer_mut("/error/message"));
                errors.for_each(|message| self.scrub(message, Role::Data));
            }
            Line::Error { error, .. } => self.scrub_text(&mut error.message, Role::Data),
            Line::Note { note, .. } => self.event(note),
            Line::Outcome { outcome, .. } => self.outcome(outcome),
            Line::AuditOnly {} => {}
        }
    }

    fn holds_secrets(&self, resource: &str) -> bool {
        resource == "secrets" || self.fields.iter().any(|(marked, _)| marked == resource)
    }

    fn conceal(&mut self, resource: &str, object: &mut Value) {
        if resource == "secrets" {
            for (_, value) in object.get_mut("data").and_then(Value::as_object_mut).into_iter().flatten() {
                match value {
                    Value::String(encoded) => *encoded = self.secrets.encoded(encoded),
                    other => self.conceal_all(other),
                }
            }
            object.get_mut("stringData").into_iter().for_each(|data| self.conceal_all(data));
        }
        let marked = self.fields.iter().filter(|(marked, _)| marked == resource).map(|(_, path)| path.clone());
        for path in marked.collect::<Vec<_>>() {
            self.conceal_at(object, &path);
        }
        if self.holds_secrets(resource) {
            self.conceal_at(object, &["metadata", "annotations", LAST_APPLIED].map(str::to_owned));
        }
    }

    fn conceal_manifest(&mut self, manifest: &mut Value) {
        if manifest.kind() == "Secret" {
            self.conceal("secrets", manifest);
        }
        items_mut(manifest.get_mut("items")).iter_mut().for_each(|item| self.conceal_manifest(item));
    }

    /// Each value is put where its operation would put it, concealed there, and taken back.
    fn conceal_operations(&mut self, resource: &str, operations: &mut Value) {
        for operation in items_mut(Some(operations)) {
            let path = object::parse_pointer(operation["path"].as_str().unwrap_or_default());
            if let Some(value) = operation.get_mut("value").filter(|_| path.len() <= crate::limits::DEPTH) {
                let mut placed = object::nested(&path, value.take());
                self.conceal(resource, &mut placed);
                *value = object::at(&placed, &path).clone();
            }
        }
    }

    fn conceal_at(&mut self, value: &mut Value, path: &[String]) {
        match (value, path) {
            (value, []) => self.conceal_all(value),
            (Value::Object(fields), [key, rest @ ..]) => {
                fields.get_mut(key).into_iter().for_each(|v| self.conceal_at(v, rest))
            }
            (Value::Array(items), [index, rest @ ..]) => {
                let chosen = items.iter_mut().enumerate().filter(|(at, _)| index == "*" || *index == at.to_string());
                chosen.for_each(|(_, item)| self.conceal_at(item, rest));
            }
            (Value::String(text), _) => match crate::from_yaml(text, "").as_deref_mut() {
                Ok([document]) if document.is_object() => {
                    let original = document.clone();
                    self.conceal_at(document, path);
                    if *document != original {
                        self.scrub(document, Role::Data);
                        // Where the guest laid the text out, its layout must stay for a replay to match.
                        self.scrub_text(text, Role::Data);
                        if !crate::from_yaml(text, "").is_ok_and(|scrubbed| scrubbed == [document.clone()]) {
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
            Value::Array(items) => items.iter_mut().for_each(|item| self.conceal_all(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.conceal_all(field)),
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn scrub_call(&self, call: &mut RecordedCall) {
        self.scrub(&mut call.input.values, Role::Data);
        call.files.values_mut().for_each(|text| self.scrub_text(text, Role::Data));
    }

    fn scrub_effect(&self, effect: &mut Effect) {
        match effect {
            Effect::Discover(_) | Effect::DiscoverKind { .. } => {}
            Effect::Get(scope) | Effect::List { of: scope, .. } => self.scrub_scope(scope),
            Effect::Write(write) => {
                self.scrub_scope(&mut write.to);
                match &mut write.action {
                    Action::Create(body) | Action::Merge(body) | Action::Apply(body) => self.scrub_object(body),
                    Action::JsonPatch(operations) => {
                        let values =
                            items_mut(Some(operations)).iter_mut().filter_map(|operation| operation.get_mut("value"));
                        values.for_each(|value| self.scrub(value, Role::Data));
                    }
                    Action::Delete(_) => {}
                }
            }
            Effect::Wait(wait) => {
                for target in &mut wait.targets {
                    self.scrub_scope(&mut target.of);
                    target.values_mut().for_each(|value| self.scrub(value, Role::Data));
                }
            }
        }
    }

    fn scrub_scope(&self, scope: &mut Scope) {
        [&mut scope.name, &mut scope.labels, &mut scope.fields]
            .into_iter()
            .flatten()
            .for_each(|text| self.scrub_text(text, Role::Name));
    }

    fn scrub_object(&self, object: &mut Value) {
        let Value::Object(fields) = object else { return self.scrub(object, Role::Data) };
        for (key, value) in fields {
            let names = matches!(key.as_str(), "apiVersion" | "kind" | "metadata");
            self.scrub(value, if names { Role::Name } else { Role::Data });
            value.get_mut("annotations").filter(|_| names).into_iter().for_each(|notes| self.scrub(notes, Role::Data));
        }
    }

    fn scrub(&self, value: &mut Value, role: Role) {
        match value {
            Value::String(text) => self.scrub_text(text, role),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub(item, role)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.scrub(field, role));
                let keys = fields.keys().filter_map(|key| Some((key.clone(), self.secrets.scrubbed(key, Role::Name)?)));
                for (old, new) in keys.collect::<Vec<_>>() {
                    let value = fields.remove(&old).unwrap_or_default();
                    fields.insert(new, value);
                }
            }
            Value::Number(number) => {
                if let Some(placeholder) = self.secrets.scrubbed(&number.to_string(), role) {
                    *value = placeholder.into();
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn scrub_text(&self, text: &mut String, role: Role) {
        if let Some(scrubbed) = self.secrets.scrubbed(text, role) {
            *text = scrubbed;
        }
    }
}

#[cfg(test)]
#[path = "redact_tests.rs"]
mod tests;
