//! The migration runner: read the ledger, take the Lease, and stamp each migration once it has succeeded.

use std::sync::Arc;

use super::Plan;
use super::ledger::{Book, Entry, Stop};
use super::plan::ledger_of;
use super::run::{Ending, run_task};
use crate::guest::Failure;
use crate::session::Session;
use crate::{Event, Ledger};

struct Runner<'a> {
    plan: &'a Plan,
    session: &'a Arc<Session>,
    ledger: &'a Ledger,
    book: Book<'a>,
    target: u32,
}

pub async fn run(plan: &Plan, session: &Arc<Session>, target: u32) -> Ending {
    let ledger = ledger_of(&plan.guest)?;
    let runner = Runner { plan, session, ledger, book: Book::new(ledger, &plan.input.namespace, session), target };
    match runner.run().await {
        Ok(()) => Ok(Ok(())),
        Err(Stop::Failed(failure)) => Ok(Err(failure)),
        Err(Stop::Fatal(error)) => Err(error),
    }
}

impl Runner<'_> {
    async fn run(&self) -> Result<(), Stop> {
        let entry = match self.book.read().await? {
            Some(entry) => entry,
            None if self.install().await? => return Ok(()),
            None => self.book.read_again().await?,
        };
        if !self.has_work(entry.version)? {
            return Ok(());
        }
        let waiting = |holder: &str| self.info(format!("waiting for the Lease, which {holder} holds"));
        let lease = self.session.backend.lease(&self.ledger.lease(&self.plan.input.namespace), waiting).await;
        let migrated = self.migrate().await;
        if let Some(lease) = lease {
            lease.release().await;
        }
        migrated
    }

    /// Stamps a new install. Returns false if another runner was first.
    async fn install(&self) -> Result<bool, Stop> {
        self.info(format!("there is no ledger {}: this is a new install, with nothing to migrate", self.book.scope));
        if self.target > self.plan.guest.latest_version() {
            self.info(format!("the guest's own migrations end at version {}", self.plan.guest.latest_version()));
        }
        self.book.create(self.target).await
    }

    /// Another runner may have done some of the work while this one waited for the Lease.
    async fn migrate(&self) -> Result<(), Stop> {
        let mut entry: Entry = self.book.read_again().await?;
        if !self.has_work(entry.version)? {
            return Ok(());
        }
        for described @ (task, _) in &self.plan.tasks {
            let Some(number) = task.number().filter(|number| *number == entry.version) else { continue };
            self.session.emit(Event::Migration { number, about: task.about.clone() });
            run_task(self.plan, described, self.session).await??;
            entry = self.book.stamp(entry).await?;
            self.session.emit_changes();
        }
        Ok(())
    }

    /// Refuses a range with a gap, before any of it runs.
    fn has_work(&self, version: u32) -> Result<bool, Failure> {
        if version >= self.target {
            self.info(format!("the ledger is at {version}, so there is nothing to do up to {}", self.target));
            return Ok(false);
        }
        self.plan.check_range(version, self.target).map(|()| true)
    }

    fn info(&self, message: String) {
        self.session.emit(Event::Info { message });
    }
}

impl Plan {
    /// Refuses a range of migrations that has a gap.
    pub fn check_range(&self, version: u32, target: u32) -> Result<(), Failure> {
        let has = |number: &u32| self.tasks.iter().any(|(task, _)| task.number() == Some(*number));
        let Some(gap) = (version..target).find(|number| !has(number)) else { return Ok(()) };
        let why = self
            .guest
            .ledger()
            .and_then(|ledger| ledger.external.get(&gap))
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        let first = if gap > version { format!("migrate with --to {gap}, ") } else { String::new() };
        let remedy = match self.guest.migrations().map(|(number, _)| number).filter(|number| *number > gap).min() {
            Some(next) => {
                format!("Take turns: {first}let another runner bring the ledger to {next}, then migrate again")
            }
            None => format!("The highest --to that it can reach is {gap}"),
        };
        let guest = self.guest.name();
        Err(Failure::Usage(format!(
            "the ledger cannot go from {version} to {target}, as guest {guest} has no migration {gap}{why}. {remedy}"
        )))
    }
}
