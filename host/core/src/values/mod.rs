//! Chart values, gathered as Helm gathers them.

mod set;
mod set_file;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use windlass_contract::limits;

use crate::error::Error;
use crate::object;
use crate::text;
use crate::yaml::budget::{Budget, weight};
use crate::yaml::{self, json};

use self::set::{Assignment, Typing};

/// A task's values. Each method lays more over what is there.
///
/// Helm takes its flags in this order, wherever they stand: `-f`, `--set-json`, `--set`, `--set-string`,
/// `--set-file`, `--set-literal`.
///
/// ```
/// # use windlass_core::{error::Error, values::Values};
/// use serde_json::json;
///
/// let values = Values::new().merge(json!({"replicas": 1, "tag": "v1"}))?.set("replicas=3")?;
/// assert_eq!(values.to_value(), json!({"replicas": 3, "tag": "v1"}));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Values {
    fields: Map<String, Value>,
    repeated_keys: Vec<String>,
    budget: Budget,
}

impl Default for Values {
    fn default() -> Self {
        Self {
            fields: Map::new(),
            repeated_keys: Vec::new(),
            budget: Budget::new(limits::VALUES_MEMORY),
        }
    }
}

impl Values {
    /// No values.
    pub fn new() -> Self {
        Self::default()
    }

    /// As `-f`.
    pub fn file(self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        self.yaml(&text::read_file(path, limits::TEXT)?, path.display())
    }

    /// As `-f -`.
    pub fn read(self, reader: impl std::io::Read, source: impl Display) -> Result<Self, Error> {
        let text =
            text::read(reader, limits::TEXT).map_err(|error| Error::input(&source, error))?;
        self.yaml(&text, source)
    }

    /// As a file that holds this value, which must be a map.
    pub fn merge(mut self, values: Value) -> Result<Self, Error> {
        self.budget
            .spend(weight(&values))
            .map_err(|cause| Error::input("values", cause))?;
        self.merge_from(values, "values")
    }

    /// As `--set`.
    pub fn set(self, assignments: &str) -> Result<Self, Error> {
        self.assign(assignments, Typing::Guessed, "--set")
    }

    /// As `--set-string`.
    pub fn set_string(self, assignments: &str) -> Result<Self, Error> {
        self.assign(assignments, Typing::Text, "--set-string")
    }

    /// As `--set-json`: assignments, or one JSON object.
    pub fn set_json(mut self, assignments: &str) -> Result<Self, Error> {
        if !assignments.trim_start().starts_with('{') {
            return self.assign(assignments, Typing::Json, "--set-json");
        }
        let (object, rest) = json::first(assignments, &mut self.budget)
            .map_err(|refusal| Error::input("--set-json", refusal))?;
        if !rest.trim().is_empty() {
            return Err(Error::input("--set-json", "text follows the JSON object"));
        }
        self.merge_from(object, "--set-json")
    }

    /// As `--set-file`: each value names the file that holds it, or is `-` for standard input.
    pub fn set_file(mut self, assignments: &str) -> Result<Self, Error> {
        const FLAG: &str = "--set-file";
        let mut assignments = self.parse(assignments, Typing::Text, FLAG)?;
        for Assignment { key, value, .. } in &mut assignments {
            set_file::fill(value, &format!("{FLAG}: {key}"), &mut self.budget)?;
        }
        self.apply(&assignments, FLAG)
    }

    /// As `--set-literal`: one assignment, whose value is all that follows the `=`.
    pub fn set_literal(self, assignment: &str) -> Result<Self, Error> {
        self.assign(assignment, Typing::Literal, "--set-literal")
    }

    /// The files that [`set_file`](Self::set_file) would read.
    #[doc(hidden)]
    pub fn files_named_by(assignments: &str) -> Result<Vec<PathBuf>, Error> {
        let mut assignments = Self::new().parse(assignments, Typing::Text, "--set-file")?;
        let paths = assignments
            .iter_mut()
            .flat_map(|assignment| set_file::paths(&mut assignment.value));
        Ok(paths.map(|path| path.as_str().into()).collect())
    }

    /// The values as one map.
    pub fn to_value(&self) -> Value {
        self.fields.clone().into()
    }

    #[doc(hidden)]
    pub fn repeated_keys(&self) -> &[String] {
        &self.repeated_keys
    }

    fn yaml(mut self, text: &str, source: impl Display) -> Result<Self, Error> {
        for document in yaml::documents(text, &source, &mut self.budget)? {
            self.repeated_keys.extend(document.repeated_keys);
            self = self.merge_from(document.value, format_args!("{source}:{}", document.line))?;
        }
        Ok(self)
    }

    fn merge_from(mut self, values: Value, place: impl Display) -> Result<Self, Error> {
        limits::check_depth(object::depth(&values)).map_err(|cause| Error::input(&place, cause))?;
        let Value::Object(fields) = values else {
            return Err(Error::input(place, "values must be a map"));
        };
        overlay(&mut self.fields, fields);
        Ok(self)
    }

    fn assign(mut self, assignments: &str, typing: Typing, flag: &str) -> Result<Self, Error> {
        let assignments = self.parse(assignments, typing, flag)?;
        self.apply(&assignments, flag)
    }

    fn parse(&mut self, text: &str, typing: Typing, flag: &str) -> Result<Vec<Assignment>, Error> {
        set::parse(text, typing, &mut self.budget).map_err(|cause| Error::input(flag, cause))
    }

    fn apply(mut self, assignments: &[Assignment], flag: &str) -> Result<Self, Error> {
        let mut values = Value::Object(std::mem::take(&mut self.fields));
        for assignment in assignments {
            assignment
                .apply(&mut values, &mut self.budget)
                .map_err(|cause| Error::input(flag, cause))?;
        }
        self.merge_from(values, flag)
    }
}

/// Values may be secret, so they are not shown.
impl std::fmt::Debug for Values {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.fields.keys()).finish()
    }
}

/// Unlike a merge patch this keeps a null, which only a chart's own defaults could give a meaning.
fn overlay(base: &mut Map<String, Value>, over: Map<String, Value>) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(base)), Value::Object(over)) => overlay(base, over),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
