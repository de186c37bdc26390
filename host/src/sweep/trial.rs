//! One way of disturbing a run, and what comes of it.

use windlass_core::error::Error;

use crate::sweep::baseline::Baseline;
use crate::sweep::checks::{self, Expected};
use crate::sweep::fault::Break;
use crate::sweep::faulty::Setup;
use crate::sweep::never_made::NeverMade;
use crate::sweep::place::Place;
use crate::sweep::races::Race;
use crate::sweep::run::Run;
use crate::sweep::seen::Seen;
use crate::sweep::swallowed;
use crate::sweep::violation::Violation;

pub enum Trial {
    SecondRun,
    Faulted(Break),
    /// Two faults in one run.
    FaultedTwice(Break, Break),
    /// A fault that fails the run, and one in the run after that.
    FaultedRerun(Break, Break),
    Race(Box<Race>),
}

/// A run that has failed a check.
pub struct Offence<'a> {
    pub baseline: &'a Baseline,
    /// How to make the run again.
    pub setup: Setup,
    pub name: String,
    /// What was done to the run.
    pub cause: Option<String>,
    pub place: Place,
    pub violation: Violation,
}

impl Trial {
    pub fn judge<'a>(&self, baseline: &'a Baseline) -> Result<Option<Offence<'a>>, Error> {
        let clean = &baseline.clean;
        match self {
            Self::SecondRun => {
                let second = baseline.run(Setup::unbroken(baseline.for_second_run()))?;
                checks::second_run(baseline, &second)
                    .map(|violation| Offence::new(baseline, &second, violation, None))
                    .transpose()
            }
            Self::Faulted(only) => {
                let run = baseline.run(clean.cluster.setup.breaking(*only))?;
                let Some(violation) =
                    Expected::after(baseline, &run)?.check(&run, only.at, clean)?
                else {
                    return Ok(None);
                };
                let disturbance = Disturbance::of(&run, *only);
                Offence::new(baseline, &run, violation, Some(disturbance)).map(Some)
            }
            Self::FaultedTwice(first, second) => {
                let once = baseline.run(clean.cluster.setup.breaking(*first))?;
                judge_pair(baseline, (&once, *first), (&once, *second), "then")
            }
            Self::FaultedRerun(first, second) => {
                let once = baseline.run(clean.cluster.setup.breaking(*first))?;
                let again = baseline.rerun(&once)?;
                let link = "then, in the next run,";
                judge_pair(baseline, (&once, *first), (&again, *second), link)
            }
            Self::Race(race) => judge_race(baseline, race),
        }
    }
}

/// Each break comes with the run whose effects it counts.
fn judge_pair<'a>(
    baseline: &'a Baseline,
    (once, first): (&Run, Break),
    (unbroken, second): (&Run, Break),
    link: &str,
) -> Result<Option<Offence<'a>>, Error> {
    let run = baseline.run(unbroken.cluster.setup.breaking(second))?;
    let Some(violation) = Expected::after(baseline, once)?.check(&run, second.at, unbroken)? else {
        return Ok(None);
    };
    let mut disturbance = Disturbance::of(&run, second);
    let before = Disturbance::of(once, first).words;
    disturbance.words = format!("{before}; {link} {}", disturbance.words);
    Offence::new(baseline, &run, violation, Some(disturbance)).map(Some)
}

fn judge_race<'a>(baseline: &'a Baseline, race: &Race) -> Result<Option<Offence<'a>>, Error> {
    let run = baseline.run(Setup {
        intrusion: Some((race.before, race.intrusion.clone())),
        ..baseline.clean.cluster.setup.clone()
    })?;
    let Some(violation) = checks::race(baseline, race, &run)? else {
        return Ok(None);
    };
    let how = format!("after the read, another writer {}", race.intrusion);
    let effects = baseline.effects();
    let disturbance = Disturbance::new(effects, race.write, race.intrusion.name(), &how);
    Offence::new(baseline, &run, violation, Some(disturbance)).map(Some)
}

/// A write that fails even without a fault, and is swallowed.
pub fn judge_clean_run(baseline: &Baseline) -> Result<Option<Offence<'_>>, Error> {
    let clean = &baseline.clean;
    let Some(at) = swallowed::first(baseline.effects()).filter(|_| !clean.warns()) else {
        return Ok(None);
    };
    let how = "it fails on these objects, with no fault";
    let disturbance = Disturbance::new(baseline.effects(), at, "none", how);
    let violation = checks::swallowed_write(clean, at);
    Offence::new(baseline, clean, violation, Some(disturbance)).map(Some)
}

pub fn judge_never_made<'a>(
    baseline: &'a Baseline,
    release: &NeverMade,
) -> Result<Option<Offence<'a>>, Error> {
    let Some(objects) = release.taken_from(baseline.start()) else {
        return Ok(None);
    };
    let run = baseline.run(Setup::unbroken(objects))?;
    checks::never_made(&run)
        .map(|violation| Offence::new(baseline, &run, violation, None))
        .transpose()
}

/// What happened to one effect.
struct Disturbance {
    /// `fault/verb/resource`.
    name: String,
    words: String,
}

impl Disturbance {
    fn new(effects: &[Seen], at: usize, fault: &str, how: &str) -> Self {
        let seen = &effects[at];
        Self {
            name: format!("{fault}/{}/{}", seen.effect.verb(), seen.resource()),
            words: format!("effect {}, {}: {how}", at + 1, seen.effect),
        }
    }

    fn of(run: &Run, Break { at, fault }: Break) -> Self {
        Self::new(&run.cluster.seen, at, fault.name(), fault.name())
    }
}

impl<'a> Offence<'a> {
    fn new(
        baseline: &'a Baseline,
        run: &Run,
        mut violation: Violation,
        disturbance: Option<Disturbance>,
    ) -> Result<Self, Error> {
        let check = violation.check.name();
        let (name, mut cause) = match disturbance {
            Some(Disturbance { name, words }) => (format!("{check}/{name}"), Some(words)),
            None => (check.to_owned(), None),
        };
        let redactor = baseline.redactor(run.end());
        for text in cause.iter_mut().chain([&mut violation.difference]) {
            redactor.text(text);
        }
        Ok(Self {
            baseline,
            setup: run.cluster.setup.clone(),
            name,
            cause,
            place: Place::of(baseline, &violation.culprit)?,
            violation,
        })
    }
}
