//! Making room for the settings in a chart's `values.schema.json`. The file is its author's, so text is only inserted.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use percent_encoding::percent_decode_str;
use serde::de::IgnoredAny;
use serde_json::json;

/// The library checks the settings itself, and names what is wrong with them.
const SETTINGS: &str =
    r#"{"type": "object", "description": "Settings of the Jobs that run the chart's hooks"}"#;

#[derive(Default)]
pub struct Opened {
    pub text: String,
    /// The keys that the schema did not allow before, in backticks.
    pub added: Vec<String>,
    /// Why it may still refuse them.
    pub doubts: BTreeSet<String>,
}

/// Lets the schema take `key`, and with `in_global` also `global.KEY`, wherever it would refuse that as unknown.
pub fn open(text: &str, key: &str, in_global: bool) -> Result<Opened> {
    let json = text.trim_start_matches('\u{feff}');
    let mut opened = Opened {
        text: text.to_owned(),
        ..Opened::default()
    };
    // The parser that knows the places takes more than JSON.
    serde_json::from_str::<IgnoredAny>(json)?;
    let parsed = parse_to_ast(json, &CollectOptions::default(), &ParseOptions::default())?;
    let Some(root) = &parsed.value else {
        return Ok(opened);
    };

    let top = applying(root, vec![root], &mut opened.doubts);
    let globals = top
        .iter()
        .filter(|_| in_global)
        .filter_map(|schema| property(schema, "global"))
        .collect();
    let global = applying(root, globals, &mut opened.doubts);

    let mut insertions = BTreeMap::new();
    for (name, schemas) in [
        (format!("`{key}`"), top),
        (format!("`global.{key}`"), global),
    ] {
        let closed: Vec<_> = schemas.into_iter().filter(|it| refuses(it, key)).collect();
        if !closed.is_empty() {
            opened.added.push(name);
        }
        insertions.extend(closed.into_iter().map(|it| declaration(json, it, key)));
    }
    let mark = text.len() - json.len();
    for (place, insertion) in insertions.into_iter().rev() {
        opened.text.insert_str(mark + place, &insertion);
    }
    Ok(opened)
}

/// These schemas, and all that they apply to the same value. `if` and `not` only test it.
fn applying<'a>(
    root: &'a Value<'a>,
    mut pending: Vec<&'a Value<'a>>,
    doubts: &mut BTreeSet<String>,
) -> Vec<&'a Object<'a>> {
    let mut found = BTreeMap::new();
    while let Some(next) = pending.pop() {
        let Value::Object(schema) = next else {
            continue;
        };
        if found.insert(schema.range.start, schema).is_some() {
            continue;
        }
        for keyword in &schema.properties {
            match (keyword.name.as_str(), &keyword.value) {
                ("allOf" | "anyOf" | "oneOf", Value::Array(list)) => pending.extend(&list.elements),
                ("then" | "else", branch) => pending.push(branch),
                ("dependencies" | "dependentSchemas", Value::Object(cases)) => {
                    pending.extend(cases.properties.iter().map(|case| &case.value));
                }
                ("$ref", Value::StringLit(reference)) => match follow(root, &reference.value) {
                    Some(target) => pending.push(target),
                    None => {
                        doubts.insert(format!("the $ref {} was not followed", reference.value));
                    }
                },
                (name @ ("propertyNames" | "maxProperties"), _) => {
                    doubts.insert(format!("{name} was left as it is"));
                }
                _ => {}
            }
        }
    }
    found.into_values().collect()
}

/// What a JSON pointer into the same file names.
fn follow<'a>(root: &'a Value<'a>, reference: &str) -> Option<&'a Value<'a>> {
    let (file, pointer) = reference.split_once('#')?;
    let id = root.as_object()?.get_string("$id");
    if !file.is_empty() && id?.value.trim_end_matches('#') != file {
        return None;
    }
    let pointer = percent_decode_str(pointer).decode_utf8().ok()?;
    if pointer.is_empty() {
        return Some(root);
    }
    let mut steps = pointer.strip_prefix('/')?.split('/');
    steps.try_fold(root, |value, step| match value {
        Value::Object(object) => member(object, &step.replace("~1", "/").replace("~0", "~")),
        Value::Array(list) => list.elements.get(step.parse::<usize>().ok()?),
        _ => None,
    })
}

/// A schema that names the key already is its author's word on it.
fn refuses(schema: &Object, key: &str) -> bool {
    let is_closed = ["additionalProperties", "unevaluatedProperties"]
        .into_iter()
        .filter_map(|keyword| member(schema, keyword))
        .any(|others| match others {
            Value::BooleanLit(allowed) => !allowed.value,
            Value::Object(demands) => !demands.properties.is_empty(),
            _ => false,
        });
    is_closed && property(schema, key).is_none()
}

/// The place and the text that add the key to a schema's `properties`.
fn declaration(json: &str, schema: &Object, key: &str) -> (usize, String) {
    let settings = format!("{}: {SETTINGS}", json!(key));
    match member(schema, "properties").and_then(Value::as_object) {
        Some(properties) => as_first_member(json, properties, &settings),
        None => as_first_member(json, schema, &format!(r#""properties": {{{settings}}}"#)),
    }
}

/// At the front no other line needs a comma, and the old first member shows the line ending and the indentation.
fn as_first_member(json: &str, object: &Object, member: &str) -> (usize, String) {
    let inside = object.range.start + 1;
    let text = match object.properties.first() {
        Some(first) => format!("{}{member},", &json[inside..first.start()]),
        None => member.to_owned(),
    };
    (inside, text)
}

fn property<'a>(schema: &'a Object<'a>, name: &str) -> Option<&'a Value<'a>> {
    member(member(schema, "properties")?.as_object()?, name)
}

/// Of a repeated key, Helm takes the last.
fn member<'a>(object: &'a Object<'a>, name: &str) -> Option<&'a Value<'a>> {
    let found = object
        .properties
        .iter()
        .rfind(|it| it.name.as_str() == name);
    found.map(|it| &it.value)
}
