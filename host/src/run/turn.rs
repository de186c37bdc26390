//! Whether it is a Job's turn. Helm starts a hook only when it is. Argo CD starts install hooks on every sync, and all
//! delete hooks at once, so there the Job itself has to tell.

use std::time::Duration;

use serde_json::{Value, json};
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectError, Reason};
use windlass_contract::object::ObjectExt;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;
use windlass_contract::task::{Failure, Input, Note};
use windlass_contract::test::Test;
use windlass_contract::wait::{Target, Until, Wait};
use windlass_contract::write::{Action, Write};
use windlass_core::author::{author, shortened};
use windlass_core::error::Error;
use windlass_core::event::Event;
use windlass_core::grant::guard::Guard;
use windlass_core::outcome::{Outcome, Status};
use windlass_core::record::journal::Journal;
use windlass_core::redact::redactor::Redactor;
use windlass_core::yaml::to_yaml;

use crate::call::builder::Call;
use crate::deploy::rules::allow_list;
use crate::run::cluster::Cluster;
use crate::session::Session;

/// How long the requests around a run may take, besides the wait for other Jobs.
const ASKING_TIME: Duration = Duration::from_secs(60);

/// When a Job does its work.
#[derive(Clone, Debug, Default)]
pub enum Turn {
    /// As soon as it starts.
    #[default]
    Now,
    /// Only while this anchor is missing, as it is before an install.
    UnlessInstalled(Scope),
    /// Only until this anchor bears the hook's mark, which a run that is done leaves.
    Once(Scope),
    /// Once these Jobs are complete, which may take so long.
    After(Vec<Scope>, Duration),
}

impl Turn {
    /// Runs the call if it is its turn. A Job that cannot tell fails.
    pub async fn run(&self, call: Call, cluster: Cluster) -> Result<Outcome, Error> {
        if matches!(self, Self::Now) {
            return call.run(cluster).await;
        }
        let asker = Asker {
            turn: self,
            call: &call,
            cluster: &cluster,
        };
        let ending = match asker.has_come().await? {
            Ok(true) => return asker.run().await,
            Ok(false) => {
                let passed =
                    "the release has been installed, so this install hook has nothing to do";
                call.tell(&Note::Info(passed.into()).into());
                Ok(None)
            }
            Err(error) => Err(Failure::Failed(asker.why_not(&error))),
        };
        let outcome = asker.session()?.log().conclude(ending);
        call.keep_failure(&outcome, &cluster).await;
        call.tell(&Event::Finished(outcome.clone()));
        Ok(outcome)
    }

    /// What the Job's account needs in order to tell.
    pub(crate) fn rules(&self) -> Vec<Rule> {
        match self {
            Self::Now => Vec::new(),
            Self::UnlessInstalled(anchor) => vec![Rule::over(&[Verb::Get], anchor)],
            Self::Once(anchor) => vec![Rule::over(&[Verb::Get, Verb::Patch], anchor)],
            Self::After(jobs, _) => {
                let watch = |job| Rule::over(&[Verb::Get, Verb::Watch], job);
                jobs.iter().map(watch).collect()
            }
        }
    }
}

/// The error is one that ends any run. The inner one is the cluster's answer.
type Asked<T> = Result<Result<T, EffectError>, Error>;

/// Makes the requests that come before and after a call. They are the host's, and are no part of the call's run.
struct Asker<'a> {
    turn: &'a Turn,
    call: &'a Call,
    cluster: &'a Cluster,
}

