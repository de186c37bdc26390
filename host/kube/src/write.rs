//! A write effect, which may take several requests.

use serde::de::IgnoredAny;
use serde_json::Value;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::write::{Action, Write};
use windlass_core::object::CRDS;
use windlass_core::resource::Resource;

use crate::request::Request;
use crate::send::{ATTEMPTS, pinned_to};
use crate::server::{Server, check_subresource};

impl Server {
    /// Performs a write, and returns its receipt.
    pub(crate) async fn write(&self, api: &Resource, write: &Write) -> EffectResult<Value> {
        check_subresource(api, &write.to)?;
        api.check_write(write)?;
        let is_json_patch = matches!(write.action, Action::JsonPatch(_));
        let written = if write.to.subresource.is_some() && write.uid.is_some() && !is_json_patch {
            self.send_to_subresource(api, write).await?
        } else if matches!(write.action, Action::Apply(_)) {
            self.apply(api, write).await?
        } else {
            self.send(api, write).await?
        };
        let written = self.settle(api, write, written).await;
        if api.resource == CRDS && write.action.body().is_some() {
            self.discovery
                .expect(write.to.name.as_deref().unwrap_or_default());
        }
        Ok(api.receipt(write, written))
    }

    /// Has the server validate and admit a write, and store nothing.
    pub(crate) async fn dry_run(&self, api: &Resource, write: &Write) -> EffectResult<Value> {
        api.check_write(write)?;
        match self.sender.call(&Request::dry_run(api, write)).await {
            Ok(IgnoredAny) => Ok(api.stub(&write.to)),
            Err(failure) => Err(self.explain(failure, &write.to, Reason::NotFound).await),
        }
    }

    /// A subresource ignores the uid in a body, and heeds the version. So the uid is tested first,
    /// and the write is pinned to the version at which it held.
    async fn send_to_subresource(&self, api: &Resource, write: &Write) -> EffectResult<Value> {
        let mut attempt = 1;
        loop {
            let tested = self.test_preconditions(api, write).await?;
            match self.send(api, &pinned_to(&tested, write)).await {
                Err(error)
                    if error.reason == Reason::Conflict
                        && !error.uncertain
                        && attempt < ATTEMPTS =>
                {
                    attempt += 1
                }
                answer => return answer,
            }
        }
    }
}
