//! The migration runner: read the ledger, take the Lease, and stamp each migration once it has succeeded.

use std::ops::Range;
use std::sync::Arc;

use windlass_contract::manifest::{Ledger, Task};
use windlass_contract::task::{Failure, Note};
use windlass_core::error::Error;
use windlass_core::event::Event;

use crate::call::plan::{Plan, ledger_of};
use crate::ledger::{self, Entry, StoredLedger};
use crate::run::task::{Ending, run_task};
use crate::session::{Session, Stop};

struct Runner<'a> {
    plan: &'a Plan,
    session: &'a Arc<Session>,
    ledger: &'a Ledger,
    stored: StoredLedger<'a>,
    /// The version below which the ledger may not be.
    lowest: u32,
    target: u32,
}

/// Takes the ledger to the end of `versions`, if it is not below their start.
pub async fn run(plan: &Plan, session: &Arc<Session>, versions: Range<u32>) -> Ending {
    Stop::split(Runner::new(plan, session, versions)?.run().await)
}

/// The migrations that such a run would begin with the ledger as it is.
pub async fn pending(
    plan: &Plan,
    session: &Arc<Session>,
    versions: Range<u32>,
) -> Ending<Vec<Task>> {
    Stop::split(Runner::new(plan, session, versions)?.pending().await)
}

impl<'a> Runner<'a> {
    fn new(plan: &'a Plan, session: &'a Arc<Session>, versions: Range<u32>) -> Result<Self, Error> {
        let ledger = ledger_of(&plan.guest)?;
        let lowest = plan.lowest_version(versions.start);
        Ok(Self {
            plan,
            session,
            ledger,
            stored: StoredLedger::new(ledger, &plan.input, session).accepting_from(lowest),
            lowest,
            target: versions.end,
        })
    }

    async fn pending(&self) -> Result<Vec<Task>, Stop> {
        let version = match self.stored.read().await? {
            Some(entry) => entry.version,
            None if self.ledger.starts_at_first => self.first(),
            None => self.target,
        };
        if !self.has_work(version)? {
            return Ok(Vec::new());
        }
        let tasks = self.plan.tasks.iter().map(|(task, _)| task);
        Ok(tasks
            .filter(|task| task.number() >= Some(version))
            .cloned()
            .collect())
    }

    async fn run(&self) -> Result<(), Stop> {
        let entry = match self.stored.read().await? {
            Some(entry) => entry,
            None if self.ledger.starts_at_first => {
                let first = self.first();
                self.info(format!(
                    "there is no ledger {}, so the migrations start at {first}",
                    self.stored.scope
                ));
                // Without a ledger, a later chart with a higher `from` would skip what lies between.
                if first == self.target && first == self.lowest && self.stored.create(first).await?
                {
                    return Ok(());
                }
                Entry::unwritten(first)
            }
            None if self.install().await? => return Ok(()),
            None => self.stored.read_again().await?,
        };
        if !self.has_work(entry.version)? {
            return Ok(());
        }
        let waiting =
            |holder: String| self.info(format!("waiting for the Lease, which {holder} holds"));
        let lease = self
            .session
            .backend
            .lease(
                &ledger::lease(self.ledger, &self.plan.input.namespace),
                &waiting,
            )
            .await;
        let migrated = self.migrate(entry).await;
        if let Some(lease) = lease {
            lease.release().await;
        }
        migrated
    }

    /// Where a ledger that starts at the first migration does so.
    fn first(&self) -> u32 {
        self.plan.guest.first_version().max(self.lowest)
    }

    /// Stamps a new install. Returns false if another runner was first.
    async fn install(&self) -> Result<bool, Stop> {
        self.info(format!(
            "there is no ledger {}: this is a new install, with nothing to migrate",
            self.stored.scope
        ));
        if self.target > self.plan.guest.latest_version() {
            self.info(format!(
                "the guest's own migrations end at version {}",
                self.plan.guest.latest_version()
            ));
        }
        self.stored.create(self.target).await
    }

    /// Another runner may have done some of the work while this one waited for the Lease.
    async fn migrate(&self, earlier: Entry) -> Result<(), Stop> {
        let mut entry = if earlier.is_written() {
            self.stored.read_again().await?
        } else {
            self.stored.read().await?.unwrap_or(earlier)
        };
        if !self.has_work(entry.version)? {
            return Ok(());
        }
        for described @ (task, _) in &self.plan.tasks {
            let Some(number) = task.number().filter(|number| *number == entry.version) else {
                continue;
            };
            self.session.emit(Event::migration(number, &task.about));
            run_task(self.plan, described, self.session).await??;
            entry = self.stored.stamp(entry).await?;
            self.session.emit_changes();
        }
        Ok(())
    }

    /// Refuses a range with a gap, before any of it runs.
    fn has_work(&self, version: u32) -> Result<bool, Failure> {
        // Such a ledger counts only migrations that have run, so the data is newer than this chart knows.
        if version > self.target && self.ledger.starts_at_first {
            self.session.emit(Note::Warning(format!(
                "the ledger is at {version}, past the target of {}, as after a rollback; no migration is undone",
                self.target
            )));
            return Ok(false);
        }
        if version >= self.target {
            self.info(format!(
                "the ledger is at {version}, so there is nothing to do up to {}",
                self.target
            ));
            return Ok(false);
        }
        if version < self.lowest {
            let lowest = self.lowest;
            return Err(Failure::Usage(format!(
                "the ledger is at {version}, and this run starts at {lowest}; bring it there first"
            )));
        }
        self.plan.check_range(version, self.target).map(|()| true)
    }

    fn info(&self, message: String) {
        self.session.emit(Note::Info(message));
    }
}
