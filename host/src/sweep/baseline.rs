//! The run without a fault, and running the same call in other ways.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_contract::write::{Action, Write};
use windlass_core::error::Error;
use windlass_core::local::simulated::Simulated;
use windlass_core::outcome::Output;
use windlass_core::record::format::Work;
use windlass_core::redact::redactor::Redactor;
use windlass_core::store::key::Key;
use windlass_core::store::objects::Store;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::sync::locked;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::guest::files::Files;
use crate::run::sparing::JOB_LABEL;
use crate::sweep::aside::Aside;
use crate::sweep::draws::{self, Draw};
use crate::sweep::faulty::Setup;
use crate::sweep::run::{Run, ledger_key};
use crate::sweep::seen::Seen;

const REMEMBERED: usize = 16;

/// How much later the second run is: a day, an hour, a minute and a second, so that each differs.
const LATER: Duration = Duration::from_secs(90_061);

pub struct Baseline {
    pub plan: Arc<Plan>,
    call: Call,
    pub clean: Arc<Run>,
    aside: Option<Aside>,
    /// The last runs on other objects. Most faults of one effect leave the same ones.
    remembered: Mutex<VecDeque<Arc<Run>>>,
}

impl Baseline {
    pub fn new(call: &Call, objects: &Snapshot) -> Result<Self, Error> {
        let call = Call {
            listener: None,
            record: None,
            ..call.clone()
        };
        Self::of_plan(call.plan()?, call, objects)
    }

    fn of_plan(plan: Plan, call: Call, objects: &Snapshot) -> Result<Self, Error> {
        let mut start = objects.clone().ready_for(plan.rules());
        start.local = Simulated::with_fixed_serial(0).at_time_of(&start.local);
        let clean = Run::new(call.clone(), &plan, Setup::unbroken(start))?;
        let failure = format!(
            "there is nothing to compare with, as the run without a fault ends in: {}",
            clean.outcome
        );
        match clean.outcome.exit_code() {
            0 => Ok(Self {
                plan: plan.into(),
                call,
                clean: clean.into(),
                aside: None,
                remembered: Mutex::default(),
            }),
            1 => Err(Error::Task(failure)),
            _ => Err(Error::Usage(failure)),
        }
    }

    /// The same on only those objects that the clean run comes across, and those that are `wanted`.
    pub fn narrowed(&self, wanted: &BTreeSet<Key>) -> Result<Self, Error> {
        let all = self.clean.cluster.setup.start.clone();
        let aside = Aside::new(all, self.effects(), wanted);
        let clean = self.run(Setup::unbroken(aside.rest()))?;
        // The store may need an object for a reason that no effect shows.
        let is_alike = clean.outcome == self.clean.outcome
            && clean.cluster.assumed == self.clean.cluster.assumed
            && clean.cluster.seen == self.effects();
        Ok(Self {
            plan: self.plan.clone(),
            call: self.call.clone(),
            clean: if is_alike {
                clean.into()
            } else {
                self.clean.clone()
            },
            aside: is_alike.then_some(aside),
            remembered: Mutex::default(),
        })
    }

    /// What was set aside, and a run should have come across.
    pub fn missed(&self) -> BTreeSet<Key> {
        self.aside.iter().flat_map(Aside::missed).collect()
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

    pub fn last_migration(&self) -> Option<u32> {
        self.effects().last()?.migration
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
            baselines.push(self.of_migration(number, objects)?);
        }
        Ok(baselines)
    }

    fn of_migration(&self, number: u32, objects: &Snapshot) -> Result<Self, Error> {
        let call = Call {
            work: Work::MigrateTo(number + 1),
            is_to_latest: false,
            ..self.call.clone()
        };
        let mut input = self.plan.input.clone();
        if call.guest.name() == "script" {
            keep_only_migration(&mut input.values, number);
        }
        let files = call.files.as_deref().map(Files::open).transpose()?;
        let plan = Plan::new(
            &call.guest,
            call.work.clone(),
            input,
            files.unwrap_or_default(),
        )?;
        Self::of_plan(plan, call, objects)
    }

