//! What a run tells its record, and when.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use tokio::time::sleep;
use windlass_contract::task::Failure;
use windlass_core::backend::Backend;
use windlass_core::bounds::Bounds;
use windlass_core::error::Error;
use windlass_core::history::entry::{Entry, LedgerKey};
use windlass_core::history::secret::{LARGEST_RECORDING, LARGEST_SUMMARY};
use windlass_core::outcome::Outcome;
use windlass_core::record::format::{Header, Line};
use windlass_core::record::tape::{Tape, summary_of};
use windlass_core::run_log::RunLog;
use windlass_core::sync::locked;
use windlass_kube::transport::Connection;

use crate::keep::keeper::{Keeper, Progress};
use crate::keep::record::Record;
use crate::keep::watched::Watched;

/// How long after its start a run that has written first brings its entry up to date, and how seldom it does so later.
const FIRST_UPDATE: Duration = Duration::from_secs(10);
const RAREST_UPDATE: Duration = Duration::from_secs(80);

/// A run that is being kept.
pub struct KeptRun {
    keeper: Arc<Keeper>,
    entry: Entry,
    /// What is known once the call has been planned.
    planned: OnceLock<(Header, Option<LedgerKey>)>,
    log: Arc<OnceLock<Arc<Mutex<RunLog>>>>,
}

impl KeptRun {
    pub fn new(
        record: Record,
        connection: Connection,
        bounds: Bounds,
        release: &str,
        hook: &str,
    ) -> Self {
        let now = SystemTime::now();
        let since_1970 = now.duration_since(SystemTime::UNIX_EPOCH);
        let entry = Entry {
            id: format!("{:08x}", RandomState::new().hash_one(now) as u32),
            release: release.to_owned(),
            revision: record.revision,
            hook: short_name(hook),
            started_ms: since_1970.unwrap_or_default().as_millis() as u64,
            ..Entry::default()
        };
        let log = Arc::new(OnceLock::<Arc<Mutex<RunLog>>>::new());
        let of_the_run = log.clone();
        let scrub = Box::new(move |text: &mut String| {
            if let Some(log) = of_the_run.get() {
                locked(log).journal.redactor.text(text);
            }
        });
        Self {
            keeper: Arc::new(Keeper::new(record, connection, bounds, scrub)),
            entry,
            planned: OnceLock::new(),
            log,
        }
    }

    /// Enters the run. `header` is redacted.
    pub async fn begin(&self, header: Header, ledger: Option<LedgerKey>) {
        self.planned.get_or_init(|| (header, ledger));
        let summary = self
            .new_tape()
            .and_then(|mut tape| summary_of(&tape.so_far(), LARGEST_SUMMARY, |_| {}).ok());
        self.keeper.enter((self.entry(), summary)).await;
    }

    /// Records what goes into a session's log, and returns the back end for that session.
    pub fn follow(&self, log: &Arc<Mutex<RunLog>>, cluster: Arc<dyn Backend>) -> Arc<dyn Backend> {
        self.log.get_or_init(|| {
            locked(log).journal.tape = self.new_tape();
            log.clone()
        });
        let keeper = self.keeper.clone();
        Arc::new(Watched { cluster, keeper })
    }

    /// Has the entry follow the run's writes, so that a run which is killed late shows them.
    pub async fn keep_up<T>(&self) -> T {
        let (mut pause, mut writes) = (FIRST_UPDATE, 0);
        loop {
            sleep(pause).await;
            if let Some(progress) = self.progress_since(writes) {
                writes = progress.0.writes;
                self.keeper.enter(progress).await;
                pause = RAREST_UPDATE.min(pause * 2);
            }
        }
    }

    /// The entry of the run that has ended so, its scrubbed recording, and whether secrets were taken out of that.
    pub fn end(&self, ended: Result<&Outcome, &Error>) -> (Entry, Option<Tape>, bool) {
        let mut log = self.log.get().map(|log| locked(log));
        let outcome = match (ended, &mut log) {
            (Ok(outcome), _) => outcome,
            (Err(error), Some(log)) => &log.conclude(Err(Failure::Failed(error.to_string()))),
            (Err(error), None) => &Outcome::failed(error.to_string()),
        };
        let tape = log.as_mut().and_then(|log| log.journal.take_tape(outcome));
        let is_redacted = log.is_some_and(|log| log.journal.redactor.has_secrets());
        (self.entry().ended(outcome), tape, is_redacted)
    }

    /// Stores how the run has ended. Returns what to warn of.
    pub async fn close(&self, ended: Progress) -> Vec<String> {
        self.keeper.close(ended).await
    }

    /// Stores a failure that came before any run, or after it. Returns what to warn of.
    pub async fn fail_outside_a_run(&self, failure: String) -> Vec<String> {
        let entry = self.entry().ended(&Outcome::failed(failure));
        self.close((entry, None)).await
    }

    /// How long the record may hold the run up at a time.
    pub fn patience(&self) -> Duration {
        self.keeper.patience
    }

    fn progress_since(&self, writes: usize) -> Option<Progress> {
        let log = &mut *locked(self.log.get()?);
        if log.outcome.writes <= writes {
            return None;
        }
        let (mut so_far, redactor) = (log.outcome.clone(), &log.journal.redactor);
        redactor.outcome(&mut so_far);
        let recording = log.journal.tape.as_mut()?.so_far();
        let scrub = |line: &mut Line<'_>| redactor.scrub_line(line);
        let summary = summary_of(&recording, LARGEST_RECORDING, scrub).ok();
        Some((self.entry().after(&so_far), summary))
    }

    fn entry(&self) -> Entry {
        Entry {
            ledger: self.planned.get().and_then(|(_, ledger)| ledger.clone()),
            ..self.entry.clone()
        }
    }

    fn new_tape(&self) -> Option<Tape> {
        let mut tape = Tape::new(LARGEST_RECORDING);
        tape.push(&Line::Header(self.planned.get()?.0.clone().into()));
        Some(tape)
    }
}

/// `migrate` for `hooks/migrate`, and `queue/migrate` for `charts/queue/hooks/migrate`.
fn short_name(hook: &str) -> String {
    match hook
        .strip_prefix("charts/")
        .and_then(|it| it.split_once('/'))
    {
        Some((chart, rest)) => format!("{chart}/{}", short_name(rest)),
        None => hook.strip_prefix("hooks/").unwrap_or(hook).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_is_named_as_its_file_is_and_after_its_subcharts() {
        assert_eq!(short_name("hooks/migrate"), "migrate");
        assert_eq!(short_name("charts/hooks/charts/a/hooks/b"), "hooks/a/b");
        assert_eq!(short_name("platform"), "platform");
    }
}
