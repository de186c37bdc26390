//! Sets of fields, as `managedFields` names them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use windlass_contract::json::items;

use crate::store::schema::Schema;

/// The steps to a field: `f:NAME` into a map, `k:KEYS` into a keyed list, `v:VALUE` into a set.
pub type Field = Vec<String>;
pub type FieldSet = BTreeSet<Field>;

/// How two objects differ.
#[derive(Default)]
pub struct Difference {
    /// The fields that are new, or have another value.
    pub set: FieldSet,
    pub removed: FieldSet,
}

/// Reads the `fieldsV1` of an entry of `managedFields`.
pub fn parse(tree: &Value) -> FieldSet {
    fn walk(tree: &Value, field: &mut Field, found: &mut FieldSet) {
        let steps = tree.as_object().into_iter().flatten();
        if steps.clone().next().is_none() || tree.get(".").is_some() {
            found.insert(field.clone());
        }
        for (step, below) in steps.filter(|(step, _)| *step != ".") {
            field.push(respelt(step));
            walk(below, field, found);
            field.pop();
        }
    }
    let mut found = FieldSet::new();
    walk(tree, &mut Field::new(), &mut found);
    found.remove(&Field::new());
    found
}

/// Writes the `fieldsV1` of an entry of `managedFields`.
pub fn tree(set: &FieldSet) -> Value {
    let mut tree = json!({});
    // A field comes after those below it, so it is known by then whether it has any.
    for field in set.iter().rev() {
        match field.iter().fold(&mut tree, |node, step| &mut node[step]) {
            Value::Object(below) => _ = below.insert(".".into(), json!({})),
            leaf => *leaf = json!({}),
        }
    }
    tree
}

/// A step with its JSON as it is written here. Go escapes more characters.
fn respelt(step: &str) -> String {
    if let Some((kind @ ("k" | "v"), json)) = step.split_once(':')
        && let Ok(value) = serde_json::from_str::<Value>(json)
    {
        return format!("{kind}:{value}");
    }
    step.to_owned()
}

/// The fields that whoever applies `body` comes to own.
pub fn applied(schema: Schema, body: &Value) -> FieldSet {
    fn walk(schema: Schema, value: &Value, field: &mut Field, found: &mut FieldSet) {
        for (step, (part_schema, part)) in parts(schema, value).unwrap_or_default() {
            // A field that the schema names is only the way to those below it.
            let is_on_the_way = is_named(schema, &step)
                && is_granular(part_schema, part)
                && !part.as_object().is_some_and(serde_json::Map::is_empty);
            field.push(step);
            if !is_on_the_way {
                found.insert(field.clone());
            }
            walk(part_schema, part, field, found);
            field.pop();
        }
    }
    let mut found = FieldSet::new();
    walk(schema, body, &mut Field::new(), &mut found);
    found.retain(|field| can_be_owned(field));
    found
}

impl Difference {
    pub fn between(schema: Schema, old: &Value, new: &Value) -> Self {
        let mut difference = Self::default();
        difference.compare(schema, Some(old), Some(new), &mut Field::new());
        difference.set.retain(|field| can_be_owned(field));
        difference
    }

    fn compare(
        &mut self,
        schema: Schema,
        old: Option<&Value>,
        new: Option<&Value>,
        at: &mut Field,
    ) {
        if old == new {
            return;
        }
        let [old_parts, new_parts] = [old, new].map(|side| parts(schema, side?));
        if new.is_none() {
            self.removed.insert(at.clone());
        } else if old_parts.is_none() || new_parts.is_none() {
            self.set.insert(at.clone());
        }
        let mut old_parts = old_parts.unwrap_or_default();
        for (step, (schema, new)) in new_parts.unwrap_or_default() {
            let old = old_parts.remove(&step).map(|(_, old)| old);
            at.push(step);
            self.compare(schema, old, Some(new), at);
            at.pop();
        }
        for (step, (schema, old)) in old_parts {
            at.push(step);
            self.compare(schema, Some(old), None, at);
            at.pop();
        }
    }
}

/// Whether a set has this field, or one below it.
pub fn reaches(set: &FieldSet, field: &Field) -> bool {
    set.range::<Field, _>(field..)
        .next()
        .is_some_and(|next| next.starts_with(field))
}

/// A field as the server's messages write it, such as `.spec.containers[{"name":"a"}].image`.
pub fn show(field: &Field) -> String {
    let show_step = |step: &String| match step.split_once(':') {
        Some(("f", name)) => format!(".{name}"),
        Some((_, key)) => format!("[{key}]"),
        None => step.clone(),
    };
    field.iter().map(show_step).collect()
}

/// Whether the parts of a value have owners of their own.
pub fn is_granular(schema: Schema, value: &Value) -> bool {
    schema.granular_map(value).is_some() || (value.is_array() && schema.is_keyed_list())
}

fn is_named(schema: Schema, step: &str) -> bool {
    step.strip_prefix("f:").is_some_and(|key| schema.names(key))
}

/// The parts of a granular value, by the step to each.
fn parts<'s, 'v>(
    schema: Schema<'s>,
    value: &'v Value,
) -> Option<BTreeMap<String, (Schema<'s>, &'v Value)>> {
    if !is_granular(schema, value) {
        return None;
    }
    let fields = value.as_object().into_iter().flatten();
    let fields = fields.map(|(key, it)| (format!("f:{key}"), (schema.field_or_untyped(key), it)));
    let listed = items(value).iter();
    let listed = listed.map(|item| (schema.key_of(item), (schema.item(), item)));
    Some(fields.chain(listed).collect())
}

/// Nobody owns what says which object this is, or what the server assigns.
fn can_be_owned(field: &[String]) -> bool {
    match field {
        [] => false,
        [only] => !matches!(only.as_str(), "f:apiVersion" | "f:kind" | "f:metadata"),
        [first, second, ..] if first == "f:metadata" => matches!(
            second.as_str(),
            "f:annotations" | "f:finalizers" | "f:generateName" | "f:labels" | "f:ownerReferences"
        ),
        _ => true,
    }
}
