//! Where a helper's result is stored, for a deployment tool that can run no helper itself.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use windlass_contract::object::ObjectExt;
use windlass_contract::results;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;
use windlass_contract::write::{Action, Write};
use windlass_core::outcome::Output;
use windlass_core::redact::redactor::Redactor;
use windlass_core::yaml::to_yaml;

/// The key that Flux reads under `valuesFrom`, unless it is told another.
pub const DEFAULT_KEY: &str = "values.yaml";

/// A key of a ConfigMap or a Secret in the release's namespace. It gets `{objects: [...]}` or `{value: ...}`, as YAML,
/// unless a run that began later has stored its own there. The object's other keys stay.
///
/// ```
/// use windlass::Destination;
///
/// let destination = Destination::config_map("workers").label("reconcile.fluxcd.io/watch", "Enabled");
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct Destination {
    is_secret: bool,
    name: String,
    pub(crate) key: String,
    labels: BTreeMap<String, String>,
}

impl Destination {
    /// The key `values.yaml` of this ConfigMap. A result that holds a Secret, or any other secret, is refused.
    pub fn config_map(name: impl Into<String>) -> Self {
        Self {
            is_secret: false,
            name: name.into(),
            key: DEFAULT_KEY.into(),
            labels: BTreeMap::new(),
        }
    }

    /// The key `values.yaml` of this Secret.
    pub fn secret(name: impl Into<String>) -> Self {
        Self {
            is_secret: true,
            ..Self::config_map(name)
        }
    }

    /// Another key.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            ..self
        }
    }

    /// A label for the ConfigMap or the Secret.
    pub fn label(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.labels.insert(key.into(), value.into());
        self
    }

    /// Refuses a result that would show one of its run's secrets.
    pub(crate) fn admit(&self, result: &Output, redactor: &mut Redactor) -> Result<(), String> {
        if self.is_secret {
            return Ok(());
        }
        let what = match redactor.secret_in(result) {
            None => return Ok(()),
            Some(_) if redactor.withholds() => {
                "what may be one of the many secrets that it has read".into()
            }
            Some(place) => format!("a Secret or a secret value, at {place}"),
        };
        Err(self.refusal(&what))
    }

    fn refusal(&self, what: &str) -> String {
        format!(
            "the helper returns {what}, which the ConfigMap {} would reveal; store the result in a Secret",
            self.name
        )
    }

    /// The one write that stores a result, or why it may not be stored.
    pub(crate) fn write(&self, namespace: &str, result: &Output) -> Result<Write, String> {
        let result = json!(result);
        if !self.is_secret && holds_a_secret(&result) {
            return Err(self.refusal("a Secret"));
        }
        let text = to_yaml(&result);
        let data = if self.is_secret {
            BASE64_STANDARD.encode(text)
        } else {
            text
        };
        let object = json!({"metadata": {"labels": self.labels}, "data": {&self.key: data}});
        Ok(Write {
            manager: Some(results::manager_of(&self.key)),
            force: true,
            ..Write::new(self.scope(namespace), Action::Apply(object))
        })
    }

    /// What that write takes. The rule names its kind too, as that of an apply does.
    pub(crate) fn rule(&self, namespace: &str) -> Rule {
        let kind = if self.is_secret {
            "Secret"
        } else {
            "ConfigMap"
        };
        Rule {
            kind: Some(kind.into()),
            ..Rule::over(&[Verb::Create, Verb::Patch], &self.scope(namespace))
        }
    }

    fn scope(&self, namespace: &str) -> Scope {
        let resource = if self.is_secret {
            "secrets"
        } else {
            "configmaps"
        };
        Scope::object(resource, namespace, &self.name)
    }
}

fn holds_a_secret(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_a_secret),
        Value::Object(fields) => {
            let is_secret = value.kind() == "Secret"
                && (fields.contains_key("data") || fields.contains_key("stringData"));
            is_secret || fields.values().any(holds_a_secret)
        }
        _ => false,
    }
}