impl Asker<'_> {
    async fn has_come(&self) -> Asked<bool> {
        Ok(match self.turn {
            Turn::Now => Ok(true),
            Turn::UnlessInstalled(anchor) => self.find(anchor).await?.map(|found| found.is_none()),
            Turn::Once(anchor) => match self.find(anchor).await? {
                // Work that could not be marked would be done again on each sync, so the right is tried first.
                Ok(Some(found)) if found["metadata"]["annotations"][self.mark()] != "done" => {
                    self.leave_mark(anchor, "begun").await?.map(|()| true)
                }
                found => found.map(|found| found.is_none()),
            },
            Turn::After(jobs, timeout) => self.await_jobs(jobs, *timeout).await?.map(|()| true),
        })
    }

    /// A run counts as done only once its mark stands, so the listener hears of its end after that.
    async fn run(&self) -> Result<Outcome, Error> {
        let Turn::Once(anchor) = self.turn else {
            return self.call.clone().run(self.cluster.clone()).await;
        };
        let mut outcome = self.call.clone().run_and_keep(self.cluster.clone()).await?;
        if outcome.is_done()
            && let Err(error) = self.leave_mark(anchor, "done").await?
            && error.reason != Reason::NotFound
        {
            outcome.status = Status::Failed;
            outcome.failure = Some(format!(
                "the hook's work is done, and {anchor} could not be marked so; it will be done again: {error}"
            ));
            self.call.keep_failure(&outcome, self.cluster).await;
        }
        self.call.tell(&Event::Finished(outcome.clone()));
        Ok(outcome)
    }

    /// An anchor that is being deleted is that of an earlier release.
    async fn find(&self, anchor: &Scope) -> Asked<Option<Value>> {
        Ok(match self.perform(Effect::Get(anchor.clone())).await? {
            Ok(Answer::Object(found)) if !found.is_terminating() => Ok(Some(found)),
            Err(error) if error.reason != Reason::NotFound => Err(error),
            _ => Ok(None),
        })
    }

    /// The annotation that tells how far this hook has come.
    fn mark(&self) -> String {
        let hook = self.call.hook.as_deref().unwrap_or_default();
        let name = shortened(hook, "").replace('/', ".");
        format!("installed.windlass.dev/{name}")
    }

    async fn leave_mark(&self, anchor: &Scope, state: &str) -> Asked<()> {
        let mark = json!({"metadata": {"annotations": {self.mark(): state}}});
        let write = Write::new(anchor.clone(), Action::Merge(mark));
        Ok(self.perform(Effect::Write(write)).await?.map(drop))
    }

    async fn await_jobs(&self, jobs: &[Scope], timeout: Duration) -> Asked<()> {
        let complete = |job: &Scope| Target {
            of: job.clone(),
            filter: Vec::new(),
            until: Until::Present(vec![Test::Condition("Complete".into())]),
        };
        let wait = Effect::Wait(Wait {
            targets: jobs.iter().map(complete).collect(),
            timeout_ms: None,
            outlast_errors: false,
            brief: true,
        });
        self.call
            .tell(&Event::waiting(wait.to_string(), timeout.as_secs()));
        Ok(match self.perform(wait).await? {
            Ok(Answer::Targets(states)) if states.iter().all(|state| state.met) => Ok(()),
            Ok(Answer::Targets(states)) => Err(states
                .into_iter()
                .find_map(|state| state.error)
                .unwrap_or_else(|| Reason::Conflict.because("they are not complete"))),
            Ok(_) => unreachable!("a wait is answered with its targets"),
            Err(error) => Err(error),
        })
    }

    fn why_not(&self, error: &EffectError) -> String {
        let is_forbidden = error.reason == Reason::Forbidden;
        let cause = match self.turn {
            Turn::After(..) if !is_forbidden => "a lighter one has not succeeded",
            _ => "it cannot tell whether it is its turn",
        };
        let mut message = format!("the hook has done nothing, since {cause}: {error}");
        if is_forbidden {
            let rules = to_yaml(&allow_list(&self.turn.rules(), "").into());
            message += &format!("\nIts account needs:\n{}", rules.trim_end());
        }
        message
    }

    async fn perform(&self, effect: Effect) -> Asked<Answer> {
        let release = self.call.release.as_deref().unwrap_or_default();
        let namespace = self.call.namespace.as_deref().unwrap_or_default();
        let mut input = Input::new(release, namespace, Value::Null);
        input.release_namespace = self.call.release_namespace.clone();
        let mut guard = Guard::new(self.turn.rules()).writing_as(author(&input, None));
        let mut answers = self.session()?.perform(&mut guard, vec![effect]).await?;
        Ok(answers.remove(0))
    }

    /// Each request has a session of its own, so that none counts against the time of the call, nor the call against theirs.
    fn session(&self) -> Result<Session, Error> {
        let mut call = Call {
            listener: None,
            around: None,
            ..self.call.clone()
        };
        let mut allowed = ASKING_TIME;
        if let Turn::After(_, timeout) = self.turn {
            call.bounds.wait_timeout = Some(*timeout);
            allowed += *timeout;
        }
        let journal = Journal::new(Redactor::default(), None);
        Ok(call.open_session(journal, call.dry_run, allowed, self.cluster.stage()?))
    }
}
