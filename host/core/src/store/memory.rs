//! Objects in memory as a run's back end.

use std::sync::Mutex;

use async_trait::async_trait;
use windlass_contract::effect::Effect;
use windlass_contract::local::Local;

use crate::backend::{Asked, Backend, Reply};
use crate::error::Error;
use crate::local::real;
use crate::store::change::Change;
use crate::store::snapshot::Snapshot;
use crate::sync::locked;

pub struct InMemory {
    objects: Mutex<Snapshot>,
    /// In a dry run, every wait after the first write counts as met.
    dry_run: bool,
}

impl InMemory {
    pub fn new(objects: Snapshot, dry_run: bool) -> Self {
        Self {
            objects: Mutex::new(objects),
            dry_run,
        }
    }
}

#[async_trait]
impl Backend for InMemory {
    async fn perform(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        let answer = match asked.effect {
            // A helper's result may be put to use, so nobody must be able to make these again.
            Effect::Local(
                made @ (Local::RandomText { .. }
                | Local::RandomBytes { .. }
                | Local::Certificate(_)),
            ) => real::answer(made),
            effect => locked(&self.objects).perform(effect, self.dry_run),
        };
        Ok(Reply::to(asked.effect, answer))
    }

    fn take_changes(&self) -> Vec<Change> {
        locked(&self.objects).take_changes()
    }
}
