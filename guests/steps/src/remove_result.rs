//! The task `remove-result`, which the template library runs after an uninstall. It takes a helper's key out of the
//! object that holds it, and deletes the object only if that was made for results and holds nothing else.

use windlass_contract::argo;
use windlass_contract::json::items;
use windlass_contract::results::{ANNOTATION, Results, manager_of};
use windlass_sdk::feature;
use windlass_sdk::prelude::*;

use crate::node::Node;

const DATA: [Field; 2] = [Field::at("/data"), Field::at("/binaryData")];
const MANAGED_FIELDS: Field = Field::at("/metadata/managedFields");

pub fn needs(input: &Input) -> Result<Needs> {
    let (holder, _) = place(input)?;
    Ok(Needs::new()
        .reads_values(&["resource", "name", "key"])
        .requires(feature::KEEP_MANAGED_FIELDS)
        .allow(&[Get, Patch, Delete], &holder))
}

pub fn run(input: &Input) -> Result {
    let (holder, key) = place(input)?;
    if let Some(holder) = holder.keeping(&DATA).keeping(&[MANAGED_FIELDS]).get()? {
        let attempt = holder.write(|holder| Ok(removal(holder, &key, &input.release)));
        attempt.result?;
    }
    Ok(())
}

/// The object that holds the result, and its key there.
fn place(input: &Input) -> Result<(Objects, String)> {
    let values = Node::values(input);
    let resource = values.required("resource")?;
    let all = match resource.text()?.as_str() {
        "configmaps" => Objects::of("configmaps"),
        "secrets" => Objects::of("secrets"),
        _ => return Err(resource.refuse("must be `configmaps` or `secrets`")),
    };
    let name = values.required("name")?.text()?;
    Ok((
        all.within(&input.namespace).named(name),
        values.required("key")?.text()?,
    ))
}

/// There is nothing to do for a key that no helper stored, or that another release has stored since.
fn removal(holder: &Object, key: &str, release: &str) -> Option<Write> {
    let mut results = Results::of(holder);
    let origin = results.keys.remove(key)?;
    if !origin.release.is_empty() && origin.release != release {
        return None;
    }
    let mut keys = DATA.iter().flat_map(|&field| keys_of(&holder[field]));
    if results.made && keys.all(|held| held == key) {
        return Some(holder.delete());
    }
    let annotation = (!results.keys.is_empty()).then(|| results.to_text());
    let labels: Value = own_labels(holder, key)
        .map(|label| (label, Value::Null))
        .collect();
    let mut metadata = json!({"annotations": {ANNOTATION: annotation}, "labels": labels});
    for (annotation, options) in argo::without_marks(holder) {
        if results.keys.is_empty() && results.marked.contains(annotation) {
            metadata["annotations"][annotation] = options.into();
        }
    }
    Some(holder.patch(json!({"metadata": metadata, "data": {key: null}})))
}

/// The labels that were stored with this key, and that nobody else has set too.
fn own_labels<'a>(holder: &'a Object, key: &str) -> impl Iterator<Item = &'a str> {
    let manager = manager_of(key);
    keys_of(&holder[Field::at("/metadata/labels")]).filter(move |label| {
        let step = format!("f:{label}");
        let owners = items(&holder[MANAGED_FIELDS]).iter().filter(|entry| {
            entry["fieldsV1"]["f:metadata"]["f:labels"]
                .get(&step)
                .is_some()
        });
        owners
            .map(|entry| entry["manager"].as_str())
            .eq([Some(manager.as_str())])
    })
}

fn keys_of(map: &Value) -> impl Iterator<Item = &str> {
    map.as_object()
        .into_iter()
        .flatten()
        .map(|(key, _)| key.as_str())
}
