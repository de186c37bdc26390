//! A cluster that outlives one operation, as that of a chart's test does.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use windlass_core::error::Error;
use windlass_core::store::snapshot::Snapshot;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::rehearse::job_line::JobReader;
use crate::rehearse::stand_in::StandIn;
use crate::run::cluster::Cluster;

/// What its owner knows, and a lone rehearsal has to guess. Nothing is set up before the operation.
pub struct Venue {
    pub cluster: Arc<StandIn>,
    pub reader: JobReader,
    pub overseer: Arc<dyn Overseer>,
    pub release: String,
    /// The objects of the revision or the sync that this one replaces.
    pub previous: Vec<Value>,
}

/// Has a say in how each Job runs.
#[async_trait]
pub trait Overseer: Send + Sync {
    /// Takes the call of a Job or a Pod that is about to run. A sweep keeps the call as it was.
    async fn begin(&self, job: &Value, plan: &Plan, call: Call) -> Result<Begun, Error>;
}

pub struct Begun {
    pub call: Call,
    /// A real cluster as the Job's account meets it, with the objects that stand there. It takes the model's place.
    pub real: Option<(Cluster, Snapshot)>,
}
