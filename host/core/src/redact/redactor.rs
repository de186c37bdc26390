//! The one door to redaction: a method for each thing that leaves a run.
//!
//! What the cluster or the caller gave is scrubbed of whole secrets. What the guest made is scrubbed
//! of their parts too, since only the guest can have cut one.

use std::borrow::Cow;

use serde_json::{Value, json};
use windlass_contract::answer::Answer;
use windlass_contract::description::SecretField;
use windlass_contract::effect::{Effect, Secrecy};
use windlass_contract::json::{is_digits, parse_pointer, pointer};
use windlass_contract::object::ObjectExt;

use crate::error::Error;
use crate::event::Event;
use crate::outcome::{Outcome, Output};
use crate::record::format::{Line, RecordedCall};
use crate::redact::conceal::Concealer;
use crate::redact::credentials::{Place, Standing, visit_leaves};
use crate::redact::placeholder::Placeholder;
use crate::redact::scrub;
use crate::redact::secrets::{NAME, Role, Secrets};
use crate::yaml::{self, from_yaml};

/// Takes the place of a message once the budget is used up.
const WITHHELD: &str =
    "(withheld: the run has met too many secrets to tell whether this holds one)";

/// Learns a run's secrets as they pass, and replaces them with placeholders.
#[derive(Clone, Default)]
pub struct Redactor {
    concealer: Concealer,
}

