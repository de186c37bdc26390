//! Running a call that keeps a record.

use std::sync::Arc;

use tokio::time::timeout;
use windlass_contract::task::Note;
use windlass_core::error::Error;
use windlass_core::history::entry::LedgerKey;
use windlass_core::outcome::Outcome;
use windlass_core::record::format::{Line, Work};
use windlass_core::record::replay::Replay;
use windlass_core::record::source::Source;
use windlass_core::record::tape::Tape;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::keep::run::KeptRun;
use crate::ledger;
use crate::run::cluster::Cluster;

impl Call {
    /// Runs the call, and keeps the run if it has a record and its writes would reach a live cluster.
    pub(crate) async fn run_and_keep(&mut self, cluster: Cluster) -> Result<Outcome, Error> {
        let Some(kept) = self.kept_run(&cluster)? else {
            return self.conduct(cluster).await;
        };
        self.kept = Some(kept.clone());
        let ended = tokio::select! {
            ended = self.conduct(cluster) => ended,
            never = kept.keep_up() => never,
        };

        let (entry, mut tape, is_redacted) = kept.end(ended.as_ref());
        if let Some(tape) = tape.as_mut().filter(|tape| is_redacted && tape.is_whole()) {
            // A proof that takes long is left out: the Job's time is the run's.
            let proof = timeout(kept.patience() / 2, self.mark_unless_it_replays(tape));
            proof.await.ok();
        }
        let recording = tape.and_then(Tape::finish);
        self.warn(kept.close((entry, recording)).await);
        ended
    }

    /// Keeps a failure of the call's Job that lies outside any run, if this outcome has one.
    pub(crate) async fn keep_failure(&self, outcome: &Outcome, cluster: &Cluster) {
        if let (Some(failure), Ok(Some(kept))) = (&outcome.failure, self.kept_run(cluster)) {
            self.warn(kept.fail_outside_a_run(failure.clone()).await);
        }
    }

    /// Enters the run in its record, if it is kept.
    pub(crate) async fn enter(&self, plan: &Plan) {
        let Some(kept) = &self.kept else {
            return;
        };
        let ledger = plan.ledger().map(|ledger| LedgerKey {
            namespace: (ledger::scope(ledger, &plan.input.namespace).namespace).unwrap_or_default(),
            name: ledger.name.clone(),
            key: ledger.key.clone(),
        });
        kept.begin(self.header(plan, plan.recorded(false).1), ledger)
            .await;
    }

    fn kept_run(&self, cluster: &Cluster) -> Result<Option<Arc<KeptRun>>, Error> {
        let Some(record) = &self.keep_in else {
            return Ok(None);
        };
        record.check()?;
        if self.keep_secrets {
            return Err(Error::Usage(
                "a run that is kept in the cluster is always redacted, so it cannot keep secrets"
                    .into(),
            ));
        }
        let Some(connection) = cluster.connection().filter(|_| !self.dry_run) else {
            return Ok(None);
        };
        let hook = match (&self.hook, &self.work) {
            (Some(hook), _) => hook.clone(),
            (None, Work::MigrateTo(_)) => format!("{}/migrate", self.guest.name()),
            (None, task) => format!("{}/{task}", self.guest.name()),
        };
        let release = self.release.as_deref().unwrap_or_default();
        let kept = KeptRun::new(record.clone(), connection, self.bounds, release, &hook);
        Ok(Some(Arc::new(kept)))
    }

    fn warn(&self, warnings: Vec<String>) {
        for warning in warnings {
            self.tell(&Note::Warning(warning).into());
        }
    }

    async fn mark_unless_it_replays(&self, tape: &mut Tape) {
        let Ok(replay) = Replay::open(Source::gzip("the record", tape.so_far())) else {
            return;
        };
        // One that lacks its values is refused for that reason, and replays once it is given them.
        if !replay.header.call.input.values.is_null()
            && Self::replay(&self.guest, replay, None).await.is_err()
        {
            tape.push(&Line::AuditOnly {});
        }
    }
}
