//! A test's cluster, be it in memory or real.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use windlass_contract::effect::Effect;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::{Scope, Subresource};
use windlass_contract::write::{Action, Propagation, Write};
use windlass_core::error::Error;
use windlass_core::object;
use windlass_core::redact::redactor::Redactor;
use windlass_core::resource::Resource;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;
use windlass_kube::plane::api::Api;

use crate::call::builder::Around;
use crate::call::plan::Plan;
use crate::rehearse::stand_in::StandIn;
use crate::run::cluster::Cluster;

#[async_trait]
pub trait Site: Send + Sync {
    /// The administrator's client, if it has an apiserver.
    fn client(&self) -> Option<&Api> {
        None
    }

    /// Whether Helm can install into it. Otherwise Helm only renders, and a rehearsal plays its part.
    fn is_real(&self) -> bool {
        self.client().is_some()
    }

    /// What leads Helm to it.
    fn kubeconfig(&self) -> &Path;

    /// The cluster as its administrator meets it.
    fn as_admin(&self) -> Arc<StandIn>;

    /// Its kinds and its objects, as they are now.
    async fn objects(&self) -> Result<Snapshot, Error>;

    /// Adds an object as one that has always been there, with its status. Returns its uid.
    async fn add(&self, api: &Resource, object: Value) -> Result<String, Error>;

    /// Merges these fields into an object that is there, as a user or a controller would. A `deletionTimestamp`
    /// among them deletes it.
    async fn amend(&self, api: &Resource, fields: &Value) -> Result<(), Error> {
        amend(&self.as_admin(), api, fields).await
    }

    /// Makes an object go, whatever holds it.
    async fn remove(&self, key: &Key) -> Result<(), Error>;

    /// Waits for what a cluster does by itself after a deletion, and returns the objects then.
    async fn settled(&self) -> Result<Snapshot, Error> {
        self.objects().await
    }

    /// The cluster as a Job's account meets it, unless a rehearsal models that.
    async fn as_account_of(&self, _job: &Value) -> Result<Option<Cluster>, Error> {
        Ok(None)
    }

    /// What stands in for the controllers around the back end of a run with this plan, unless a rehearsal does.
    fn with_controllers(self: Arc<Self>, _plan: &Plan) -> Option<Around> {
        None
    }
}

/// An object less what only a server sets.
pub fn as_written(mut object: Value) -> Value {
    for key in [
        "uid",
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "deletionTimestamp",
        "deletionGracePeriodSeconds",
        "managedFields",
    ] {
        object::remove(&mut object, "/metadata", key);
    }
    object
}

pub async fn amend(cluster: &StandIn, api: &Resource, fields: &Value) -> Result<(), Error> {
    let whole = Scope {
        version: Some(api.version.clone().into()),
        ..Scope::object(&api.resource, fields.namespace(), fields.name())
    };
    let mut patch = as_written(fields.clone());
    let status = api
        .has_status
        .then(|| object::remove(&mut patch, "", "status"));
    let mut writes = vec![Write::new(whole.clone(), Action::Merge(patch))];
    if let Some(status) = status.flatten() {
        let of_status = Scope {
            subresource: Some(Subresource::Status),
            ..whole.clone()
        };
        writes.push(Write::new(
            of_status,
            Action::Merge(json!({"status": status})),
        ));
    }
    if fields.is_terminating() {
        writes.push(Write::new(whole, Action::Delete(Propagation::Background)));
    }
    for write in writes {
        let manager = Some("kubectl-patch".into());
        let effect = Effect::Write(Write { manager, ..write });
        match cluster.reply(&effect).await.answer {
            // With its last finalizer, the object itself may have gone.
            Err(mut error) if !error.is_absent() => {
                let mut redactor = Redactor::default();
                redactor.effect(&effect);
                redactor.text(&mut error.message);
                return Err(Error::Task(error.message));
            }
            _ => {}
        }
    }
    Ok(())
}
