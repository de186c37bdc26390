//! What a scalar means to Helm.

use serde_json::{Number, Value};
use windlass_contract::yaml::keyword;

use crate::text::from_base64;

/// What `!!` stands for in a tag.
const CORE_TAGS: &str = "tag:yaml.org,2002:";

/// Any tag that is not known makes a text.
pub fn resolve(text: &str, plain: bool, tag: Option<&str>) -> Result<Value, String> {
    match tag.and_then(|tag| tag.strip_prefix(CORE_TAGS)) {
        Some(name @ ("int" | "float" | "bool" | "null")) => match resolve_plain(text)? {
            Value::String(_) => Err(format!("the value is no !!{name}")),
            value => Ok(value),
        },
        Some("binary") => from_base64(&text.split_whitespace().collect::<String>())
            .map(Value::from)
            .ok_or("!!binary holds no text".into()),
        None if plain && tag.is_none() => resolve_plain(text),
        _ => Ok(text.into()),
    }
}

/// What a scalar means without quotes or a tag.
pub fn resolve_plain(text: &str) -> Result<Value, String> {
    if let Some(value) = keyword(text) {
        return Ok(value);
    }
    if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return Ok(text.into());
    }
    if matches!(
        text.trim_start_matches(['+', '-']),
        ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN"
    ) {
        return Err(format!(
            "{text} has no place in JSON; quote it if it is text"
        ));
    }
    let digits = text.replace('_', "");
    Ok(integer(&digits)?
        .or_else(|| float(&digits))
        .map_or_else(|| text.into(), Value::Number))
}

fn integer(text: &str) -> Result<Option<Number>, String> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.get(..2) {
        Some("0x" | "0X") => (16, &unsigned[2..]),
        Some("0o" | "0O") => (8, &unsigned[2..]),
        Some("0b" | "0B") => (2, &unsigned[2..]),
        _ if unsigned.starts_with('0') && !unsigned.contains(['8', '9']) => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Ok(None);
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    match i128::from_str_radix(digits, radix)
        .ok()
        .and_then(|magnitude| Number::from_i128(sign * magnitude))
    {
        None if radix == 10 || radix == 8 => {
            Err("the integer does not fit 64 bits; quote it to keep every digit".into())
        }
        number => Ok(number),
    }
}

/// Helm passes values through JSON, where `2.0` and `1e3` become the integers that they equal.
fn float(text: &str) -> Option<Number> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let number: f64 = text.parse().ok()?;
    if number.fract() == 0.0 && number.abs() < EXACT {
        Some((number as i64).into())
    } else {
        Number::from_f64(number)
    }
}
