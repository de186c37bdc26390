//! Reading the arguments of built-in functions.
//!
//! `None` and `""` are what an unset value leaves. They are errors, so that "this" never turns into "all".

use std::time::Duration;

use starlark::values::Value;
use windlass_contract::duration;

use crate::error::{Result, fault};

/// A string that is not empty.
pub fn text<'v>(parameter: &str, given: Value<'v>) -> Result<&'v str> {
    match given.unpack_str() {
        Some(text) if !text.trim().is_empty() => Ok(text),
        Some(_) => Err(fault(format!("`{parameter}` is empty; is a value unset?"))),
        None => Err(must_be(parameter, "a string", given)),
    }
}

/// A string that is not empty, if the argument was given at all.
pub fn optional_text<'v>(parameter: &str, given: Option<Value<'v>>) -> Result<Option<&'v str>> {
    given.map(|given| text(parameter, given)).transpose()
}

pub fn function<'v>(parameter: &str, given: Value<'v>) -> Result<Value<'v>> {
    if given.get_type() != "function" {
        return Err(must_be(parameter, "a function", given));
    }
    Ok(given)
}

pub fn duration(parameter: &str, given: Value<'_>) -> Result<Duration> {
    duration::parse(text(parameter, given)?)
        .map_err(|error| fault(format!("`{parameter}` {error}")))
}

/// The `timeout` of a method, if it was given.
pub fn timeout(given: Option<Value<'_>>) -> Result<Option<Duration>> {
    let bound = optional_text("timeout", given)?.map(duration::parse_bound);
    bound
        .transpose()
        .map_err(|error| fault(format!("`timeout` {error}")))
}

/// The error does not show the value, which may be secret.
pub fn must_be(parameter: &str, expected: &str, given: Value<'_>) -> starlark::Error {
    if given.is_none() {
        return fault(format!(
            "`{parameter}` is None, and must be {expected}; is a value unset?"
        ));
    }
    fault(format!(
        "`{parameter}` must be {expected}, and this {} is not",
        given.get_type()
    ))
}