    pub fn run(&self, setup: Setup) -> Result<Run, Error> {
        let run = Run::new(self.call.clone(), &self.plan, setup)?;
        if let Some(aside) = &self.aside {
            aside.check(&run.cluster.seen);
        }
        Ok(run)
    }

    pub fn record(&self, setup: Setup, path: &Path) -> Result<(), Error> {
        Run::new(self.call.clone().record(path), &self.plan, setup).map(drop)
    }

    /// Runs again on what a failed run has left, with the same clock and other randomness.
    pub fn rerun(&self, failed: &Run) -> Result<Arc<Run>, Error> {
        let before = &failed.cluster.setup;
        let mut left = failed.cluster.objects.clone();
        left.local = before.start.local.with_other_serial();
        self.run_once(left, before.failures_before + 1)
    }

    /// Runs as if an object had never been there.
    pub fn run_without(&self, key: &Key) -> Result<Arc<Run>, Error> {
        let mut objects = self.start().clone();
        objects.store.purge(key);
        self.run_once(objects, 0)
    }

    fn run_once(&self, start: Snapshot, failures_before: usize) -> Result<Arc<Run>, Error> {
        let began_so = |run: &&Arc<Run>| {
            let setup = &run.cluster.setup;
            setup.failures_before == failures_before && setup.start.store == start.store
        };
        if let Some(known) = locked(&self.remembered).iter().find(began_so) {
            return Ok(known.clone());
        }
        let run = Arc::new(self.run(Setup {
            failures_before,
            ..Setup::unbroken(start)
        })?);
        let mut remembered = locked(&self.remembered);
        remembered.push_front(run.clone());
        remembered.truncate(REMEMBERED);
        Ok(run)
    }

    /// `reference`, had it drawn the random texts and keys that `run` has ended with.
    pub fn as_drawn_in(&self, run: &Run, reference: &Arc<Run>) -> Result<Arc<Run>, Error> {
        let failures_before = run.cluster.setup.failures_before;
        if failures_before == 0 {
            return Ok(reference.clone());
        }
        let redrawn = draws::redrawn_in(run.end(), self.draws_of(reference)?, failures_before);
        if redrawn.is_empty() {
            return Ok(reference.clone());
        }
        self.run(reference.cluster.setup.redrawing(redrawn))
            .map(Arc::new)
    }

    fn draws_of<'a>(&self, run: &'a Run) -> Result<&'a [Draw], Error> {
        if let Some(known) = run.draws.get() {
            return Ok(known);
        }
        let effects = &run.cluster.seen;
        let all: BTreeSet<usize> = (0..effects.len())
            .filter(|at| effects[*at].is_a_draw())
            .collect();
        if all.is_empty() {
            return Ok(&[]);
        }
        let redraw = |indexes| self.run(run.cluster.setup.redrawing(indexes));
        let throughout = redraw(all.clone())?;
        let mut draws = Vec::new();
        for at in all {
            let alone = redraw([at].into())?;
            draws.push(Draw::new(at, [run, &alone, &throughout].map(Run::end)));
        }
        Ok(run.draws.get_or_init(|| draws))
    }

    /// What a second run begins on: the end of the first with the old ledger, at another time and
    /// with other randomness.
    pub fn for_second_run(&self) -> Snapshot {
        let mut objects = self.clean.cluster.objects.clone();
        objects.local = Simulated::with_fixed_serial(1)
            .at_time_of(&objects.local)
            .later_by(LATER);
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
        let aside = self.aside.iter();
        let secrets = aside.flat_map(|aside| aside.all.store.of_resource("secrets"));
        for (key, object) in objects.chain(secrets) {
            // A hook's input has its script and its steps, which findings speak of.
            if object["metadata"]["labels"][JOB_LABEL].is_null() {
                redactor.learn(&key.resource, object);
            }
        }
        redactor
    }
}

/// Drops the other migrations from a script's values, which every run would have to read.
fn keep_only_migration(values: &mut Value, number: u32) {
    if let Some(Value::Array(migrations)) = values.get_mut("migrations") {
        migrations.retain(|migration| migration["number"] == number);
    }
}
