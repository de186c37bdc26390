//! Holding a custom object to what its CRD asks besides types: required fields, choices, ranges, patterns and formats.
//!
//! As on a server, what a write leaves as it was is not looked at. No message holds a value, which may be secret.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use regex::Regex;
use serde_json::Value;
use windlass_contract::json::items;

use crate::store::conform::{counterpart, has_type};
use crate::store::schema::Schema;
use crate::store::validity::decoded;

/// The path to the first flaw, and what is wrong there.
pub fn flaw(schema: Schema, old: &Value, new: &Value) -> Option<String> {
    if schema.is_built_in || new.is_null() || old == new {
        return None;
    }
    if let Some(key) = missing_field(schema, old, new) {
        return Some(format!(".{key}: is required"));
    }
    let own = of_choice(schema, new)
        .or_else(|| of_size(schema, new))
        .or_else(|| of_number(schema, new.as_f64()?))
        .or_else(|| of_text(schema, new.as_str()?))
        .or_else(|| of_change(schema, old))
        .or_else(|| of_branches(schema, new));
    if let Some(own) = own {
        return Some(format!(": {own}"));
    }
    let mut fields = new.as_object().into_iter().flatten();
    let mut listed = items(new).iter().enumerate();
    let mut branches = items(schema.get("allOf")).iter();
    let in_field = |(key, value): (&String, &Value)| {
        let found = flaw(schema.field_or_untyped(key), &old[key], value)?;
        Some(format!(".{key}{found}"))
    };
    let in_item = |(index, item)| {
        let found = flaw(schema.item(), counterpart(schema, old, index, item), item)?;
        Some(format!("[{index}]{found}"))
    };
    fields
        .find_map(in_field)
        .or_else(|| listed.find_map(in_item))
        .or_else(|| branches.find_map(|branch| flaw(schema.child(branch), old, new)))
}

/// An example may leave a required field out, and can still be written to.
fn missing_field<'a>(schema: Schema<'a>, old: &Value, new: &Value) -> Option<&'a str> {
    let fields = new.as_object()?;
    let was_left_out = |key: &str| old.is_object() && old.get(key).is_none();
    let mut required = items(schema.get("required"))
        .iter()
        .filter_map(Value::as_str);
    required.find(|key| !fields.contains_key(*key) && !was_left_out(key))
}

fn of_choice(schema: Schema, value: &Value) -> Option<String> {
    let is_int_or_string = value.is_string() || has_type(value, "integer");
    if schema.get("x-kubernetes-int-or-string") == true && !is_int_or_string {
        return Some("must be an integer or a string".into());
    }
    let choices = schema.get("enum");
    let is_it = |choice: &Value| {
        choice == value || (value.is_number() && choice.as_f64() == value.as_f64())
    };
    (!choices.as_array()?.iter().any(is_it)).then(|| format!("must be one of {choices}"))
}

fn of_size(schema: Schema, value: &Value) -> Option<String> {
    let (size, least, most, unit) = match value {
        Value::String(text) => (text.chars().count(), "minLength", "maxLength", "characters"),
        Value::Array(list) => (list.len(), "minItems", "maxItems", "items"),
        Value::Object(map) => (map.len(), "minProperties", "maxProperties", "fields"),
        _ => return None,
    };
    match (schema.get(least).as_u64(), schema.get(most).as_u64()) {
        (Some(least), _) if (size as u64) < least => {
            Some(format!("must have at least {least} {unit}"))
        }
        (_, Some(most)) if size as u64 > most => Some(format!("must have at most {most} {unit}")),
        _ => None,
    }
}

fn of_number(schema: Schema, number: f64) -> Option<String> {
    for (keyword, exclusive, sign, [inclusive_word, exclusive_word]) in [
        ("minimum", "exclusiveMinimum", 1.0, ["at least", "above"]),
        ("maximum", "exclusiveMaximum", -1.0, ["at most", "below"]),
    ] {
        let Some(bound) = schema.get(keyword).as_f64() else {
            continue;
        };
        let margin = (number - bound) * sign;
        if schema.get(exclusive) == true && margin <= 0.0 {
            return Some(format!("must be {exclusive_word} {bound}"));
        }
        if margin < 0.0 {
            return Some(format!("must be {inclusive_word} {bound}"));
        }
    }
    let step = schema.get("multipleOf").as_f64()?;
    let steps = number / step;
    ((steps - steps.round()).abs() > 1e-9).then(|| format!("must be a multiple of {step}"))
}

fn of_text(schema: Schema, text: &str) -> Option<String> {
    if let Some(pattern) = schema.get("pattern").as_str()
        && !matches(pattern, text)
    {
        return Some(format!("must match {pattern}"));
    }
    let format = schema.get("format").as_str()?;
    let has_format = match format {
        "byte" => decoded(text).is_some(),
        "cidr" => text.split_once('/').is_some_and(|(address, bits)| {
            address.parse::<IpAddr>().is_ok() && bits.parse::<u8>().is_ok()
        }),
        "date" => matches(r"^\d{4}-\d\d-\d\d$", text),
        "date-time" | "datetime" => matches(
            r"^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)$",
            text,
        ),
        "ipv4" => text.parse::<Ipv4Addr>().is_ok(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "uuid" => matches(
            r"^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$",
            text,
        ),
        _ => true,
    };
    (!has_format).then(|| format!("must have the format {format}"))
}

/// A pattern that only Go can read refuses nothing.
fn matches(pattern: &str, text: &str) -> bool {
    Regex::new(pattern).map_or(true, |pattern| pattern.is_match(text))
}

/// Of the rules in CEL, only the one that makes a field immutable is understood.
fn of_change(schema: Schema, old: &Value) -> Option<String> {
    let is_fixing = |validation: &Value| {
        let rule = validation["rule"].as_str().unwrap_or_default();
        let rule: String = rule.split_whitespace().collect();
        matches!(rule.as_str(), "self==oldSelf" | "oldSelf==self")
    };
    let validations = items(schema.get("x-kubernetes-validations"));
    (!old.is_null() && validations.iter().any(is_fixing)).then(|| "is immutable".into())
}

fn of_branches(schema: Schema, value: &Value) -> Option<String> {
    let fits = |branch: &&Value| {
        let json_type = branch["type"].as_str();
        json_type.is_none_or(|name| has_type(value, name))
            && flaw(schema.child(branch), &Value::Null, value).is_none()
    };
    let fitting = |keyword| Some(schema.get(keyword).as_array()?.iter().filter(fits).count());
    let excluded = schema.get("not");
    if fitting("anyOf") == Some(0) {
        Some("must fit one of the schemas under anyOf".into())
    } else if fitting("oneOf").is_some_and(|count| count != 1) {
        Some("must fit exactly one of the schemas under oneOf".into())
    } else {
        (excluded.is_object() && fits(&excluded))
            .then(|| "must not fit the schema under not".into())
    }
}
