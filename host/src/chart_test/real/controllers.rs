//! Standing in for a cluster's controllers beside a real apiserver, as a sweep does in memory.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use windlass_contract::effect::Effect;
use windlass_contract::error::Reason;
use windlass_contract::object::ObjectExt;
use windlass_contract::wait::Wait;
use windlass_core::backend::{Asked, Backend, Layer, Reply};
use windlass_core::error::Error;
use windlass_core::store::snapshot::Snapshot;

use crate::chart_test::kinds::{self, api_of};
use crate::chart_test::real::node::finished;
use crate::chart_test::site::Site;

/// All that will ever happen has happened by the time that a wait begins.
const LONGEST_WAIT_MS: u64 = 1000;

/// A run's back end, with controllers that do the least that meets each wait.
pub struct Controlled {
    pub cluster: Arc<dyn Backend>,
    pub site: Arc<dyn Site>,
    /// An empty cluster with the kinds that the run's rules may create, which are taken to be installed.
    pub promised: Snapshot,
}

impl Controlled {
    async fn meet(&self, wait: &Effect) -> Result<(), Error> {
        let mut wanted = self.site.objects().await?;
        let before = wanted.clone();
        wanted.take_changes();
        // The real wait says what could not be met.
        _ = wanted.perform_with_controllers(wait, &mut Vec::new());
        let mut changes = wanted.take_changes();
        // What holds other objects goes last.
        changes.sort_by_key(|change| change.key.namespace.is_empty());
        for key in changes.iter().map(|change| &change.key) {
            let Some(mut object) = wanted.store.object(key).cloned() else {
                self.site.remove(key).await?;
                continue;
            };
            let api = api_of(&wanted, &object).expect("it was listed by that resource");
            let conditions = object["status"]["conditions"].to_string();
            if api.resource == "jobs.batch" && conditions.contains(r#""type":"Complete""#) {
                let mut status = finished("Job", true);
                let started = &object["status"]["startTime"];
                if !started.is_null() {
                    status["startTime"] = json!(started);
                }
                object["status"] = status;
            }
            match before.store.object(key) {
                Some(_) => self.site.amend(&api, &object).await?,
                None => _ = self.site.add(&api, object).await?,
            }
        }
        Ok(())
    }

    /// The kind gets its CRD with its first object, since a rule does not tell all that a CRD needs.
    async fn as_promised(&self, asked: Asked<'_>, refused: Reply) -> Result<Reply, Error> {
        let mut promised = self.promised.clone();
        let answer = promised.perform(asked.effect, false);
        if answer
            .as_ref()
            .is_err_and(|it| it.reason == Reason::NotInstalled)
        {
            return Ok(refused);
        }
        let (Some(write), Ok(_)) = (asked.effect.as_write(), &answer) else {
            return Ok(Reply::to(asked.effect, answer));
        };
        let made = write.action.body().and_then(|body| {
            kinds::guess(
                body.api_version(),
                body.kind(),
                write.to.namespace.is_some(),
            )
        });
        if let Some(mut api) = made {
            api.resource = write.to.resource.to_string();
            kinds::define(&[api], &*self.site).await?;
        }
        self.cluster.perform(asked).await
    }
}

#[async_trait]
impl Layer for Controlled {
    fn below(&self) -> &dyn Backend {
        &*self.cluster
    }

    async fn intercept(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        // No pod runs that could answer.
        if let Effect::Probe(_) = asked.effect {
            let mut objects = self.site.objects().await?;
            let answer = objects.perform_with_controllers(asked.effect, &mut Vec::new());
            return Ok(Reply::to(asked.effect, answer));
        }
        if let Effect::Wait(wait) = asked.effect {
            self.meet(asked.effect).await?;
            let effect = &Effect::Wait(Wait {
                timeout_ms: Some(wait.timeout_ms.unwrap_or(u64::MAX).min(LONGEST_WAIT_MS)),
                ..wait.clone()
            });
            return self.cluster.perform(Asked { effect, ..asked }).await;
        }
        let reply = self.cluster.perform(asked).await?;
        match &reply.answer {
            Err(error) if error.reason == Reason::NotInstalled => {
                self.as_promised(asked, reply).await
            }
            _ => Ok(reply),
        }
    }
}
