//! Choosing a second fault to follow one that the task has coped with.

use std::collections::BTreeSet;

use windlass_core::error::Error;

use crate::sweep::baseline::Baseline;
use crate::sweep::checks::Expected;
use crate::sweep::fault::{Break, Fault};
use crate::sweep::run::Run;
use crate::sweep::sample::Sample;
use crate::sweep::seen::{Seen, named};
use crate::sweep::trial::Trial;

pub fn after(baseline: &Baseline, first: Break, sample: Sample) -> Result<Vec<Trial>, Error> {
    let clean = &baseline.clean;
    let once = baseline.run(clean.cluster.setup.breaking(first))?;
    let expected = Expected::after(baseline, &once)?;
    if expected.check(&once, first.at, clean)?.is_some() {
        return Ok(Vec::new());
    }
    let mut trials = Vec::new();
    if first.fault != Fault::Killed {
        let seconds = seconds(baseline, first, &once, first.at + 1, sample);
        trials.extend(seconds.map(|second| Trial::FaultedTwice(first, second)));
    }
    if !once.outcome.is_done() {
        let again = baseline.rerun(&once)?;
        let seconds = seconds(baseline, first, &again, 0, sample);
        trials.extend(seconds.map(|second| Trial::FaultedRerun(first, second)));
    }
    Ok(trials)
}

/// Faults for the effects of `run` from this index on. The code that recovers from the first fault
/// is what a single fault never reaches, so its effects have a sample of their own.
fn seconds(
    baseline: &Baseline,
    first: Break,
    run: &Run,
    from: usize,
    sample: Sample,
) -> impl Iterator<Item = Break> + use<> {
    let usual: BTreeSet<_> = baseline.effects().iter().map(Seen::likeness).collect();
    let broken = named(&baseline.effects()[first.at].effect);
    let mut recovering = Vec::new();
    let mut others = Vec::new();
    for (at, seen) in run.cluster.seen.iter().enumerate().skip(from) {
        let is_on_the_same_object = broken.is_some() && named(&seen.effect) == broken;
        let group = if is_on_the_same_object || !usual.contains(&seen.likeness()) {
            &mut recovering
        } else {
            &mut others
        };
        // What may be expected with an object gone is known only for the first fault.
        let faults = seen.faults().filter(|fault| *fault != Fault::Gone);
        group.extend(faults.map(|fault| Break { at, fault }));
    }
    [recovering, others]
        .into_iter()
        .flat_map(move |group| sample.pick(group, |second| format!("{first:?} {second:?}")))
}
