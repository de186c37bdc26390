//! A live cluster in which a run is being kept.

use std::sync::Arc;

use async_trait::async_trait;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::write::{Action, Write};
use windlass_core::backend::{Asked, Backend, Layer, Reply};
use windlass_core::error::Error;
use windlass_core::object;

use crate::keep::keeper::Keeper;

/// It holds the first write back until the run is entered. While there is no anchor, it also finds out whose objects
/// the run writes to. The run gets the answers that it would get anyway.
pub struct Watched {
    pub cluster: Arc<dyn Backend>,
    pub keeper: Arc<Keeper>,
}

impl Watched {
    async fn delete(&self, asked: Asked<'_>, write: &Write) -> Result<Reply, Error> {
        // The delete needs the same discovery, and finds it done.
        let effect = &Effect::Discover(write.to.clone());
        let discovered = self.cluster.perform(Asked { effect, ..asked }).await?;
        let before = match discovered.answer {
            Ok(Answer::Api(api)) => self.keeper.metadata(api, &write.to).await,
            _ => None,
        };
        let reply = self.cluster.perform(asked).await?;
        if reply.answer.is_ok() {
            self.keeper.foreign().deleted(write, before.as_ref());
        }
        Ok(reply.after_warnings(discovered.warnings))
    }

    /// The receipt is asked to keep its managers, which costs no request.
    async fn change(&self, asked: Asked<'_>, write: &Write) -> Result<Reply, Error> {
        let mut with_managers = write.clone();
        let kept = with_managers.to.keep.get_or_insert_default();
        kept.push(vec!["metadata".into(), "managedFields".into()]);
        let effect = &Effect::Write(with_managers);
        let mut reply = self.cluster.perform(Asked { effect, ..asked }).await?;
        if let Ok(Answer::Receipt(receipt)) = &mut reply.answer {
            self.keeper.foreign().changed(write, receipt);
            if !write.to.keeps_managed_fields() {
                object::remove(receipt, "/metadata", "managedFields");
            }
        }
        Ok(reply)
    }
}

#[async_trait]
impl Layer for Watched {
    fn below(&self) -> &dyn Backend {
        &*self.cluster
    }

    async fn intercept(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        let write = asked.effect.as_write();
        if write.is_some() {
            self.keeper.await_rights().await;
        }
        if !self.keeper.may_drop_the_run() {
            return self.cluster.perform(asked).await;
        }
        match write.map(|write| (write, &write.action)) {
            Some((_, Action::Create(_))) => self.cluster.perform(asked).await,
            Some((write, Action::Delete(_))) => self.delete(asked, write).await,
            Some((write, _)) => self.change(asked, write).await,
            None => {
                let reply = self.cluster.perform(asked).await?;
                if let Ok(answer) = &reply.answer {
                    self.keeper.foreign().read(answer);
                }
                Ok(reply)
            }
        }
    }
}
