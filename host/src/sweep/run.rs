//! One run of a sweep, and what came of it.

use std::sync::{Arc, Mutex, OnceLock};

use windlass_contract::json::is_digits;
use windlass_core::error::Error;
use windlass_core::outcome::Outcome;
use windlass_core::store::key::Key;
use windlass_core::store::objects::Store;
use windlass_core::sync::locked;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::ledger;
use crate::run::cluster::Stage;
use crate::sweep::draws::Draw;
use crate::sweep::faulty::{FaultyBackend, FaultyCluster, Setup};

pub struct Run {
    pub outcome: Outcome,
    pub cluster: FaultyCluster,
    /// The warnings, less those that a script's `attempt` has printed by itself. Such a one does not
    /// show that the script has looked at the failure.
    own_warnings: Vec<String>,
    /// What its end owes to each random text and key, once that has been asked.
    pub draws: OnceLock<Vec<Draw>>,
}

impl Run {
    pub fn new(mut call: Call, plan: &Plan, setup: Setup) -> Result<Self, Error> {
        let cluster = FaultyCluster::new(setup, call.dry_run, ledger_key(plan));
        let backend = Arc::new(FaultyBackend(Mutex::new(cluster)));
        let listening = backend.clone();
        call.listener = Some(Arc::new(move |event| locked(&listening.0).hear(event)));
        // Nothing in memory waits, so this needs no runtime.
        let (outcome, _) =
            futures::executor::block_on(call.execute(plan, Stage::Prepared(backend.clone())))?;
        if call.cancel.is_cancelled() {
            return Err(Error::Task("the sweep was interrupted".into()));
        }
        drop(call);
        let cluster = Arc::into_inner(backend).and_then(|backend| backend.0.into_inner().ok());
        let cluster = cluster.expect("the run has ended, and dropped its session");
        let mut own_warnings = outcome.warnings.clone();
        own_warnings.retain(|warning| !is_of_attempt(warning, plan));
        Ok(Self {
            outcome,
            cluster,
            own_warnings,
            draws: OnceLock::new(),
        })
    }

    pub fn end(&self) -> &Store {
        &self.cluster.objects.store
    }

    /// Whether it has a warning of its own, or a leftover.
    pub fn warns(&self) -> bool {
        !self.own_warnings.is_empty() || !self.outcome.residue.is_empty()
    }

    /// Whether it has such a one that the other run lacks.
    pub fn warns_beyond(&self, other: &Self) -> bool {
        let is_new = |warning| !other.own_warnings.contains(warning);
        let mut residue = self.outcome.residue.iter();
        self.own_warnings.iter().any(is_new)
            || residue.any(|it| !other.outcome.residue.contains(it))
    }
}

pub fn ledger_key(plan: &Plan) -> Option<Key> {
    let scope = ledger::scope(plan.ledger()?, &plan.input.namespace);
    Some(Key::at(&scope))
}

/// Only `attempt` begins a warning with a line of the script. The message that it returns, and which
/// the script may pass to `warn`, has none.
fn is_of_attempt(warning: &str, plan: &Plan) -> bool {
    let file = line_in(warning).and_then(|line| line.rsplit_once(':'));
    plan.guest.name() == "script"
        && file.is_some_and(|(file, _)| {
            let mut paths = plan.files.texts().keys();
            paths.any(|path| path.trim_start_matches("./") == file.trim_start_matches("./"))
        })
}

/// The `FILE:LINE` that a message begins with.
pub fn line_in(message: &str) -> Option<&str> {
    let (place, _) = message.split_once(": ")?;
    let (_, line) = place.rsplit_once(':')?;
    is_digits(line).then_some(place)
}
