//! What a wait waits for, and when that holds.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{EffectError, Reason, Scope, is_false};
use crate::object::{Object, items};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Wait {
    pub targets: Vec<Target>,
    /// Null leaves the bound to `--wait-timeout`. The key itself is required.
    #[serde(deserialize_with = "Option::deserialize")]
    pub timeout_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub outlast_errors: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub of: Scope,
    /// Objects that fail one of these do not count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub filter: Vec<Test>,
    pub until: Until,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Until {
    /// No object has one of these uids.
    Gone(BTreeSet<String>),
    /// There is no object.
    Absent,
    /// There is an object, and each passes the tests.
    Present(Vec<Test>),
}

/// A `field` is a list of map keys and list indexes. A missing field is null.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Test {
    In { field: Vec<Value>, values: Vec<Value> },
    NotIn { field: Vec<Value>, values: Vec<Value> },
    Numbered { field: Vec<Value>, prefix: String },
    Condition(String),
}

/// What was last known of a target.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TargetState {
    pub met: bool,
    /// Those that [count](Target::counts).
    pub objects: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<EffectError>,
}

impl Target {
    /// Whether an object in the scope has a bearing on the wait.
    pub fn counts(&self, object: &Value) -> bool {
        let awaited = match &self.until {
            Until::Gone(uids) => uids.contains(object.uid()),
            Until::Absent | Until::Present(_) => true,
        };
        awaited && self.filter.iter().all(|test| test.passes(object))
    }

    /// The state when `objects` are all that the scope holds.
    pub fn state(&self, objects: impl IntoIterator<Item = Value>) -> TargetState {
        let objects: Vec<Value> = objects.into_iter().filter(|object| self.counts(object)).collect();
        TargetState { met: self.is_met(objects.iter()), objects, error: None }
    }

    /// Whether the condition holds when these are the objects that count.
    pub fn is_met<'a>(&self, mut objects: impl ExactSizeIterator<Item = &'a Value>) -> bool {
        match &self.until {
            Until::Gone(_) | Until::Absent => objects.len() == 0,
            Until::Present(tests) => {
                objects.len() > 0 && objects.all(|object| tests.iter().all(|test| test.passes(object)))
            }
        }
    }

    /// The state, once the bound has passed. One that is not met says what held it up.
    pub fn expire(&self, state: TargetState, bound: Duration) -> TargetState {
        if state.met {
            return state;
        }
        let hold_up = |object: &Value| match &self.until {
            Until::Gone(_) | Until::Absent => Some(format!("{} is still there", object.title())),
            Until::Present(tests) => {
                let failed = tests.iter().find(|test| !test.passes(object))?;
                Some(format!("{} lacks {}", object.title(), failed.subject()))
            }
        };
        let held: Vec<String> = state.objects.iter().filter_map(hold_up).collect();
        let held = if held.is_empty() { "there is none".to_owned() } else { held.join(", ") };
        let after =
            if bound.is_zero() { String::new() } else { format!("after {}, ", humantime::format_duration(bound)) };
        self.fail(state, Reason::WaitExpired.because(after + &held))
    }

    pub fn fail(&self, state: TargetState, error: EffectError) -> TargetState {
        TargetState { met: false, error: Some(error.about(format_args!("wait for {}", self.of))), ..state }
    }

    /// The values that the tests compare with, which may be secret.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let awaited = if let Until::Present(tests) = &mut self.until { tests.as_mut_slice() } else { &mut [] };
        self.filter.iter_mut().chain(awaited).flat_map(|test| match test {
            Test::In { values, .. } | Test::NotIn { values, .. } => values.as_mut_slice(),
            Test::Numbered { .. } | Test::Condition(_) => &mut [],
        })
    }
}

impl TargetState {
    pub fn met(objects: impl Into<Vec<Value>>) -> Self {
        Self { met: true, objects: objects.into(), error: None }
    }

    pub fn answer(states: Vec<Self>) -> Value {
        json!(states)
    }
}

impl Test {
    fn passes(&self, object: &Value) -> bool {
        let read = |field: &[Value]| {
            field.iter().fold(object, |value, step| match (step.as_str(), step.as_u64()) {
                (Some(key), _) => &value[key],
                (_, Some(index)) => &value[index as usize],
                _ => &Value::Null,
            })
        };
        match self {
            Self::In { field, values } => values.contains(read(field)),
            Self::NotIn { field, values } => !values.contains(read(field)),
            Self::Numbered { field, prefix } => {
                let number = read(field).as_str().and_then(|text| text.strip_prefix(prefix));
                number.is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
            }
            Self::Condition(kind) => items(&object["status"]["conditions"]).iter().any(|condition| {
                let observed =
                    condition["observedGeneration"].as_i64().or(object["status"]["observedGeneration"].as_i64());
                let stale = observed.is_some_and(|observed| Some(observed) < object["metadata"]["generation"].as_i64());
                condition["type"] == *kind && condition["status"] == "True" && !stale
            }),
        }
    }

    fn subject(&self) -> String {
        match self {
            Self::Condition(kind) => format!("the condition {kind}"),
            Self::In { field, .. } | Self::NotIn { field, .. } | Self::Numbered { field, .. } => {
                let steps = field.iter().map(|step| step.as_str().map_or_else(|| step.to_string(), str::to_owned));
                format!("the awaited {}", steps.collect::<Vec<_>>().join("."))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn met(until: Value, objects: &[Value]) -> bool {
        let target: Target = serde_json::from_value(json!({"of": {"resource": "pods"}, "until": until})).unwrap();
        target.state(objects.to_vec()).met
    }

    #[test]
    fn a_successor_holds_up_absent_but_not_gone() {
        let successor = [json!({"metadata": {"name": "a", "uid": "new"}})];
        assert!(met(json!({"gone": ["old"]}), &successor));
        assert!(!met(json!({"gone": ["new"]}), &successor));
        assert!(!met(json!("absent"), &successor));
    }

    #[test]
    fn what_does_not_exist_never_passes() {
        let until = json!({"present": [{"notIn": {"field": ["spec", "ports", 0], "values": [1]}}]});
        assert!(!met(until.clone(), &[]));
        assert!(!met(until.clone(), &[json!({"spec": {"ports": [1]}})]));
        assert!(met(until, &[json!({"spec": {"ports": ["1"]}})]));
    }

    #[test]
    fn a_condition_counts_only_at_the_current_generation() {
        let at = |observed: u8| {
            let status = json!({"observedGeneration": observed, "conditions": [{"type": "Ready", "status": "True"}]});
            met(
                json!({"present": [{"condition": "Ready"}]}),
                &[json!({"metadata": {"generation": 2}, "status": status})],
            )
        };
        assert!(at(2));
        assert!(!at(1));
    }
}
