//! What a wait waits for, and when that holds.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{EffectError, Reason};
use crate::json::is_false;
use crate::object::ObjectExt;
use crate::scope::Scope;
use crate::test::{Obstacle, Test};

/// How many of the objects that a filter passes over are named when a wait expires.
pub const PASSED_OVER: usize = 3;

/// A wait for several targets under one bound. A target that has been met once stays met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Wait {
    /// What to wait for.
    pub targets: Vec<Target>,
    /// The bound, in milliseconds. Null leaves it to the caller. The key itself is required, so that no bound is
    /// forgotten.
    #[serde(deserialize_with = "Option::deserialize")]
    pub timeout_ms: Option<u64>,
    /// Whether even a refused read counts as "not yet". Every wait outlasts an outage.
    #[serde(default, skip_serializing_if = "is_false")]
    pub outlast_errors: bool,
    /// Whether the answer leaves the objects out, so that the host need not hold them while it waits.
    #[serde(default, skip_serializing_if = "is_false")]
    pub brief: bool,
}

/// Some objects, and the state to wait for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// The objects.
    pub of: Scope,
    /// Objects that fail one of these tests do not count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub filter: Vec<Test>,
    /// The state to wait for.
    pub until: Until,
}

/// The state that a target waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Until {
    /// No object has one of these uids.
    Gone(BTreeSet<String>),
    /// There is no object.
    Absent,
    /// There is an object, and each passes the tests.
    Present(Vec<Test>),
}

/// What was last known of a target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TargetState<Object = Value> {
    /// Whether the awaited state was reached.
    pub met: bool,
    /// The objects that count: those that are present, or those that have yet to go.
    pub objects: Vec<Object>,
    /// Why it was not reached. A target that was given up because another one failed has no error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<EffectError>,
    /// What an expiry says in place of `objects`: why the first few that do not count fail the filter, or in a brief
    /// wait, what stands in the way.
    #[serde(skip)]
    pub passed_over: Vec<String>,
}

impl Wait {
    /// A target's last state, as the answer has it.
    pub fn told(&self, mut state: TargetState) -> TargetState {
        if self.brief {
            state.objects = Vec::new();
        }
        state
    }
}

impl Target {
    /// The objects to look at. An object that stops matching a selector is not gone, so a wait for uids uses none.
    pub fn watched(&self) -> Scope {
        let mut scope = self.of.clone();
        scope.keep = None;
        if matches!(self.until, Until::Gone(_)) {
            scope.labels = None;
            scope.fields = None;
        }
        scope
    }

    /// Whether a [watched](Self::watched) object has a bearing on the wait.
    pub fn counts(&self, object: &Value) -> bool {
        let awaited = match &self.until {
            Until::Gone(uids) => uids.contains(object.uid()),
            Until::Absent | Until::Present(_) => true,
        };
        awaited && check_all(&self.filter, object).is_ok()
    }

    /// The state when `objects` are all that the scope holds. It has an error if it can never be met.
    pub fn state(&self, objects: impl IntoIterator<Item = Value>) -> TargetState {
        let (objects, others): (Vec<Value>, Vec<Value>) =
            objects.into_iter().partition(|object| self.counts(object));
        let passed_over = others
            .iter()
            .filter_map(|object| obstacle(&self.filter, object))
            .take(PASSED_OVER)
            .collect();
        let dead_end = objects.iter().find_map(|object| self.dead_end(object));
        let state = TargetState {
            met: self.is_met(objects.iter()),
            objects,
            error: None,
            passed_over,
        };
        match dead_end {
            Some(message) => self.fail(state, EffectError::new(Reason::Conflict, message)),
            None => state,
        }
    }

