//! Breaking the requests that a step names.

use std::fmt::{self, Display};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Deserialize;
use serde::de::{self, Deserializer};
use windlass_contract::answer::Answer;
use windlass_contract::effect::{Effect, Permit};
use windlass_contract::error::{EffectError, EffectResult};
use windlass_contract::rule::Verb;
use windlass_contract::scope::{Scope, Subresource};
use windlass_contract::wait::{TargetState, Wait};
use windlass_contract::write::Action;
use windlass_core::backend::{Asked, Backend, Reply};
use windlass_core::error::Error;
use windlass_core::store::key::Key;

use crate::chart_test::site::Site;
use crate::sweep::fault::Fault;

const ANSWERS: [Fault; 8] = [
    Fault::Forbidden,
    Fault::Unavailable,
    Fault::TimedOut,
    Fault::Killed,
    Fault::Conflict,
    Fault::ReplyLost,
    Fault::Gone,
    Fault::WaitExpired,
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlannedFault {
    verb: Verb,
    resource: String,
    name: Option<String>,
    #[serde(deserialize_with = "answer")]
    answer: Fault,
}

/// The faults of one step, each with whether a request has met it.
pub struct Faults(Vec<(PlannedFault, AtomicBool)>);

impl PlannedFault {
    pub fn check(&self) -> Result<(), String> {
        let fits = match self.answer {
            Fault::Conflict | Fault::ReplyLost => self.verb.writes(),
            Fault::Gone => matches!(self.verb, Verb::Get | Verb::Patch | Verb::Delete),
            Fault::WaitExpired => self.verb == Verb::Watch,
            _ => true,
        };
        if !fits {
            let answer = self.answer.name();
            return Err(format!("no `{}` is ever answered with {answer}", self.verb));
        }
        Ok(())
    }

    fn hits(&self, verbs: &[Verb], scope: &Scope) -> bool {
        let with_subresource = Subresource::append_to(scope.subresource, &scope.resource);
        verbs.contains(&self.verb)
            && (self.resource == scope.resource || self.resource == with_subresource)
            && (self.name.is_none() || self.name == scope.name)
    }
}

impl Display for PlannedFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.resource)?;
        self.name.iter().try_for_each(|name| write!(f, " {name}"))
    }
}

impl Faults {
    pub fn new(planned: &[PlannedFault]) -> Self {
        Self(
            planned
                .iter()
                .map(|it| (it.clone(), false.into()))
                .collect(),
        )
    }

    /// The first fault that names this effect, which has then been met.
    pub fn meet(&self, effect: &Effect) -> Option<Fault> {
        let Permit::Rules { verbs, scopes } = effect.profile().permit else {
            return None;
        };
        let hits = |fault: &PlannedFault| scopes.iter().any(|scope| fault.hits(verbs, scope));
        let (fault, is_met) = self.0.iter().find(|(fault, _)| hits(fault))?;
        is_met.store(true, Relaxed);
        Some(fault.answer)
    }

    pub fn unmet(&self) -> impl Iterator<Item = &PlannedFault> {
        let unmet = self.0.iter().filter(|(_, is_met)| !is_met.load(Relaxed));
        unmet.map(|(fault, _)| fault)
    }
}

/// Answers as a sweep does: with what is left once the host's retries are spent.
pub async fn broken(
    fault: Fault,
    asked: Asked<'_>,
    cluster: &dyn Backend,
    site: &dyn Site,
) -> Result<Reply, Error> {
    let answer: EffectResult<Answer> = match (asked.effect, fault) {
        (Effect::Wait(wait), _) => Ok(Answer::Targets(failed(wait, fault, asked, cluster).await?)),
        (effect, Fault::Gone) => {
            site.remove(&Key::at(effect.scopes()[0])).await?;
            return cluster.perform(asked).await;
        }
        (Effect::Write(write), _) => {
            // A name is taken only if someone has made the object.
            let is_taken = fault == Fault::Conflict && matches!(write.action, Action::Create(_));
            if is_taken || fault == Fault::ReplyLost {
                cluster.perform(asked).await?;
            }
            Err(error_of(fault))
        }
        _ => Err(error_of(fault)),
    };
    Ok(Reply::to(asked.effect, answer))
}

/// Only a wait that has expired has seen its objects.
async fn failed(
    wait: &Wait,
    fault: Fault,
    asked: Asked<'_>,
    cluster: &dyn Backend,
) -> Result<Vec<TargetState>, Error> {
    let mut states = Vec::new();
    for target in &wait.targets {
        let mut state = TargetState::default();
        if fault == Fault::WaitExpired {
            let effect = &Effect::List {
                of: target.watched(),
                after: None,
            };
            if let Ok(Answer::Page(page)) = cluster.perform(Asked { effect, ..asked }).await?.answer
            {
                state = target.state(page.items);
            }
        }
        states.push(wait.told(target.fail(state, error_of(fault))));
    }
    Ok(states)
}

fn error_of(fault: Fault) -> EffectError {
    let in_a_sweep = fault.error();
    let cause = format!("the test's fault, {}", fault.name());
    let error = in_a_sweep.reason.because(cause);
    error.uncertain_if(in_a_sweep.uncertain)
}

fn answer<'de, D: Deserializer<'de>>(written: D) -> Result<Fault, D::Error> {
    let name = String::deserialize(written)?;
    let found = ANSWERS.into_iter().find(|fault| fault.name() == name);
    found.ok_or_else(|| {
        let names = ANSWERS.map(Fault::name).join(", ");
        de::Error::custom(format!("{name:?} is none of {names}"))
    })
}
