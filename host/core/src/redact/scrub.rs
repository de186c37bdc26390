//! Where a call, an effect and an answer have texts, and what each of them is.

use serde_json::Value;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::local::Local;
use windlass_contract::scope::Scope;
use windlass_contract::write::Action;

use crate::object::items_mut;
use crate::record::format::RecordedCall;
use crate::redact::secrets::Role;

/// Gives what takes a text's place, if anything does.
pub type Edit<'a> = dyn FnMut(&str, Role) -> Option<String> + 'a;

pub fn call(call: &mut RecordedCall, edit: &mut Edit<'_>) {
    value(&mut call.input.values, Role::Data, edit);
    for file in call.files.values_mut() {
        text(file, Role::Data, edit);
    }
}

pub fn answer(answer: &mut Answer, edit: &mut Edit<'_>) {
    for found in answer.objects_mut().into_iter().flatten() {
        object(found, edit);
    }
    match answer {
        // A certificate is no secret, until a Secret turns out to hold it.
        Answer::Certificate(made) => text(&mut made.cert, Role::Data, edit),
        Answer::Contents(read) => {
            let names = read.dns_names.iter_mut().chain(&mut read.ips);
            for name in names.chain([&mut read.subject]) {
                text(name, Role::Name, edit);
            }
        }
        Answer::Accepted(stub) => object(stub, edit),
        Answer::Response(response) => text(&mut response.body, Role::Data, edit),
        _ => {}
    }
}

/// The errors of a wait's targets.
pub fn messages_of(answer: &mut Answer) -> Vec<&mut String> {
    let Answer::Targets(states) = answer else {
        return Vec::new();
    };
    let errors = states.iter_mut().filter_map(|state| state.error.as_mut());
    errors.map(|error| &mut error.message).collect()
}

pub fn effect(effect: &mut Effect, edit: &mut Edit<'_>) {
    match effect {
        Effect::Discover(_)
        | Effect::DiscoverKind { .. }
        | Effect::DiscoverGroup { .. }
        | Effect::DiscoverField { .. }
        | Effect::Local(
            Local::Now | Local::Sleep { .. } | Local::RandomBytes { .. } | Local::NameSuffix,
        ) => {}
        Effect::Local(Local::RandomText { alphabet, .. }) => {
            if let Some(alphabet) = alphabet {
                text(alphabet, Role::Data, edit);
            }
        }
        Effect::Local(Local::Inspect(request)) => {
            for pem in request.authorities.iter_mut().chain([&mut request.cert]) {
                text(pem, Role::Data, edit);
            }
        }
        Effect::Probe(probe) => {
            scope(&mut probe.of, edit);
            for given in probe.contains.iter_mut().chain([&mut probe.path]) {
                text(given, Role::Data, edit);
            }
        }
        Effect::Local(Local::Certificate(request)) => {
            text(&mut request.name, Role::Name, edit);
            for name in request.dns_names.iter_mut().chain(&mut request.ips) {
                text(name, Role::Name, edit);
            }
            if let Some(authority) = &mut request.signed_by {
                text(&mut authority.cert, Role::Data, edit);
            }
        }
        Effect::Get(of) | Effect::List { of, .. } => scope(of, edit),
        Effect::Write(write) | Effect::DryRun(write) => {
            scope(&mut write.to, edit);
            match &mut write.action {
                Action::Create(body) | Action::Merge(body) | Action::Apply(body) => {
                    object(body, edit);
                }
                Action::JsonPatch(operations) => {
                    for operation in items_mut(Some(operations)) {
                        for (key, role) in [("path", Role::Name), ("value", Role::Data)] {
                            if let Some(field) = operation.get_mut(key) {
                                value(field, role, edit);
                            }
                        }
                    }
                }
                Action::Delete(_) => {}
            }
        }
        Effect::Wait(wait) => {
            for target in &mut wait.targets {
                scope(&mut target.of, edit);
                for test in target.tests_mut() {
                    test.edit_operands(|operand| value(operand, Role::Data, edit));
                }
            }
        }
    }
}

fn scope(scope: &mut Scope, edit: &mut Edit<'_>) {
    let names = [&mut scope.name, &mut scope.labels, &mut scope.fields];
    for name in names.into_iter().flatten() {
        text(name, Role::Name, edit);
    }
}

pub fn object(object: &mut Value, edit: &mut Edit<'_>) {
    let Value::Object(fields) = object else {
        return value(object, Role::Data, edit);
    };
    for (key, field) in fields {
        if matches!(key.as_str(), "apiVersion" | "kind" | "metadata") {
            if let Some(annotations) = field.get_mut("annotations") {
                value(annotations, Role::Data, edit);
            }
            value(field, Role::Name, edit);
        } else {
            value(field, Role::Data, edit);
        }
    }
}

pub fn value(any: &mut Value, role: Role, edit: &mut Edit<'_>) {
    match any {
        Value::String(string) => text(string, role, edit),
        Value::Array(items) => {
            for item in items {
                value(item, role, edit);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                value(field, role, edit);
            }
            let keys = fields
                .keys()
                .filter_map(|key| Some((key.clone(), edit(key, Role::Name)?)));
            for (old, new) in keys.collect::<Vec<_>>() {
                let field = fields.remove(&old).unwrap_or_default();
                fields.insert(new, field);
            }
        }
        Value::Number(number) => {
            if let Some(placeholder) = edit(&number.to_string(), role) {
                *any = placeholder.into();
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

pub fn text(text: &mut String, role: Role, edit: &mut Edit<'_>) {
    if let Some(edited) = edit(text, role) {
        *text = edited;
    }
}
