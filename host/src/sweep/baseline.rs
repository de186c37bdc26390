//! The run without a fault, and running the same call in other ways.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_contract::write::{Action, Write};
use windlass_core::error::Error;
use windlass_core::local::simulated::Simulated;
use windlass_core::outcome::{Outcome, Output};
use windlass_core::record::format::Work;
use windlass_core::redact::redactor::Redactor;
use windlass_core::store::key::Key;
use windlass_core::store::objects::Store;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::sync::locked;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::ledger;
use crate::run::cluster::Stage;
use crate::run::sparing::JOB_LABEL;
use crate::sweep::faulty::{FaultyBackend, FaultyCluster, Setup};
use crate::sweep::seen::Seen;

const REMEMBERED: usize = 16;

/// How much later the second run is: a day, an hour, a minute and a second, so that each differs.
const LATER: Duration = Duration::from_secs(90_061);

pub struct Baseline {
    pub plan: Plan,
    call: Call,
    pub clean: Run,
    /// The last runs after a failure. Most faults of one effect leave the same objects.
    reruns: Mutex<VecDeque<Arc<Run>>>,
}

pub struct Run {
    pub outcome: Outcome,
    pub cluster: FaultyCluster,
}

impl Run {
    pub fn end(&self) -> &Store {
        &self.cluster.objects.store
    }

    /// Whether it has a warning or a leftover that the other run lacks.
    pub fn warns_beyond(&self, other: &Self) -> bool {
        let (own, other) = (&self.outcome, &other.outcome);
        own.warnings.iter().any(|new| !other.warnings.contains(new))
            || own.residue.iter().any(|new| !other.residue.contains(new))
    }
}

impl Baseline {
    pub fn new(call: &Call, objects: &Snapshot) -> Result<Self, Error> {
        let plan = call.plan()?;
        let call = Call {
            listener: None,
            record: None,
            ..call.clone()
        };
        let mut start = objects.clone().ready_for(plan.rules());
        start.local = Simulated::with_fixed_serial(0);
        let clean = run(call.clone(), &plan, Setup::unbroken(start))?;
        let failure = format!(
            "there is nothing to compare with, as the run without a fault ends in: {}",
            clean.outcome
        );
        match clean.outcome.exit_code() {
            0 => Ok(Self {
                plan,
                call,
                clean,
                reruns: Mutex::default(),
            }),
            1 => Err(Error::Task(failure)),
            _ => Err(Error::Usage(failure)),
        }
    }

    pub fn start(&self) -> &Snapshot {
        &self.clean.cluster.setup.start
    }

    pub fn effects(&self) -> &[Seen] {
        &self.clean.cluster.seen
    }

    pub fn ledger(&self) -> Option<Key> {
        ledger_key(&self.plan)
    }

    /// The numbers of the migrations that the clean run has run.
    pub fn migrations(&self) -> BTreeSet<u32> {
        let effects = self.effects().iter();
        effects.filter_map(|seen| seen.migration).collect()
    }

    /// A baseline for each migration of the clean run, on the objects that the one before leaves.
    /// There are none for a single task.
    pub fn split(&self) -> Result<Vec<Self>, Error> {
        let migrations = self.migrations();
        let mut baselines: Vec<Self> = Vec::new();
        if migrations.len() < 2 {
            return Ok(baselines);
        }
        for number in migrations {
            let objects = baselines
                .last()
                .map_or(self.start(), |before| &before.clean.cluster.objects);
            let call = Call {
                work: Work::MigrateTo(number + 1),
                is_to_latest: false,
                ..self.call.clone()
            };
            baselines.push(Self::new(&call, objects)?);
        }
        Ok(baselines)
    }

    pub fn run(&self, setup: Setup) -> Result<Run, Error> {
        run(self.call.clone(), &self.plan, setup)
    }

    pub fn record(&self, setup: Setup, path: &Path) -> Result<(), Error> {
        run(self.call.clone().record(path), &self.plan, setup).map(drop)
    }

    /// Runs again on what a failed run has left, with the same clock and randomness.
    pub fn rerun(&self, failed: &Run) -> Result<Arc<Run>, Error> {
        let began_there = |run: &&Arc<Run>| run.cluster.setup.start.store == *failed.end();
        if let Some(known) = locked(&self.reruns).iter().find(began_there) {
            return Ok(known.clone());
        }
        let mut left = failed.cluster.objects.clone();
        left.local = self.start().local.clone();
        let again = Arc::new(self.run(Setup::unbroken(left))?);
        let mut reruns = locked(&self.reruns);
        reruns.push_front(again.clone());
        reruns.truncate(REMEMBERED);
        Ok(again)
    }

    /// What a second run begins on: the end of the first with the old ledger, at another time and
    /// with other randomness.
    pub fn for_second_run(&self) -> Snapshot {
        let mut objects = self.clean.cluster.objects.clone();
        objects.local = Simulated::with_fixed_serial(1).later_by(LATER);
        if let Some(ledger) = self.ledger() {
            match self.start().store.object(&ledger) {
                Some(old) => objects.store.load(ledger, old.clone()),
                None => objects.store.purge(&ledger),
            }
        }
        let is_local = |seen: &Seen| matches!(seen.effect, Effect::Local(_));
        if let Some(output) = &self.clean.outcome.output
            && self.effects().iter().any(is_local)
        {
            self.install(output, &mut objects);
        }
        objects
    }

    /// A helper that makes a password can keep it only by reading back what it returned before.
    fn install(&self, output: &Output, objects: &mut Snapshot) {
        let namespace = &self.plan.input.namespace;
        let mut writes = Vec::new();
        if let Some(destination) = &self.call.destination {
            writes.extend(destination.write(namespace, output));
        }
        if let Output::Objects(returned) = output {
            for object in returned {
                let discover = Effect::DiscoverKind {
                    api_version: object.api_version().into(),
                    kind: object.kind().into(),
                };
                let Ok(Answer::Api(api)) = objects.perform(&discover, false) else {
                    continue;
                };
                let namespace = match object.namespace() {
                    _ if !api.namespaced => "",
                    "" => namespace,
                    own => own,
                };
                let to = Scope::object(&api.resource, namespace, object.name());
                writes.push(Write {
                    force: true,
                    ..Write::new(to, Action::Apply(object.clone()))
                });
            }
        }
        for write in writes {
            // What the store refuses is not there to be read back, as in a cluster.
            objects.perform(&Effect::Write(write), false).ok();
        }
    }

    /// A redactor that knows every Secret that a run which ended in `store` can have read.
    pub fn redactor(&self, store: &Store) -> Redactor {
        let mut redactor = self.plan.recorded(false).0;
        let objects = [&self.start().store, self.clean.end(), store]
            .into_iter()
            .flat_map(Store::iter);
        for (key, object) in objects {
            // A hook's input has its script and its steps, which findings speak of.
            if object["metadata"]["labels"][JOB_LABEL].is_null() {
                redactor.learn(&key.resource, object);
            }
        }
        redactor
    }
}

fn ledger_key(plan: &Plan) -> Option<Key> {
    let scope = ledger::scope(plan.ledger()?, &plan.input.namespace);
    Some(Key::at(&scope))
}

fn run(mut call: Call, plan: &Plan, setup: Setup) -> Result<Run, Error> {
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
    Ok(Run { outcome, cluster })
}
