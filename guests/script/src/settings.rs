//! Reading the guest's values: which script to run, with what, and under which rules.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use windlass_contract::names::is_subdomain;
use windlass_contract::rule::Rule;
use windlass_contract::{allow, lines};
use windlass_sdk::{Failure, Input, Ledger, Result};

/// The top-level keys that the guest reads. The others, such as a hook file's `phases`, are not its business.
pub const KEYS: &[&str] = &[
    "script",
    "allow",
    "values",
    "files",
    "ledger",
    "migrations",
    "from",
    lines::KEY,
];

/// One script, and all that it is given.
pub struct Script {
    pub path: String,
    pub allow: Vec<Rule>,
    pub values: Map<String, Value>,
    /// The paths that it may read and load.
    pub files: Vec<String>,
}

#[derive(Deserialize)]
struct Written {
    script: Option<String>,
    values: Option<Map<String, Value>>,
    files: Option<Vec<String>>,
    ledger: Option<WrittenLedger>,
    migrations: Option<Vec<WrittenMigration>>,
    from: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenLedger {
    name: String,
    #[serde(default)]
    labels: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenMigration {
    number: u32,
    script: String,
    #[serde(default = "no_rules")]
    allow: Value,
}

/// The script of a hook or a helper.
pub fn script(input: &Input) -> Result<Script> {
    let written = Written::read(input)?;
    let path = written.script.as_deref();
    let path =
        path.ok_or_else(|| missing("script", "the path of a Starlark file within --files"))?;
    let allow = input.values.get("allow").cloned().unwrap_or_else(no_rules);
    written.script(path, &allow, input).map_err(refuse)
}

pub fn ledger(input: &Input) -> Result<Ledger> {
    let written = Written::read(input)?;
    let WrittenLedger { name, labels } = written
        .ledger
        .ok_or_else(|| missing("ledger", "{name: CONFIGMAP}"))?;
    if !is_subdomain(&name) {
        return Err(refuse(
            "`ledger.name` must be the name of a ConfigMap".into(),
        ));
    }
    let mut ledger = Ledger::new(&name, "version")
        .starts_at_first()
        .belongs_to_release();
    if let Some(from) = written.from {
        let numbers = written.migrations.iter().flatten().map(|it| it.number);
        let latest = numbers.max().unwrap_or(0).saturating_add(1);
        if from > latest {
            return Err(refuse(format!(
                "`from` is {from}, and the migrations end at version {latest}"
            )));
        }
        ledger = ledger.accepts_from(from);
    }
    Ok(labels
        .iter()
        .fold(ledger, |ledger, (key, value)| ledger.label(key, value)))
}

/// The script of each migration, by its number.
pub fn migrations(input: &Input) -> Result<BTreeMap<u32, Script>> {
    let written = Written::read(input)?;
    if input.values.get("allow").is_some() {
        return Err(refuse(
            "`allow` cannot go with `migrations`, which each have their own".into(),
        ));
    }
    let listed = written.migrations.as_ref();
    let listed =
        listed.ok_or_else(|| missing("migrations", "a list of `number`, `script` and `allow`"))?;
    let mut scripts = BTreeMap::new();
    for (index, migration) in listed.iter().enumerate() {
        let refuse = |complaint: String| refuse(format!("`migrations[{index}]`: {complaint}"));
        let script = written
            .script(&migration.script, &migration.allow, input)
            .map_err(refuse)?;
        if scripts.insert(migration.number, script).is_some() {
            return Err(refuse(format!("the number {} is taken", migration.number)));
        }
    }
    Ok(scripts)
}

/// The script of one migration. Reading them all for each would take time by the square of their number.
pub fn migration(number: u32, input: &Input) -> Result<Script> {
    let written = Written::read(input)?;
    let mut listed = written.migrations.iter().flatten();
    let found = listed
        .find(|migration| migration.number == number)
        .ok_or_else(|| Failure::usage(format!("`migrations` has no number {number}")))?;
    written
        .script(&found.script, &found.allow, input)
        .map_err(refuse)
}

impl Written {
    fn read(input: &Input) -> Result<Self> {
        // The last of two keys would count without a word, and might widen a rule.
        let is_ours = |pointer: &&String| {
            let key = pointer.split('/').nth(1).unwrap_or_default();
            key != "values" && KEYS.contains(&key)
        };
        if let Some(pointer) = input.repeated_keys.iter().find(is_ours) {
            return Err(refuse(format!("the key {pointer} is repeated")));
        }
        input.values_as().map_err(Failure::Usage)
    }

    fn script(&self, path: &str, allow: &Value, input: &Input) -> Result<Script, String> {
        if path.is_empty() {
            return Err("`script` is empty".into());
        }
        Ok(Script {
            path: path.to_owned(),
            allow: allow::parse(allow, &input.namespace)?,
            values: self.values.clone().unwrap_or_default(),
            files: self.files.clone().unwrap_or_default(),
        })
    }
}

fn no_rules() -> Value {
    Value::Array(Vec::new())
}

fn missing(key: &str, expected: &str) -> Failure {
    refuse(format!("`{key}` is missing; it takes {expected}"))
}

fn refuse(complaint: String) -> Failure {
    Failure::usage(format!("values: {complaint}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn input(values: Value) -> Input {
        let mut input = Input::default();
        (input.namespace, input.values) = ("shop".into(), values);
        input
    }

    #[test]
    fn each_migration_has_its_own_rules_and_a_number_of_its_own() {
        let numbered = |second: u32| {
            let rule = json!({"resource": "pods", "verbs": ["get"]});
            migrations(&input(json!({"migrations": [
                {"number": 1, "script": "a.star", "allow": [rule]},
                {"number": second, "script": "b.star"},
            ]})))
        };
        let scripts = numbered(2).unwrap();
        assert_eq!(scripts[&1].allow[0].to_string(), "get pods in shop");
        assert!(scripts[&2].allow.is_empty());
        assert_eq!(
            numbered(1).err(),
            Some(refuse("`migrations[1]`: the number 1 is taken".into()))
        );
    }

    #[test]
    fn a_repeated_key_is_refused_unless_it_is_the_scripts_business() {
        let repeating = |pointer: &str| {
            let mut input = input(json!({"script": "a.star"}));
            input.repeated_keys.push(pointer.into());
            script(&input).err()
        };
        assert_eq!(repeating("/values/name"), None);
        assert_eq!(
            repeating("/allow/0/name"),
            Some(refuse("the key /allow/0/name is repeated".into()))
        );
    }
}
