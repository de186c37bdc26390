//! All the rules that a script lacks. A denial ends it at the first, so it runs once more on a copy of the objects,
//! where each denied request is noted and answered. Nothing but the rules is told of that run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use windlass_contract::effect::{Effect, Permit};
use windlass_contract::error::{EffectError, Reason};
use windlass_contract::rule::Rule;
use windlass_contract::scope::Scope;
use windlass_core::backend::{Asked, Backend, Reply};
use windlass_core::error::Error;
use windlass_core::record::format::Work;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::sync::locked;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::ledger;
use crate::rehearse::found::Found;
use crate::rehearse::pauses::Pauses;
use crate::rehearse::stand_in::StandIn;
use crate::run::cluster::Cluster;

/// How often a script runs at most, while each run comes across more of a live cluster.
const ROUNDS: usize = 20;

pub struct Search<'a> {
    pub call: &'a Call,
    pub plan: &'a Plan,
    pub deadline: Duration,
}

struct Lenient {
    objects: Mutex<Snapshot>,
    pauses: Pauses,
    /// No rule lets a helper write, nor any task write to its ledger.
    is_helper: bool,
    ledger: Option<Scope>,
    asked: Mutex<Vec<Effect>>,
    lacking: Mutex<Vec<Rule>>,
}

impl Search<'_> {
    pub async fn in_memory(&self, objects: Snapshot) -> Result<Vec<Rule>, Error> {
        Ok(self.run(objects).await?.rules())
    }

    /// Copies what each run has asked for, until a run finds all that it asks for.
    pub async fn on_live(&self, cluster: &StandIn) -> Result<Vec<Rule>, Error> {
        let found = Found::default();
        let mut rules = Vec::new();
        for _ in 0..ROUNDS {
            let run = self.run(found.snapshot()?).await?;
            rules = run.rules();
            let (known, asked) = (found.count(), std::mem::take(&mut *locked(&run.asked)));
            for effect in &asked {
                found.look_before(effect, cluster).await;
            }
            if found.count() == known {
                break;
            }
        }
        Ok(rules)
    }

    async fn run(&self, objects: Snapshot) -> Result<Arc<Lenient>, Error> {
        let home = &self.plan.input.namespace;
        let lenient = Arc::new(Lenient {
            objects: Mutex::new(objects.ready_for(self.plan.rules())),
            pauses: Pauses::within(self.deadline),
            is_helper: matches!(self.plan.work, Work::Helper(_)),
            ledger: self.plan.ledger().map(|it| ledger::scope(it, home)),
            asked: Mutex::default(),
            lacking: Mutex::default(),
        });
        // However it ends, it has shown the rules up to there.
        let _ = self
            .call
            .clone()
            .run(Cluster::prepared(lenient.clone()))
            .await?;
        Ok(lenient)
    }
}

impl Lenient {
    fn reply(&self, effect: &Effect) -> Reply {
        locked(&self.asked).push(effect.clone());
        let perform = |()| locked(&self.objects).perform_with_controllers(effect, &mut Vec::new());
        Reply::to(effect, self.pauses.count(effect).and_then(perform))
    }

    fn may_have_a_rule(&self, effect: &Effect) -> bool {
        effect.as_write().is_none_or(|write| {
            let is_ledger = |ledger: &Scope| Key::at(ledger) == Key::at(&write.to);
            !self.is_helper && !self.ledger.as_ref().is_some_and(is_ledger)
        })
    }

    /// One rule for each resource in each namespace. It names an object only if no other was asked for.
    fn rules(&self) -> Vec<Rule> {
        let mut merged = BTreeMap::new();
        for rule in locked(&self.lacking).iter() {
            let subresource = rule.subresource.map(|it| it.name());
            let place = (rule.resource.clone(), subresource, rule.namespaces.clone());
            let all: &mut Rule = merged.entry(place).or_insert_with(|| rule.clone());
            for verb in &rule.verbs {
                if !all.verbs.contains(verb) {
                    all.verbs.push(*verb);
                }
            }
            if all.names != rule.names {
                all.names.clear();
            }
        }
        merged.into_values().collect()
    }
}

#[async_trait]
impl Backend for Lenient {
    async fn perform(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        Ok(self.reply(asked.effect))
    }

    fn refuse(&self, asked: Asked<'_>, refusal: EffectError) -> Result<Reply, Error> {
        let effect = asked.effect;
        match effect.profile().permit {
            Permit::Rules { verbs, scopes }
                if refusal.reason == Reason::Denied && self.may_have_a_rule(effect) =>
            {
                let rule = |scope| Rule {
                    labels: None,
                    ..Rule::over(verbs, scope)
                };
                locked(&self.lacking).extend(scopes.into_iter().map(rule));
                Ok(self.reply(effect))
            }
            _ => Ok(Reply::to(effect, Err(refusal))),
        }
    }
}
