//! The YAML that the host and its guests write. It reads the same under 1.1 and 1.2: a string is left plain only if no reader could take
//! it for anything else.

use std::fmt::Write;

use serde_json::{Number, Value};

/// A value as one YAML document, which reads the same under YAML 1.1 and 1.2.
pub fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    node(&mut out, value, 0);
    out
}

/// Each value as a document of its own, after a `---`.
pub fn to_yaml_documents(documents: &[Value]) -> String {
    let mut out = String::new();
    for document in documents {
        out.push_str("---\n");
        node(&mut out, document, 0);
    }
    out
}

/// The null or boolean that a plain word stands for.
pub fn keyword(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Some(true.into())
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Some(false.into())
        }
        _ => None,
    }
}

/// Writes from where the line stands, which is at `indent` if the value is a block.
fn node(out: &mut String, value: &Value, indent: usize) {
    let margin = |out: &mut String, index: usize| {
        out.extend(std::iter::repeat_n(
            ' ',
            if index == 0 { 0 } else { indent },
        ))
    };
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (index, (key, value)) in fields.iter().enumerate() {
                margin(out, index);
                entry(out, key, value, indent);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                margin(out, index);
                out.push_str("- ");
                node(out, item, indent + 2);
            }
        }
        _ => {
            match value {
                Value::String(text) => string(out, text),
                Value::Number(value) => number(out, value),
                other => out.push_str(&other.to_string()),
            }
            out.push('\n');
        }
    }
}

fn entry(out: &mut String, key: &str, value: &Value, indent: usize) {
    let line_break = |out: &mut String, indent| {
        out.push('\n');
        out.extend(std::iter::repeat_n(' ', indent));
    };
    // YAML finds a key by itself only within 1,024 characters, escapes included.
    let start = out.len();
    string(out, key);
    if out.len() - start > 1000 {
        out.insert_str(start, "? ");
        line_break(out, indent);
    }
    out.push(':');
    let below = match value {
        Value::Object(fields) if !fields.is_empty() => Some(indent + 2),
        Value::Array(items) if !items.is_empty() => Some(indent),
        _ => None,
    };
    match below {
        Some(indent) => line_break(out, indent),
        None => out.push(' '),
    }
    node(out, value, below.unwrap_or(indent));
}

/// YAML 1.1 takes an exponent only after a dot, and with a sign.
fn number(out: &mut String, number: &Number) {
    let text = number.to_string();
    let Some((mantissa, exponent)) = text.split_once('e') else {
        return out.push_str(&text);
    };
    let dot = if mantissa.contains('.') { "" } else { ".0" };
    let sign = if exponent.starts_with(['+', '-']) {
        ""
    } else {
        "+"
    };
    out.extend([mantissa, dot, "e", sign, exponent]);
}

fn string(out: &mut String, text: &str) {
    if is_plain(text) {
        return out.push_str(text);
    }
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            c if c.is_control()
                || matches!(
                    c,
                    '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
                ) =>
            {
                write!(out, "\\u{:04x}", u32::from(c)).expect("a string grows as needed");
            }
            c => out.push(c),
        }
    }
    out.push('"');
}

fn is_plain(text: &str) -> bool {
    let word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        || text
            .strip_prefix("--")
            .is_some_and(|flag| flag.starts_with(|c: char| c.is_ascii_alphabetic()));
    let quantity = || {
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
        unit.len() < text.len() && matches!(unit, "Ki" | "Mi" | "Gi" | "Ti" | "m" | "s" | "h")
    };
    let harmless = |b: u8| b.is_ascii_alphanumeric() || b"-_./:@=,".contains(&b);
    (word || quantity())
        && text.bytes().all(harmless)
        && !text.ends_with(':')
        && keyword(text).is_none()
}