    /// Whether the condition holds when these are the objects that count.
    pub fn is_met<'a>(&self, mut objects: impl ExactSizeIterator<Item = &'a Value>) -> bool {
        match &self.until {
            Until::Gone(_) | Until::Absent => objects.len() == 0,
            Until::Present(tests) => {
                objects.len() > 0 && objects.all(|object| check_all(tests, object).is_ok())
            }
        }
    }

    /// Whether the wait is for objects to pass tests, which they may also fail for good.
    pub fn awaits_tests(&self) -> bool {
        matches!(&self.until, Until::Present(tests) if !tests.is_empty())
    }

    /// Why an object that counts will never pass, as a Job that has failed will never complete.
    pub fn dead_end(&self, object: &Value) -> Option<String> {
        let Until::Present(tests) = &self.until else {
            return None;
        };
        tests.iter().find_map(|test| match test.check(object) {
            Err(Obstacle::Final(why)) => Some(format!("{} {why}", object.title())),
            Ok(()) | Err(Obstacle::NotYet(_)) => None,
        })
    }

    /// Why an object that counts keeps the target from being met, if it does.
    pub fn held_up_by(&self, object: &Value) -> Option<String> {
        match &self.until {
            Until::Gone(_) | Until::Absent => Some(self.why_it_stays(object)),
            Until::Present(tests) => obstacle(tests, object),
        }
    }

    /// The state, once the bound has passed. One that is still open says what stands in the way, and after how long, if
    /// any time has passed.
    pub fn expire(&self, state: TargetState, after: Option<&str>) -> TargetState {
        if state.is_settled() {
            return state;
        }
        let obstacles: Vec<String> = if state.objects.is_empty() {
            state.passed_over.clone()
        } else {
            let objects = state.objects.iter();
            objects
                .filter_map(|object| self.held_up_by(object))
                .collect()
        };
        let obstacles = if obstacles.is_empty() {
            "there is none".to_owned()
        } else {
            obstacles.join(", ")
        };
        let error = match after {
            Some(time) => Reason::WaitExpired.because(format_args!("after {time}, {obstacles}")),
            None => Reason::WaitExpired.because(obstacles),
        };
        self.fail(state, error)
    }

    /// The state, ended by this error.
    pub fn fail(&self, state: TargetState, error: EffectError) -> TargetState {
        TargetState {
            met: false,
            error: Some(error.about(format_args!("wait for {}", self.of))),
            ..state
        }
    }

    /// The tests of the filter, and those that are awaited.
    pub fn tests_mut(&mut self) -> impl Iterator<Item = &mut Test> {
        let awaited = if let Until::Present(tests) = &mut self.until {
            tests.as_mut_slice()
        } else {
            &mut []
        };
        self.filter.iter_mut().chain(awaited)
    }

    fn why_it_stays(&self, object: &Value) -> String {
        let finalizers: Vec<&str> = object.finalizers();
        let fields: Vec<String> = self
            .filter
            .iter()
            .filter(|test| test.field().is_some())
            .map(|test| test.path().join("."))
            .collect();
        let why = if object.is_terminating() && !finalizers.is_empty() {
            format!(" (held by its finalizers: {})", finalizers.join(" and "))
        } else if !fields.is_empty() {
            format!(" (it still passes the tests of {})", fields.join(" and "))
        } else {
            String::new()
        };
        format!("{} is still there{why}", object.title())
    }
}

fn check_all(tests: &[Test], object: &Value) -> Result<(), Obstacle> {
    tests.iter().try_for_each(|test| test.check(object))
}

/// The object's name, and why it fails the first test that it fails.
fn obstacle(tests: &[Test], object: &Value) -> Option<String> {
    let (Obstacle::NotYet(why) | Obstacle::Final(why)) = check_all(tests, object).err()?;
    Some(format!("{} {why}", object.title()))
}

impl TargetState {
    /// The state of a target that these objects meet.
    pub fn met(objects: impl Into<Vec<Value>>) -> Self {
        Self {
            met: true,
            objects: objects.into(),
            ..Self::default()
        }
    }

    /// Whether there is nothing more to wait for, for better or worse.
    pub fn is_settled(&self) -> bool {
        self.met || self.error.is_some()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn met(until: Value, objects: &[Value]) -> bool {
        let target: Target =
            serde_json::from_value(json!({"of": {"resource": "pods"}, "until": until})).unwrap();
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
    fn an_expiry_says_what_stands_in_the_way_and_shows_no_value() {
        let metadata =
            json!({"name": "a", "deletionTimestamp": "now", "finalizers": ["example.org/hold"]});
        let held = json!({"kind": "Pod", "metadata": metadata});
        let plain = json!({"kind": "Pod", "metadata": {"name": "a"}, "data": {"k": "hunter2"}});
        let is = |value: &str| json!([{"in": {"field": ["data", "k"], "values": [value]}}]);
        for (until, filter, object, said) in [
            (
                json!("absent"),
                json!([]),
                &held,
                "Pod a is still there (held by its finalizers: example.org/hold)",
            ),
            (
                json!("absent"),
                is("hunter2"),
                &plain,
                "Pod a is still there (it still passes the tests of data.k)",
            ),
            (
                json!({"present": []}),
                is("other"),
                &plain,
                "Pod a fails a test: data.k is none of the given values",
            ),
            (
                json!({"present": is("other")}),
                json!([]),
                &held,
                "Pod a fails a test: data.k is not set",
            ),
        ] {
            let target = json!({"of": {"resource": "pods"}, "until": until, "filter": filter});
            let target: Target = serde_json::from_value(target).unwrap();
            let expired = target.expire(target.state([object.clone()]), None);
            assert_eq!(
                expired.error.unwrap().message,
                format!("wait for pods: expired: {said}")
            );
        }
    }
}
