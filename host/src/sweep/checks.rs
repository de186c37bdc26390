//! Holding a run against the run without a fault.

use std::sync::Arc;

use serde_json::Value;
use windlass_core::error::Error;
use windlass_core::outcome::Output;
use windlass_core::store::change::Change;
use windlass_core::store::key::Key;
use windlass_core::store::objects::Store;
use windlass_core::text;

use crate::sweep::baseline::Baseline;
use crate::sweep::compare::{self, Ignoring, RESTARTED_AT};
use crate::sweep::fault::Fault;
use crate::sweep::faulty::Setup;
use crate::sweep::races::Race;
use crate::sweep::run::Run;
use crate::sweep::seen::{Seen, named};
use crate::sweep::swallowed;
use crate::sweep::violation::{Check, Culprit, Violation};

/// The ways in which a run may end.
pub struct Expected<'a> {
    baseline: &'a Baseline,
    /// The clean run first. With an object gone, a task may also end as it would if the object had
    /// never been there.
    pub references: Vec<Arc<Run>>,
    ignoring: Ignoring,
}

/// How a run's end is none of those.
struct Mismatch {
    what: &'static str,
    difference: String,
    /// The first object that differs.
    object: Option<Key>,
}

impl<'a> Expected<'a> {
    /// What is expected of a run with one fault, and of any that go on from it.
    pub fn after(baseline: &'a Baseline, faulted: &Run) -> Result<Self, Error> {
        let mut references = vec![baseline.clean.clone()];
        if let Some(first) = faulted.cluster.setup.breaks.first()
            && first.fault == Fault::Gone
            && let Some(key) = named(&baseline.effects()[first.at].effect)
        {
            references.push(baseline.run_without(&key)?);
        }
        Ok(Self {
            baseline,
            references,
            ignoring: Ignoring::objects(&faulted.cluster.removed),
        })
    }

    /// Checks a run whose last fault was at this index. `unbroken` is the same run without that
    /// fault.
    pub fn check(&self, run: &Run, at: usize, unbroken: &Run) -> Result<Option<Violation>, Error> {
        let violation = |check, what: &str, difference| {
            Some(Violation {
                check,
                what: what.to_owned(),
                difference,
                culprit: Culprit::new(run, at),
            })
        };
        if let Some(forcing) = run.cluster.forced {
            let what = "the wait was refused, which says nothing of a stuck controller, and yet finalizers were forced";
            let write = &run.cluster.seen[forcing].effect;
            return Ok(violation(Check::Forced, what, format!("  {write}\n")));
        }
        let has_warned = run.warns_beyond(&self.baseline.clean);
        let expected = self.as_drawn_in(run)?;
        if !has_warned && let Some(difference) = expected.incomplete_at_a_stamp(run) {
            let what = "a version was stamped over incomplete work, with no warning";
            return Ok(violation(Check::Stamp, what, difference));
        }
        // It may stamp what it has warned of, whether or not it hears that the stamp has landed.
        if has_warned && !run.outcome.is_done() && self.is_fully_stamped(run) {
            return Ok(None);
        }
        if !run.outcome.is_done() {
            return self.check_rerun(run, at);
        }
        if !has_warned && let Some(mismatch) = expected.mismatch(run) {
            let what = format!("the run reported success, and {}", mismatch.what);
            return Ok(violation(Check::Success, &what, mismatch.difference));
        }
        if !run.warns_beyond(unbroken) && swallowed::is_swallowed(&run.cluster.seen, at) {
            return Ok(Some(swallowed_write(run, at)));
        }
        Ok(None)
    }

    fn check_rerun(&self, failed: &Run, at: usize) -> Result<Option<Violation>, Error> {
        // If the task cannot do without the object, no second attempt can.
        if self.references.iter().any(|run| !run.outcome.is_done()) {
            return Ok(None);
        }
        let again = self.baseline.rerun(failed)?;
        let mismatch = self.as_drawn_in(&again)?.mismatch(&again);
        Ok(mismatch.map(|mismatch| Violation {
            check: Check::Rerun,
            what: format!("the run failed, and running again {}", mismatch.what),
            culprit: self
                .blame(&again, &mismatch)
                .unwrap_or_else(|| Culprit::new(failed, at)),
            difference: mismatch.difference,
        }))
    }

    /// What is expected of a run whose randomness is not all that of the references.
    fn as_drawn_in(&self, run: &Run) -> Result<Self, Error> {
        let redrawn = |reference| self.baseline.as_drawn_in(run, reference);
        Ok(Self {
            baseline: self.baseline,
            references: self
                .references
                .iter()
                .map(redrawn)
                .collect::<Result<_, _>>()?,
            ignoring: self.ignoring.clone(),
        })
    }

    fn is_fully_stamped(&self, run: &Run) -> bool {
        let stamps = run.cluster.stamps.len();
        stamps > 0 && stamps == self.baseline.clean.cluster.stamps.len()
    }

    fn incomplete_at_a_stamp(&self, run: &Run) -> Option<String> {
        let ledger = self.baseline.ledger()?;
        let version =
            |store: &Store| -> Option<Value> { Some(store.object(&ledger)?["data"].clone()) };
        run.cluster.stamps.iter().find_map(|stamped| {
            let complete: Vec<&Store> = self
                .references
                .iter()
                .flat_map(|reference| &reference.cluster.stamps)
                .filter(|store| version(store) == version(stamped))
                .collect();
            let changes = self.ignoring.differences(stamped, &complete);
            (!changes.is_empty()).then(|| self.show(changes, stamped))
        })
    }