impl Redactor {
    /// A redactor for Secrets, for credentials, and for the fields that are marked secret.
    pub fn new<'a>(fields: impl IntoIterator<Item = &'a SecretField>) -> Self {
        let fields = fields
            .into_iter()
            .map(|field| (field.resource.clone(), parse_pointer(&field.path)))
            .collect();
        Self {
            concealer: Concealer {
                fields,
                secrets: Secrets::default(),
            },
        }
    }

    pub fn has_secrets(&self) -> bool {
        !self.secrets().is_empty()
    }

    /// Whether there were more secrets than can be remembered, so that texts are withheld.
    pub fn withholds(&self) -> bool {
        self.secrets().is_full()
    }

    /// Redacts a call's values and files. `secret_values` are JSON pointers into the values.
    pub fn call(&mut self, call: &mut RecordedCall, secret_values: &[impl AsRef<str>]) {
        self.note_names_of(call);
        let values = &mut call.input.values;
        for pointer in secret_values {
            self.concealer
                .conceal_at(values, &parse_pointer(pointer.as_ref()));
        }
        self.concealer.conceal_credentials(values);
        for (path, text) in &mut call.files {
            self.conceal_file(path, text);
        }
        scrub::call(call, &mut self.wholes());
    }

    /// Learns from an effect, and returns it redacted.
    pub fn effect<'a>(&mut self, effect: &'a Effect) -> Cow<'a, Effect> {
        for scope in effect.scopes() {
            for name in [&scope.namespace, &scope.name].into_iter().flatten() {
                self.note_name(name);
            }
        }
        let mut redacted = Cow::Borrowed(effect);
        let only_reads = matches!(effect, Effect::Get(_) | Effect::List { .. });
        if effect.profile().secrecy != Secrecy::Nowhere && !only_reads {
            self.concealer.conceal_effect(redacted.to_mut());
        }
        if self.has_secrets() {
            scrub::effect(redacted.to_mut(), &mut self.parts());
        }
        redacted
    }

    /// Learns from an answer. What it returns is concealed but not scrubbed, which only a recording
    /// needs.
    pub fn answer<'a>(&mut self, effect: &Effect, answer: &'a Answer) -> Cow<'a, Answer> {
        let mut has_secrets = matches!(
            effect.profile().secrecy,
            Secrecy::InWhatIsMade | Secrecy::InTexts
        );
        for (scope, objects) in effect.scopes().into_iter().zip(answer.objects()) {
            for object in objects {
                self.note_name(object.name());
                self.note_name(object.namespace());
                has_secrets = has_secrets || self.concealer.concerns(&scope.resource, object);
            }
        }
        let mut concealed = Cow::Borrowed(answer);
        if has_secrets {
            self.concealer.conceal_answer(effect, concealed.to_mut());
        }
        concealed
    }

    /// Learns the secrets of an object that no effect has shown.
    pub fn learn(&mut self, resource: &str, object: &Value) {
        self.note_name(object.name());
        if self.concealer.concerns(resource, object) {
            self.concealer.conceal(resource, &mut object.clone());
        }
    }

    /// Makes an object fit for a diff. A string that holds marked secrets among other things is
    /// hidden whole.
    pub fn for_diff(&mut self, resource: &str, object: &mut Value) {
        self.note_name(object.name());
        self.note_name(object.namespace());
        self.concealer.conceal(resource, object);
        let Concealer { fields, secrets } = &mut self.concealer;
        for (_, path) in fields.iter().filter(|(marked, _)| marked == resource) {
            for depth in 1..path.len() {
                if let Some(Value::String(text)) = object.pointer_mut(&pointer(&path[..depth])) {
                    *text = secrets.plain(text);
                }
            }
        }
        scrub::object(object, &mut self.wholes());
    }

    /// Redacts a helper's output, for a recording or a message.
    pub fn output(&mut self, outcome: &mut Outcome) {
        if let Some(output) = &mut outcome.output {
            self.redact_output(output);
        }
    }

    /// A pointer to the first place at which a helper's output holds a secret, or might for all that is remembered.
    pub fn secret_in(&mut self, output: &Output) -> Option<String> {
        let mut redacted = output.clone();
        self.redact_output(&mut redacted);
        let (plain, redacted) = (json!(output), json!(redacted));
        let mut first = None;
        visit_leaves(&plain, &mut |place, leaf, _| {
            if first.is_none() && redacted.pointer(&place.pointer()) != Some(leaf) {
                first = Some(place.pointer());
            }
        });
        (plain != redacted).then(|| first.unwrap_or("/".into()))
    }

    /// Scrubs a message, or withholds all of it but the `file:line` that it begins with.
    pub fn text(&self, text: &mut String) {
        if !self.withholds() || text.is_empty() {
            return self.secrets().scrub_message(text);
        }
        let is_place = |place: &str| {
            let place = place.rsplit_once(':');
            place.is_some_and(|(file, line)| self.secrets().is_name(file) && is_digits(line))
        };
        *text = match text.split_once(": ") {
            Some((place, _)) if is_place(place) => format!("{place}: {WITHHELD}"),
            _ => WITHHELD.to_owned(),
        };
    }

    /// The names of objects are never withheld, so that a log still tells what was written.
    pub fn event(&self, event: &mut Event) {
        match event {
            Event::Wrote { object, .. } | Event::Waiting { what: object, .. } => {
                self.scrub_all([object]);
            }
            Event::Residue { object, why: text }
            | Event::Diff {
                object, diff: text, ..
            } => {
                self.scrub_all([object]);
                self.text(text);
            }
            other => other.texts_mut().into_iter().for_each(|it| self.text(it)),
        }
    }

    pub fn error(&self, error: &mut Error) {
        if let Error::Usage(text) | Error::Task(text) | Error::Diverged(text) = error {
            self.text(text);
        }
    }

    /// Redacts all of an outcome but its output, which is the product of a helper.
    pub fn outcome(&self, outcome: &mut Outcome) {
        outcome.failure.iter_mut().for_each(|it| self.text(it));
        self.scrub_outcome(outcome);
    }

    /// Withholds the cluster's texts in a new line of a recording, if the budget is used up. They
    /// may repeat what the guest wrote.
    pub fn withhold_in(&self, line: &mut Line<'_>) {
        if !self.withholds() {
            return;
        }
        let messages = match line {
            Line::Answer {
                value, warnings, ..
            } => {
                scrub::answer(value.to_mut(), &mut withheld);
                let errors = scrub::messages_of(value.to_mut());
                errors.into_iter().chain(warnings).collect()
            }
            Line::Error {
                error, warnings, ..
            } => warnings.iter_mut().chain([&mut error.message]).collect(),
            _ => Vec::new(),
        };
        messages.into_iter().for_each(|it| self.text(it));
    }

    /// Scrubs a line of a recording.
    pub fn scrub_line(&self, line: &mut Line<'_>) {
        if !self.has_secrets() {
            return;
        }
        match line {
            Line::Header(header) => scrub::call(&mut header.call, &mut self.wholes()),
            Line::Effect { request, .. } => scrub::effect(request.to_mut(), &mut self.wholes()),
            Line::Answer {
                value, warnings, ..
            } => {
                self.scrub_all(warnings);
                self.scrub_all(scrub::messages_of(value.to_mut()));
                scrub::answer(value.to_mut(), &mut self.wholes());
            }
            Line::Error {
                error, warnings, ..
            } => self.scrub_all(warnings.iter_mut().chain([&mut error.message])),
            Line::Note { note, .. } => self.scrub_all(note.texts_mut()),
            Line::Outcome { outcome, .. } => self.scrub_outcome(outcome),
            Line::AuditOnly {} => {}
        }
    }

    /// A password may equal a name that a step or a rule has, which a replay needs as it is. A long one does so
    /// only because it was copied there, so it stays secret.
    fn note_names_of(&mut self, call: &RecordedCall) {
        let input = &call.input;
        for name in call.files.keys().chain([&input.release, &input.namespace]) {
            self.note_name(name);
        }
        visit_leaves(&input.values, &mut |place, leaf, standing| {
            let place = match place {
                Place::Item(list, _) => *list,
                other => other,
            };
            let text = leaf.as_str().unwrap_or_default();
            let may_be_chance = match place {
                Place::Field(_, "resource" | "verbs") => true,
                Place::Field(_, "name" | "namespace") => text.len() < NAME,
                _ => false,
            };
            if may_be_chance && standing == Standing::Open {
                self.note_name(text);
            }
        });
    }

    fn conceal_file(&mut self, path: &str, text: &mut String) {
        let mut documents = from_yaml(text, "").unwrap_or_default();
        let original = documents.clone();
        for document in &mut documents {
            self.concealer.conceal_manifest(document);
        }
        if documents != original {
            *text = yaml::to_yaml_documents(&documents);
        }
        // In a script, `password = other` names a variable.
        if !path.ends_with(".star") {
            self.concealer.secrets.learn_within(text);
        }
    }

    fn redact_output(&mut self, output: &mut Output) {
        for value in output.values_mut() {
            self.concealer.conceal_manifest(value);
            self.concealer.conceal_credentials(value);
        }
        if !self.has_secrets() {
            return;
        }
        match output {
            Output::Value(value) => scrub::value(value, Role::Data, &mut self.parts()),
            Output::Objects(objects) => {
                for object in objects {
                    scrub::object(object, &mut self.parts());
                }
            }
        }
    }

    fn scrub_outcome(&self, outcome: &mut Outcome) {
        self.scrub_all(&mut outcome.failure);
        self.scrub_all(&mut outcome.step);
        self.scrub_all(&mut outcome.warnings);
        self.scrub_all(&mut outcome.uncertain);
        for residue in &mut outcome.residue {
            self.scrub_all(&mut residue.step);
            self.scrub_all([&mut residue.object, &mut residue.why]);
        }
    }

    fn scrub_all<'a>(&self, messages: impl IntoIterator<Item = &'a mut String>) {
        for message in messages {
            self.secrets().scrub_message(message);
        }
    }

    /// The edit for what the cluster or the caller gave.
    fn wholes(&self) -> impl FnMut(&str, Role) -> Option<String> {
        |text, role| self.secrets().without_wholes(text, role)
    }

    /// The edit for what the guest made.
    fn parts(&mut self) -> impl FnMut(&str, Role) -> Option<String> {
        let secrets = &mut self.concealer.secrets;
        |text, role| {
            let unread = secrets.is_full().then(|| withheld(text, role)).flatten();
            unread.or_else(|| secrets.without_parts(text, role))
        }
    }

    fn note_name(&mut self, name: &str) {
        self.concealer.secrets.note_name(name);
    }

    fn secrets(&self) -> &Secrets {
        &self.concealer.secrets
    }
}

/// The edit that leaves only names and placeholders.
fn withheld(text: &str, role: Role) -> Option<String> {
    let stays = role == Role::Name || text.is_empty() || Placeholder::parse(text).is_some();
    (!stays).then(|| Placeholder::UNNUMBERED.text())
}
