//! The rehearsal's cluster as one Job's service account meets it: what RBAC does not allow is forbidden.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use windlass_contract::answer::Answer;
use windlass_contract::effect::{Effect, Permit};
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::names::split_group;
use windlass_contract::rule::Rule;
use windlass_contract::scope::Scope;
use windlass_contract::wait::TargetState;
use windlass_contract::write::{Action, Write};
use windlass_core::backend::{Asked, Backend, Reply};
use windlass_core::error::Error;
use windlass_core::grant::rbac::{GROUP, Right};
use windlass_core::object;
use windlass_core::store::change::Change;
use windlass_core::sync::locked;

use crate::deploy::rbac::rights_of;
use crate::rehearse::access::{Access, rights_bound, role_of};
use crate::rehearse::found::Found;
use crate::rehearse::pauses::Pauses;
use crate::rehearse::stand_in::StandIn;

pub struct AsAccount {
    pub cluster: Arc<StandIn>,
    pub access: Access,
    /// The rights that it took to write roles and bindings.
    pub handed_out: Mutex<Vec<Right>>,
    /// Where to keep the live objects that the Job comes across, if it is to be swept.
    pub found: Option<Found>,
    pub pauses: Pauses,
    /// Whether the task has overstepped its grant.
    pub was_denied: AtomicBool,
}

impl AsAccount {
    async fn authorize(&self, effect: &Effect) -> EffectResult<()> {
        self.pauses.count(effect)?;
        let Permit::Rules { verbs, scopes } = effect.profile().permit else {
            return Ok(());
        };
        let write = effect.submitted();
        let is_apply = write.is_some_and(|write| matches!(write.action, Action::Apply(_)));
        for scope in scopes {
            for mut right in rights_of(&Rule::over(verbs, scope)) {
                // An apply has the name in its URL, and creates only what is not there.
                if is_apply && right.verb == "create" {
                    if self.cluster.get(scope.whole()).await?.is_some() {
                        continue;
                    }
                    right.name = scope.name.clone();
                }
                if !self.access.allows(&right) {
                    return Err(Reason::Forbidden
                        .because(format_args!("the Job's account may not {right}")));
                }
            }
        }
        match write {
            Some(write) => self.check_escalation(write).await,
            None => Ok(()),
        }
    }

    /// An account hands out only the rights that it has, unless it may `escalate` or `bind` the role.
    async fn check_escalation(&self, write: &Write) -> EffectResult<()> {
        let ((plural, GROUP), Some(body)) = (split_group(&write.to.resource), write.action.body())
        else {
            return Ok(());
        };
        let namespace = write.to.namespace.as_deref().unwrap_or_default();
        let (verb, role, given) = match (plural, body.get("roleRef")) {
            ("roles" | "clusterroles", _) => {
                let given = Right::of_role(&body["rules"], write.to.namespace.as_deref());
                ("escalate", write.to.clone(), given)
            }
            (_, Some(reference)) => {
                let given = rights_bound(reference, namespace, &self.cluster).await?;
                let role = role_of(reference, namespace);
                ("bind", role, given.unwrap_or_default())
            }
            (_, None) => return Ok(()),
        };
        let licence = right_over(verb, &role, write.to.namespace.clone());
        let lacking = given.iter().find(|right| !self.access.allows(right));
        // The server does not check a write that changes nothing.
        let current = self.cluster.get(write.to.whole()).await?;
        let is_idle = current.is_some_and(|current| object::contains(&current, body));
        if let Some(lacking) = lacking.filter(|_| !is_idle && !self.access.allows(&licence)) {
            return Err(Reason::Forbidden.because(format_args!(
                "it hands out the right to {lacking}, which the Job's account lacks; allow it that, or to {licence}"
            )));
        }
        locked(&self.handed_out).extend(given.into_iter().chain([licence]));
        Ok(())
    }
}

#[async_trait]
impl Backend for AsAccount {
    async fn perform(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        let effect = asked.effect;
        if let Some(found) = &self.found {
            found.look_before(effect, &self.cluster).await;
        }
        match (self.authorize(effect).await, effect) {
            (Ok(()), _) => {
                let reply = self.cluster.reply(effect).await;
                if let Ok(answer) = &reply.answer {
                    locked(&self.cluster.redactor).answer(effect, answer);
                }
                Ok(reply)
            }
            (Err(refusal), Effect::Wait(wait)) => {
                let targets = wait.targets.iter();
                let states =
                    targets.map(|target| target.fail(TargetState::default(), refusal.clone()));
                Ok(Reply::to(effect, Ok(Answer::Targets(states.collect()))))
            }
            (Err(refusal), _) => self.refuse(asked, refusal),
        }
    }

    fn refuse(&self, asked: Asked<'_>, refusal: EffectError) -> Result<Reply, Error> {
        self.was_denied
            .fetch_or(refusal.reason == Reason::Denied, Relaxed);
        Ok(Reply::to(asked.effect, Err(refusal)))
    }

    fn take_changes(&self) -> Vec<Change> {
        self.cluster.take_changes()
    }
}

fn right_over(verb: &str, role: &Scope, namespace: Option<String>) -> Right {
    Right {
        namespace,
        group: GROUP.to_owned(),
        resource: split_group(&role.resource).0.to_owned(),
        name: role.name.clone(),
        verb: verb.to_owned(),
    }
}
