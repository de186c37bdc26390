//! Creating and patching, with the checks that an apiserver makes of any kind.

use serde_json::{Value, json};
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::names::{is_label_key, is_label_value};
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Subresource;
use windlass_contract::write::{Action, Write};

use crate::object::{self, CRDS};
use crate::resource::Resource;
use crate::store::conform::{self, Duplicates, refuse};
use crate::store::definitions::Definitions;
use crate::store::key::Key;
use crate::store::managers::{Managers, Ownership};
use crate::store::objects::{Store, no_such_object, scale_of};
use crate::store::schema::Schema;
use crate::store::{assigned, constraints, immutable, validity};

/// The metadata that the server keeps, whatever a write says.
const SERVERS_OWN: [&str; 5] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
];

impl Store {
    pub fn write(&mut self, api: &Resource, write: &Write) -> EffectResult<Value> {
        self.write_with(api, write, None)
    }

    /// Writes by the schemas that a server has published, where they have the kind.
    pub fn write_with(
        &mut self,
        api: &Resource,
        write: &Write,
        published: Option<&Definitions>,
    ) -> EffectResult<Value> {
        api.check_write(write)?;
        let crd = self.crd_of(api);
        let schema = || Schema::of(api, crd.as_deref(), published);
        let key = Key::at(&write.to);
        let written = match (&write.action, self.object(&key)) {
            (Action::Create(_), Some(_)) => {
                return Err(Reason::Conflict.because("the object exists already"));
            }
            (Action::Apply(_), None) if write.uid.is_some() => {
                return Err(Reason::Conflict.because("no object has that uid"));
            }
            (Action::Create(body) | Action::Apply(body), None)
                if write.to.subresource.is_none() =>
            {
                self.create(api, schema(), write, &key, body)?
            }
            (_, None) => return Err(no_such_object()),
            (action, Some(current)) => {
                check_preconditions(
                    current,
                    write.uid.as_deref(),
                    write.resource_version.as_deref(),
                )?;
                match action {
                    Action::Delete(propagation) => {
                        self.delete(&key, *propagation);
                        Value::Null
                    }
                    _ => self.patch(api, schema(), write, &key, current.clone())?,
                }
            }
        };
        self.written = true;
        Ok(api.receipt(write, self.with_managed_fields(api, &write.to, written)))
    }

    /// Answers as the write would be answered, and changes nothing.
    pub fn dry_run(
        &self,
        api: &Resource,
        write: &Write,
        published: Option<&Definitions>,
    ) -> EffectResult<Value> {
        self.clone().write_with(api, write, published)?;
        Ok(api.stub(&write.to))
    }

    fn create(
        &mut self,
        api: &Resource,
        schema: Schema,
        write: &Write,
        key: &Key,
        body: &Value,
    ) -> EffectResult<Value> {
        let namespace = Key::new("namespaces", "", &key.namespace);
        if self.object(&namespace).is_some_and(Value::is_terminating) {
            return Err(Reason::Forbidden.because("its namespace is being deleted"));
        }
        if self.has_deleted(&namespace) {
            return Err(Reason::NotFound.because("its namespace has been deleted"));
        }
        let mut object = api.complete(&write.to, body);
        conform::check(schema, &Value::Null, &object, duplicates(write))?;
        if object.api_version() != api.api_version() || object.kind() != api.kind {
            return Err(Reason::Invalid.because(format_args!(
                "the body is no {} {}",
                api.api_version(),
                api.kind
            )));
        }
        let is_apply = matches!(write.action, Action::Apply(_));
        if !is_apply && !object.resource_version().is_empty() {
            return Err(Reason::Invalid
                .because("metadata.resourceVersion: must not be set on a new object"));
        }
        // A kind with no schema may be served by anything, under any names.
        if schema.json_type().is_some() {
            refuse(validity::flaw_of_name(&api.resource, &object))?;
        }
        for field in SERVERS_OWN {
            object::remove(&mut object, "/metadata", field);
        }
        if api.has_status {
            object::remove(&mut object, "", "status");
        }
        let mut managers = Managers::none();
        if is_apply {
            object = managers.apply(schema, &json!({}), &object, write)?;
        }
        let mut object = as_stored(api, schema, &Value::Null, object)?;
        if !is_apply {
            managers.update(schema, &json!({}), &object, write);
        }
        managers.settle(write, &object);
        self.managers
            .insert(key.clone(), Ownership::Tracked(managers.into()));
        assigned::complete(&api.resource, &mut object, self.now());
        let identity = json!({"metadata": {"uid": self.new_uid(key), "generation": 1}});
        self.put(key, Some(object::merged(object, &identity)));
        Ok(self.object(key).cloned().unwrap_or_default())
    }

