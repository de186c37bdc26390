//! A hook file's `secret` key, which marks more values and fields as secret.
//!
//! The marks travel among the values, so a recording holds them, and a replay redacts as its run did.

use serde::Deserialize;
use serde_json::Value;
use windlass_contract::description::{Description, SecretField};
use windlass_contract::json::{is_digits, pointer};
use windlass_contract::rule::Rule;
use windlass_contract::task::Input;

use crate::error::Error;

/// Where the values of any guest have the marks. `secret` itself may well be a chart's own value.
const KEY: &str = "windlass.dev/secret";

#[derive(Default)]
pub struct Marks {
    /// JSON pointers into the guest's values.
    pub values: Vec<String>,
    pub fields: Vec<SecretField>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map")]
struct Written {
    value: Option<Vec<Value>>,
    resource: Option<String>,
    field: Option<Vec<Value>>,
}

/// Moves `secret` to its place for any guest, where the values are a hook file. `steps` may also be given all of a
/// chart's values, so there only a list of maps counts.
pub fn take_from_hook_file(guest: &str, input: &mut Input) -> Result<(), Error> {
    let written = &input.values["secret"];
    let is_ours = match guest {
        "script" => input.values.get("secret").is_some(),
        "steps" => written[0].is_object(),
        _ => false,
    };
    if is_ours && input.repeated_keys.iter().any(|key| key == "/secret") {
        return Err(refuse("the key is repeated"));
    }
    if is_ours && let Value::Object(values) = &mut input.values {
        let written = values.remove("secret").unwrap_or_default();
        values.insert(KEY.into(), written);
    }
    Ok(())
}

impl Marks {
    pub fn read(guest: &str, values: &Value) -> Result<Self, Error> {
        let mut marks = Self::default();
        let Some(written) = values.get(KEY) else {
            return Ok(marks);
        };
        // serde would quote what it refuses, and that may be the secret itself.
        let shapes =
            "it takes a list of `{value: [KEY, …]}` and `{resource: RESOURCE, field: [KEY, …]}`";
        let root = if guest == "script" { "/values" } else { "" };
        for written in Vec::<Written>::deserialize(written).map_err(|_| refuse(shapes))? {
            match (written.value, written.resource, written.field) {
                (Some(path), None, None) => {
                    marks.values.push(root.to_owned() + &pointer_to(&path)?)
                }
                (None, Some(resource), Some(path)) => {
                    let path = pointer_to(&path)?;
                    marks.fields.push(SecretField { resource, path });
                }
                _ => return Err(refuse(shapes)),
            }
        }
        Ok(marks)
    }

    /// Has a task say that they are secret, and that the marks are among the values that it needs.
    pub fn add_to(&self, description: &mut Description) {
        description.secret_values.extend_from_slice(&self.values);
        description.secret_fields.extend_from_slice(&self.fields);
        if let Some(keys) = &mut description.reads_values {
            keys.push(KEY.into());
        }
    }

    /// A misspelt mark would hide nothing, without a word.
    pub fn check_values(&self, values: &Value) -> Result<(), Error> {
        for (number, marked) in (1..).zip(&self.values) {
            let before_wildcard = marked.split("/*").next().unwrap_or_default();
            if values.pointer(before_wildcard).is_none() {
                return Err(refuse(&format!(
                    "`value` number {number} leads to none of the values"
                )));
            }
        }
        Ok(())
    }

    /// The same for the resources, which the task must have a rule for.
    pub fn check_fields(&self, rules: &[&Rule]) -> Result<(), Error> {
        for SecretField { resource, .. } in &self.fields {
            let may_be_for_it = |rule: &&Rule| rule.resource.is_none() || rule.is_for(resource);
            if !rules.iter().any(may_be_for_it) {
                return Err(refuse(&format!(
                    "the task has no rule for {resource:?}; write the resource as its steps or rules do"
                )));
            }
        }
        Ok(())
    }
}

fn pointer_to(path: &[Value]) -> Result<String, Error> {
    let key = |key: &Value| match key {
        Value::String(key) if !key.is_empty() => Some(key.clone()),
        index => Some(index.to_string()).filter(|index| is_digits(index)),
    };
    let keys: Option<Vec<String>> = path.iter().map(key).collect();
    let keys = keys.filter(|keys| !keys.is_empty());
    keys.map(|keys| pointer(&keys))
        .ok_or_else(|| refuse("a path takes one or more keys, indexes and `*`"))
}

fn refuse(complaint: &str) -> Error {
    Error::Usage(format!("`secret`: {complaint}"))
}
