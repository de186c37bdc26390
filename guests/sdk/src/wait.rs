//! Waiting for objects to go or arrive, always within a bound.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use windlass_contract::effect::Effect;
use windlass_contract::error::Reason;
use windlass_contract::wait::{TargetState, Until};
use windlass_contract::{test, wait};

use crate::error::{Error, Result};
use crate::host::perform;
use crate::object::Object;
use crate::objects::Objects;

/// How long a wait may last. `--wait-timeout` caps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Bound(pub(crate) Option<u64>);

impl Bound {
    /// As long as `--wait-timeout` says, or five minutes without it.
    pub const CALLERS: Self = Self(None);

    /// So many seconds.
    pub const fn seconds(seconds: u64) -> Self {
        Self(Some(seconds.saturating_mul(1000)))
    }
}

impl From<Duration> for Bound {
    fn from(duration: Duration) -> Self {
        Self(Some(duration.as_millis().try_into().unwrap_or(u64::MAX)))
    }
}

/// A test of an object, which the host evaluates. A field is a list of map keys and list indexes,
/// such as `json!(["spec", "rules", 0, "host"])`; a missing one is null.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Test(test::Test);

impl Test {
    /// The field equals one of the values. Types count: `1` is not `"1"`.
    pub fn is_in(field: Value, values: impl Into<Value>) -> Self {
        Self(test::Test::In {
            field: list(field),
            values: list(values.into()),
        })
    }

    /// The field equals none of the values.
    pub fn not_in(field: Value, values: impl Into<Value>) -> Self {
        Self(test::Test::NotIn {
            field: list(field),
            values: list(values.into()),
        })
    }

    /// The field is the prefix, then digits, then nothing.
    pub fn numbered(field: Value, prefix: &str) -> Self {
        Self(test::Test::Numbered {
            field: list(field),
            prefix: prefix.to_owned(),
        })
    }

    /// The object has this condition with status `True`, observed at its current generation. Letter
    /// case does not count. A wait for `Complete` fails at once on a Job that has failed, with
    /// [`Reason::Conflict`].
    pub fn condition(kind: &str) -> Self {
        Self(test::Test::Condition(kind.to_owned()))
    }

    /// The Deployment, DaemonSet or StatefulSet is rolled out, as `kubectl rollout status` judges
    /// it. A wait fails at once, with [`Reason::Conflict`], on one that is past its progress
    /// deadline or has no rolling update.
    pub fn rolled_out() -> Self {
        Self(test::Test::RolledOut)
    }
}

impl From<test::Test> for Test {
    fn from(test: test::Test) -> Self {
        Self(test)
    }
}

/// Some objects, and what to wait for. It needs `Watch` on them.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
#[must_use]
pub struct Target {
    request: wait::Target,
    #[serde(skip)]
    of: Objects,
}

impl Objects {
    /// Until none of these objects has one of the uids. A new object of an old name does not hold
    /// it up, and an old one that has only stopped matching the selectors does.
    pub fn gone<'a>(&self, uids: impl IntoIterator<Item = &'a str>) -> Target {
        self.until(Until::Gone(uids.into_iter().map(str::to_owned).collect()))
    }

    /// Until there is none of these objects.
    pub fn absent(&self) -> Target {
        self.until(Until::Absent)
    }

    /// Until there is at least one of these objects, and each passes the tests. The kind need not
    /// be installed yet.
    pub fn present(&self, tests: impl IntoIterator<Item = Test>) -> Target {
        self.until(Until::Present(
            tests.into_iter().map(|test| test.0).collect(),
        ))
    }

    fn until(&self, until: Until) -> Target {
        Target {
            request: wait::Target {
                of: self.scope.clone(),
                filter: Vec::new(),
                until,
            },
            of: self.clone(),
        }
    }
}

impl Target {
    /// Counts only the objects that pass these tests.
    pub fn only(mut self, filter: impl IntoIterator<Item = Test>) -> Self {
        self.request.filter = filter.into_iter().map(|test| test.0).collect();
        self
    }
}

/// A wait for several targets under one bound. A target that has been met once stays met.
///
/// ```no_run
/// use windlass_sdk::prelude::*;
///
/// let migrated = Objects::of("jobs.batch")
///     .within("shop")
///     .named("migrate")
///     .present([Test::condition("Complete")]);
/// let drained = Objects::of("pods").within("shop").labelled("app", "old").absent();
/// Wait::new(Bound::seconds(120), [migrated, drained]).finish()?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
#[must_use = "a wait does nothing until it is run"]
pub struct Wait {
    request: wait::Wait,
    /// The objects of each target.
    #[serde(skip)]
    awaited: Vec<Objects>,
}

impl Wait {
    /// Waits at most `bound` for all of the targets. State the bound in
    /// [`Needs::wait`](crate::Needs::wait) too.
    pub fn new(bound: impl Into<Bound>, targets: impl IntoIterator<Item = Target>) -> Self {
        let (targets, awaited) = targets
            .into_iter()
            .map(|target| (target.request, target.of))
            .unzip();
        Self {
            request: wait::Wait {
                targets,
                timeout_ms: bound.into().0,
                outlast_errors: false,
                brief: false,
            },
            awaited,
        }
    }

    /// Takes even a refused read for "not yet", as a Job must that may start before its Role. Every
    /// wait outlasts an outage.
    pub fn outlast_errors(mut self) -> Self {
        self.request.outlast_errors = true;
        self
    }

    /// Leaves the objects out of the answer, so that a wait for many large ones takes little memory.
    /// The task [`requires`](crate::Needs::requires) `briefWaits`.
    pub fn brief(mut self) -> Self {
        self.request.brief = true;
        self
    }

    /// Waits. The error is for a wait that could not begin, or that the end of the run cut short.
    pub fn run(&self) -> Result<Waited, Error> {
        let states: Vec<TargetState> = perform(Effect::Wait(self.request.clone()))?;
        let targets = self
            .awaited
            .iter()
            .zip(states)
            .map(|(objects, state)| TargetState {
                met: state.met,
                objects: objects.objects_in(state.objects),
                error: state.error,
                passed_over: state.passed_over,
            });
        Ok(Waited {
            targets: targets.collect(),
        })
    }

    /// Waits, and says only how it ended: see [`Waited::result`].
    pub fn finish(&self) -> Result<(), Error> {
        self.run()?.result()
    }
}

/// The answer to a wait.
#[derive(Clone, Debug, Default)]
#[must_use = "a wait that returns may have expired or been refused"]
#[non_exhaustive]
pub struct Waited {
    /// Each target's last state, in order: whether it was `met`, the `objects` that count, and its `error`.
    pub targets: Vec<TargetState<Object>>,
}

impl Waited {
    /// `Ok` if every target was met. The reason is [`Reason::WaitExpired`] only if nothing else
    /// went wrong, and the message names every target that failed.
    pub fn result(&self) -> Result<(), Error> {
        let errors: Vec<&Error> = self
            .targets
            .iter()
            .filter_map(|target| target.error.as_ref())
            .collect();
        let Some(worst) = errors
            .iter()
            .min_by_key(|error| error.reason == Reason::WaitExpired)
        else {
            return Ok(());
        };
        let messages: Vec<&str> = errors.iter().map(|error| error.message.as_str()).collect();
        Err(Error::new(worst.reason, messages.join("; ")))
    }
}

fn list(value: Value) -> Vec<Value> {
    let Value::Array(items) = value else {
        panic!("a test's field, and its values, must be lists")
    };
    items
}