    fn patch(
        &mut self,
        api: &Resource,
        schema: Schema,
        write: &Write,
        key: &Key,
        current: Value,
    ) -> EffectResult<Value> {
        let mut managers = self
            .managers
            .get(key)
            .map(Ownership::managers)
            .unwrap_or_default();
        let mut next = if let Action::Apply(body) = &write.action {
            let body = api.complete(&write.to, body);
            check_written(schema, write, &current, &body)?;
            let part = with_part_of(api, write, json!({}), body);
            managers.apply(schema, &current, &part, write)?
        } else {
            let patched = patched(write, &current)?;
            check_written(schema, write, &current, &patched)?;
            with_part_of(api, write, current.clone(), patched)
        };
        if (next.namespace(), next.name()) != (current.namespace(), current.name()) {
            return Err(Reason::Invalid.because("a patch cannot rename an object"));
        }
        for field in SERVERS_OWN {
            copy_field(&mut next["metadata"], field, &current["metadata"]);
        }
        next = as_stored(api, schema, &current, next)?;
        refuse(immutable::flaw(&api.resource, &current, &next))?;
        if current.is_terminating()
            && next
                .finalizers()
                .iter()
                .any(|new| !current.finalizers().contains(new))
        {
            return Err(Reason::Invalid
                .because("no finalizer can be added to an object that is being deleted"));
        }

        if !matches!(write.action, Action::Apply(_)) {
            managers.update(schema, &current, &next, write);
        }
        if write.to.subresource != Some(Subresource::Status) {
            managers.settle(write, &next);
        }
        self.managers
            .insert(key.clone(), Ownership::Tracked(managers.into()));
        if api.resource == CRDS {
            assigned::note_storage_version(&mut next);
        }
        if next == current {
            return Ok(current);
        }
        let is_spec =
            |field: &&String| *field != "metadata" && !(api.has_status && *field == "status");
        let fields = [&current, &next]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|object| object.keys());
        let spec_changed = fields
            .filter(is_spec)
            .any(|field| current[field] != next[field]);
        if spec_changed && let Some(generation) = current["metadata"]["generation"].as_u64() {
            next["metadata"]["generation"] = generation.saturating_add(1).into();
        }
        self.put(key, Some(next));
        let written = self.object(key).cloned().unwrap_or_default();
        self.settle(key);
        Ok(written)
    }
}

/// The object, or its scale, after a merge patch or a JSON patch.
fn patched(write: &Write, current: &Value) -> EffectResult<Value> {
    let mut patched = match write.to.subresource {
        Some(Subresource::Scale) => scale_of(current),
        _ => current.clone(),
    };
    let Action::JsonPatch(operations) = &write.action else {
        let patch = write.action.body().unwrap_or(&Value::Null);
        return Ok(object::merged(patched, patch));
    };
    let operations: json_patch::Patch =
        serde_json::from_value(operations.clone()).unwrap_or_default();
    match json_patch::patch(&mut patched, &operations) {
        Ok(()) => Ok(patched),
        Err(error) if error.operation < write.action.leading_tests().len() => {
            Err(Reason::Conflict.because(error))
        }
        Err(error) => Err(Reason::Invalid.because(error)),
    }
}

/// Holds what a write makes of an object to the schema, and to the uid and version that it names.
fn check_written(
    schema: Schema,
    write: &Write,
    current: &Value,
    written: &Value,
) -> EffectResult<()> {
    if write.to.subresource != Some(Subresource::Scale) {
        conform::check(schema, current, written, duplicates(write))?;
    }
    let given = |field| Some(written.meta(field)).filter(|value| !value.is_empty());
    check_preconditions(current, given("uid"), given("resourceVersion"))
}

fn duplicates(write: &Write) -> Duplicates {
    match write.action {
        Action::Apply(_) => Duplicates::Refused,
        _ => Duplicates::WhereBuiltIn,
    }
}

/// `base`, with the part of `written` that the write's subresource, or lack of one, can change.
fn with_part_of(api: &Resource, write: &Write, mut base: Value, mut written: Value) -> Value {
    match write.to.subresource {
        Some(Subresource::Scale) => {
            let replicas = json!({"spec": {"replicas": written["spec"]["replicas"]}});
            object::merged(base, &replicas)
        }
        Some(Subresource::Status) => {
            copy_field(&mut base, "status", &written);
            base
        }
        Some(Subresource::Finalizers | Subresource::Proxy) | None => {
            if api.has_status {
                copy_field(&mut written, "status", &base);
            }
            written
        }
    }
}

fn as_stored(api: &Resource, schema: Schema, old: &Value, mut new: Value) -> EffectResult<Value> {
    conform::normalize(schema, old, &mut new);
    let new = tidy(object::as_stored(&api.resource, new))?;
    refuse(constraints::flaw(schema, old, &new))?;
    refuse(validity::flaw(&api.resource, old, &new))?;
    Ok(new)
}

fn check_preconditions(
    current: &Value,
    uid: Option<&str>,
    version: Option<&str>,
) -> EffectResult<()> {
    if uid.is_some_and(|uid| uid != current.uid()) {
        return Err(Reason::Conflict.because("another object has taken the name"));
    }
    if version.is_some_and(|version| version != current.resource_version()) {
        return Err(Reason::Conflict.because("the object has been modified"));
    }
    Ok(())
}

/// Makes a field of a map as `source` has it.
fn copy_field(map: &mut Value, key: &str, source: &Value) {
    let Some(map) = map.as_object_mut() else {
        return;
    };
    match source.get(key) {
        Some(value) => map.insert(key.to_owned(), value.clone()),
        None => map.remove(key),
    };
}

/// Checks the labels and annotations, and drops empty metadata as the server does.
fn tidy(mut object: Value) -> EffectResult<Value> {
    let is_label = |key: &str, value: &str| is_label_key(key) && is_label_value(value);
    // Unlike a label's, an annotation's prefix may have capitals.
    let is_annotation = |key: &str, _: &str| is_label_key(&key.to_ascii_lowercase());
    for (field, is_sound) in [
        ("labels", is_label as fn(&str, &str) -> bool),
        ("annotations", is_annotation),
    ] {
        let mut entries = object["metadata"][field].as_object().into_iter().flatten();
        if let Some((key, _)) =
            entries.find(|(key, value)| !value.as_str().is_some_and(|value| is_sound(key, value)))
        {
            return Err(Reason::Invalid.because(format_args!(
                "metadata.{field}: {key:?} has an invalid key or value"
            )));
        }
    }
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.retain(|_, value| !object::is_blank(value));
    }
    Ok(object)
}
