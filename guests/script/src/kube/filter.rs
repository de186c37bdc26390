//! The `where` of a wait: tests of fields, written as a step writes them.

use serde_json::Value as Json;
use starlark::values::Value;
use windlass_contract::json::items;
use windlass_contract::test::Test;
use windlass_sdk::spelling::field_advice;

use crate::arguments::must_be;
use crate::convert::to_json;
use crate::error::{Result, fault};

const EXPECTED: &str =
    "a list of tests, such as [{\"field\": [\"status\", \"phase\"], \"in\": [\"Bound\"]}]";

pub fn parse(given: Option<Value<'_>>) -> Result<Vec<Test>> {
    let Some(given) = given else {
        return Ok(Vec::new());
    };
    let written = to_json(given).unwrap_or_default();
    if items(&written).is_empty() {
        return Err(must_be("where", EXPECTED, given));
    }
    let tests = items(&written).iter().enumerate();
    tests
        .map(|(index, written)| {
            test(written).map_err(|why| fault(format!("`where[{index}]` {why}")))
        })
        .collect()
}

fn test(written: &Json) -> std::result::Result<Test, String> {
    const FORM: &str = "must have `field`, and one of `in`, `notIn` and `numbered`";
    let is_filled = |value: &Json| value.as_str().is_some_and(|text| !text.trim().is_empty());
    let keys = written
        .as_object()
        .filter(|keys| keys.len() == 2)
        .ok_or(FORM)?;
    let field = items(&written["field"]).to_vec();
    if field.is_empty() || !field.iter().all(|key| is_filled(key) || key.is_u64()) {
        return Err("must have a `field` that is a list of map keys and list indexes".into());
    }
    if let Some(advice) = field_advice(&field) {
        return Err(format!("names a field that no object has; {advice}"));
    }
    let (operator, operand) = keys.iter().find(|(key, _)| *key != "field").ok_or(FORM)?;
    let values = items(operand).to_vec();
    let are_scalars =
        operand.is_array() && !values.iter().any(|it| it.is_array() || it.is_object());
    // With no value, or with a name that no object has, "all but these" would be "all".
    let spares_some =
        !values.is_empty() && (field != ["metadata", "name"] || values.iter().all(is_filled));
    match (operator.as_str(), operand.as_str()) {
        ("in" | "notIn", _) if !are_scalars => {
            Err(format!("must have a list of scalars under `{operator}`"))
        }
        ("in", _) => Ok(Test::In { field, values }),
        ("notIn", _) if spares_some => Ok(Test::NotIn { field, values }),
        ("numbered", Some(prefix)) if is_filled(operand) => Ok(Test::Numbered {
            field,
            prefix: prefix.to_owned(),
        }),
        ("notIn" | "numbered", _) => {
            Err(format!("has a blank under `{operator}`; is a value unset?"))
        }
        _ => Err(FORM.into()),
    }
}