    fn mismatch(&self, run: &Run) -> Option<Mismatch> {
        if !run.outcome.is_done() {
            return Some(Mismatch {
                what: "does not succeed",
                difference: format!("  {}\n", run.outcome),
                object: None,
            });
        }
        if self
            .references
            .iter()
            .all(|reference| reference.outcome.output != run.outcome.output)
        {
            return Some(Mismatch {
                what: "prints another result",
                difference: self.show_output(run),
                object: None,
            });
        }
        // A helper changes nothing, so it is judged by its result alone.
        if run.outcome.output.is_some() {
            return None;
        }
        let ends: Vec<&Store> = self.references.iter().map(|it| it.end()).collect();
        let changes = self.ignoring.differences(run.end(), &ends);
        Some(Mismatch {
            what: "leaves another cluster",
            object: Some(changes.first()?.key.clone()),
            difference: self.show(changes, run.end()),
        })
    }

    /// The effect at which a repeated run went wrong: the one that failed it, or the write that it
    /// made, or left out, to the object that differs.
    fn blame(&self, again: &Run, mismatch: &Mismatch) -> Option<Culprit> {
        let effects = &again.cluster.seen;
        let Some(key) = &mismatch.object else {
            let at = effects.iter().rposition(Seen::has_failed);
            return Some(Culprit::new(again, at.or(effects.len().checked_sub(1))?));
        };
        [again, &*self.baseline.clean].into_iter().find_map(|run| {
            let at = run
                .cluster
                .seen
                .iter()
                .position(|seen| seen.writes_to(key))?;
            Some(Culprit::new(run, at))
        })
    }

    fn show(&self, changes: Vec<Change>, store: &Store) -> String {
        compare::show(changes, self.baseline.redactor(store))
    }

    fn show_output(&self, run: &Run) -> String {
        let mut redactor = self.baseline.redactor(run.end());
        let [clean, now] = [&*self.references[0], run].map(|run| {
            let mut outcome = run.outcome.clone();
            redactor.output(&mut outcome);
            let output = outcome.output.as_ref();
            output.map(Output::to_string).unwrap_or_default()
        });
        text::diff(&clean, &now, 3)
    }
}

pub fn swallowed_write(run: &Run, at: usize) -> Violation {
    Violation {
        check: Check::Swallowed,
        what: "the write failed, and the run succeeded without retrying or reporting it".into(),
        difference: String::new(),
        culprit: Culprit::new(run, at),
    }
}

pub fn second_run(baseline: &Baseline, second: &Run) -> Option<Violation> {
    let expected = Expected {
        baseline,
        references: vec![baseline.clean.clone()],
        ignoring: Ignoring {
            field: Some(RESTARTED_AT),
            ..Ignoring::default()
        },
    };
    let mismatch = expected.mismatch(second)?;
    Some(Violation {
        check: Check::SecondRun,
        what: format!("a second run {}", mismatch.what),
        culprit: expected
            .blame(second, &mismatch)
            .unwrap_or_else(|| Culprit::new(second, 0)),
        difference: mismatch.difference,
    })
}

/// A delete hook must succeed on a release whose objects were never made.
pub fn never_made(run: &Run) -> Option<Violation> {
    let last = run.cluster.seen.len().saturating_sub(1);
    (!run.outcome.is_done()).then(|| Violation {
        check: Check::NeverMade,
        what: "it fails on a release whose objects were never made, so one whose first install has failed cannot be removed".into(),
        difference: format!("  {}\n", run.outcome),
        culprit: Culprit::new(run, last),
    })
}

/// A run that met another writer must end as if that one had come wholly before or wholly after.
pub fn race(baseline: &Baseline, race: &Race, run: &Run) -> Result<Option<Violation>, Error> {
    let has_told = !run.outcome.is_done() || run.warns_beyond(&baseline.clean);
    // A conflict that is swallowed is a finding already, under the fault `conflict`.
    if !run.cluster.has_intruded || has_told || swallowed::first(&run.cluster.seen).is_some() {
        return Ok(None);
    }
    // Two writes to one object cannot be made at once, so a writer may come between them. Its
    // change must not be lost, though.
    let key = race.intrusion.key();
    let writes = baseline.effects().iter().filter(|it| it.writes_to(&key));
    if writes.count() > 1 && race.intrusion.stands_in(run.end()) {
        return Ok(None);
    }
    let ignoring = Ignoring::objects(&run.cluster.removed);
    let mut nearest = None;

    let mut after = baseline.clean.cluster.objects.clone();
    if race.intrusion.commit(&mut after).is_some() {
        let changes = ignoring.differences(run.end(), &[&after.store]);
        if changes.is_empty() {
            return Ok(None);
        }
        nearest = Some(changes);
    }
    let mut before = baseline.start().clone();
    if race.intrusion.commit(&mut before).is_some() {
        let before = baseline.run(Setup::unbroken(before))?;
        let changes = ignoring.differences(run.end(), &[before.end()]);
        if changes.is_empty() {
            return Ok(None);
        }
        if nearest.is_none() || before.outcome.is_done() {
            nearest = Some(changes);
        }
    }
    Ok(nearest.map(|changes| Violation {
        check: Check::Race,
        what: "the run reported success, and ends neither as if that writer had come before it, nor after".into(),
        difference: compare::show(changes, baseline.redactor(run.end())),
        culprit: Culprit::new(&baseline.clean, race.write),
    }))
}
