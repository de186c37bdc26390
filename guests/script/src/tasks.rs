//! A script as a hook, as a helper and as a migration.

use std::collections::BTreeMap;

use windlass_contract::object::ObjectExt;
use windlass_sdk::{Failure, Input, Needs, Output, Result, Value, feature};

use crate::program::Program;
use crate::settings::{self, Script};

pub fn needs(input: &Input) -> Result<Needs> {
    needs_of(settings::script(input)?, input)
}

pub fn run(input: &Input) -> Result {
    Program::load(&settings::script(input)?, input)?.run()
}

pub fn render(input: &Input) -> Result<Output> {
    let script = settings::script(input)?;
    let returned = Program::load(&script, input)?.render()?;
    output(returned).map_err(|what| Failure::new(format!("{}: main() {what}", script.path)))
}

pub fn list_migrations(input: &Input) -> Result<BTreeMap<u32, String>> {
    let migrations = settings::migrations(input)?.into_iter();
    Ok(migrations
        .map(|(number, script)| (number, script.path))
        .collect())
}

pub fn migration_needs(number: u32, input: &Input) -> Result<Needs> {
    Ok(needs_of(settings::migration(number, input)?, input)?.requires(feature::LEDGER_OPTIONS))
}

pub fn migrate(number: u32, input: &Input) -> Result {
    Program::load(&settings::migration(number, input)?, input)?.run()
}

/// Loading the script makes its files part of the task's input. It is checked here alone, as a sweep runs it many times.
fn needs_of(script: Script, input: &Input) -> Result<Needs> {
    Program::load(&script, input)?.check(&script)?;
    let needs = Needs::new()
        .reads_values(settings::KEYS)
        .requires(feature::BRIEF_WAITS)
        .requires(feature::LOCAL)
        .requires(feature::CERTIFICATE_OPTIONS)
        .requires(feature::RANDOM_OPTIONS)
        .requires(feature::PROBE)
        .requires(feature::DRY_RUN)
        .requires(feature::DISCOVER_FIELD)
        .requires(feature::DISCOVER_GROUP)
        .requires(feature::ROLLED_OUT);
    Ok(script.allow.into_iter().fold(needs, Needs::allow_rule))
}

fn output(returned: Value) -> Result<Output, String> {
    let is_object = |item: &Value| !item.api_version().is_empty() && !item.kind().is_empty();
    match returned {
        Value::Null => {
            Err("returned nothing; a helper returns a list of objects, or another value".into())
        }
        Value::Array(items) if items.is_empty() || items.iter().any(is_object) => {
            match items.iter().position(|item| !is_object(item)) {
                Some(index) => Err(format!(
                    "returned a list of objects, and item {index} lacks `apiVersion` or `kind`"
                )),
                None => Ok(Output::objects(items)),
            }
        }
        value => Ok(Output::value(value)),
    }
}
