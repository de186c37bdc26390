//! One run's dealings with its record: it is entered, brought up to date while it lasts, and closed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout};
use windlass_contract::answer::Api;
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::scope::Scope;
use windlass_core::bounds::Bounds;
use windlass_core::history::entry::Entry;
use windlass_core::history::secret::{RUNS, Runs};
use windlass_core::sync::locked;
use windlass_kube::direct::Direct;
use windlass_kube::transport::{Connection, Scrub};

use crate::keep::foreign::Foreign;
use crate::keep::notice::notice;
use crate::keep::record::Record;
use crate::keep::shelf::Shelf;

/// How long after its start a Job's first write, or its end, waits for a RoleBinding that does not count yet. An account that will
/// never have the right loses this much time.
const RIGHTS_ARRIVE_WITHIN: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(250);

/// A run as far as it has come, and its compressed recording.
pub type Progress = (Entry, Option<Vec<u8>>);

pub struct Keeper {
    record: Record,
    cluster: Direct,
    /// How long each visit to the record may take.
    pub patience: Duration,
    began: Instant,
    is_in_job: bool,
    /// `None` until the record has been read.
    shelf: tokio::sync::Mutex<Option<Shelf>>,
    /// What was refused at the start, and is tried again before the first write.
    refused: Mutex<Option<Progress>>,
    second_try: OnceCell<()>,
    has_anchor: AtomicBool,
    foreign: Mutex<Foreign>,
}

impl Keeper {
    /// A Job has a little time past its run's deadline, at least a quarter of that, and the record must not use it up.
    pub fn new(record: Record, connection: Connection, run: Bounds, scrub: Scrub) -> Self {
        let share = run.deadline.map_or(Duration::MAX, |deadline| deadline / 12);
        let patience = share.clamp(Duration::from_secs(2), Duration::from_secs(8));
        let bounds = Bounds {
            retry_for: Some(patience / 3),
            ..Bounds::default()
        };
        Self {
            has_anchor: AtomicBool::new(record.anchor.is_none()),
            record,
            cluster: Direct::new(connection, bounds, scrub),
            patience,
            began: Instant::now(),
            is_in_job: run.awaits_rights,
            shelf: tokio::sync::Mutex::default(),
            refused: Mutex::default(),
            second_try: OnceCell::new(),
            foreign: Mutex::default(),
        }
    }

    /// Enters a run that is under way, or brings it up to date. A failure is not told, since the end may yet be stored.
    pub async fn enter(&self, progress: Progress) {
        let (entry, recording) = &progress;
        // With no anchor the run may be dropped in the end, so no other makes way for it yet.
        let put = |runs: &mut Runs, lacks_anchor: bool| {
            let room = RUNS + usize::from(lacks_anchor);
            runs.put(entry.clone(), recording.as_deref(), room);
        };
        let is_refused = (self.change(put).await).is_err_and(|it| it.reason == Reason::Forbidden);
        *locked(&self.refused) = is_refused.then_some(progress);
    }

    /// Tries once more to enter a run that was refused at its start.
    pub async fn await_rights(&self) {
        let try_again = || async {
            loop {
                let Some(progress) = locked(&self.refused).take() else {
                    return;
                };
                self.enter(progress).await;
                let may_arrive = self.is_in_job && self.began.elapsed() < RIGHTS_ARRIVE_WITHIN;
                if !may_arrive || locked(&self.refused).is_none() {
                    return;
                }
                sleep(PAUSE).await;
            }
        };
        self.second_try.get_or_init(try_again).await;
    }

    /// Whether the run would not be kept if it ended well now.
    pub fn may_drop_the_run(&self) -> bool {
        !self.has_anchor.load(Relaxed) && !self.foreign().is_touched
    }

    pub fn foreign(&self) -> MutexGuard<'_, Foreign> {
        locked(&self.foreign)
    }

    pub async fn metadata(&self, api: Api, object: &Scope) -> Option<Value> {
        self.in_time(self.cluster.metadata(api, object)).await.ok()
    }

    /// Stores how the run has ended, and leaves its Event. Returns what to warn of.
    pub async fn close(&self, (entry, recording): Progress) -> Vec<String> {
        self.await_rights().await;
        let matters = !entry.is_clean() || self.foreign().is_touched;
        let stored = self.change(|runs, lacks_anchor| {
            if matters || !lacks_anchor {
                runs.put(entry.clone(), recording.as_deref(), RUNS);
            } else {
                runs.remove(&entry.id);
            }
        });
        let told = self.in_time(async {
            match notice(&entry, &self.record) {
                Some(event) => self.cluster.write(&event).await.map(drop),
                None => Ok(()),
            }
        });
        let (stored, told) = tokio::join!(stored, told);

        let damage = self.shelf.lock().await.take().and_then(|it| it.damage);
        let warnings = [
            damage.map(|damage| format!("{damage}; its earlier runs are dropped")),
            (stored.err()).map(|error| self.warning("the run's record was not stored", &error)),
            (told.err()).map(|error| self.warning("no Event tells of the run", &error)),
        ];
        warnings.into_iter().flatten().collect()
    }

    async fn change(&self, edit: impl Fn(&mut Runs, bool)) -> EffectResult<()> {
        self.in_time(async {
            let mut seen = self.shelf.lock().await;
            let shelf = match &mut *seen {
                Some(shelf) => shelf,
                None => seen.insert(Shelf::read(&self.record, &self.cluster).await?),
            };
            let changed = shelf.change(&self.record, &self.cluster, edit).await;
            self.has_anchor.store(!shelf.lacks_anchor, Relaxed);
            changed
        })
        .await
    }

    async fn in_time<T>(&self, work: impl Future<Output = EffectResult<T>>) -> EffectResult<T> {
        timeout(self.patience, work).await.unwrap_or_else(|_| {
            let patience = self.patience.as_secs();
            Err(Reason::TimedOut.because(format_args!("it took more than {patience}s")))
        })
    }

    fn warning(&self, what: &str, error: &EffectError) -> String {
        if error.reason != Reason::Forbidden {
            return format!("{what}: {error}");
        }
        let rules: Vec<String> = self
            .record
            .rules()
            .iter()
            .map(ToString::to_string)
            .collect();
        format!(
            "{what}: {error}. A record takes the rights to {}; `record: false` turns it off",
            rules.join("; ")
        )
    }
}
