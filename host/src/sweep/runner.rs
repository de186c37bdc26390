//! Choosing the trials of a sweep, and running them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use windlass_core::error::Error;
use windlass_core::record::format::Work;
use windlass_core::store::snapshot::Snapshot;

use crate::call::builder::Call;
use crate::sweep::baseline::Baseline;
use crate::sweep::fault::Break;
use crate::sweep::findings::{Finding, Swept};
use crate::sweep::never_made::NeverMade;
use crate::sweep::sample::Sample;
use crate::sweep::shortcut::Shortcut;
use crate::sweep::trial::{self, Offence, Trial};
use crate::sweep::violation::Check;
use crate::sweep::{causes, pairs, races, recordings};

const SAMPLE: usize = 10;

const NO_MIGRATION: &str =
    "no migration runs on these objects; they need a ledger below the target";

/// A sweep of one [`Call`]. It checks that:
///
/// - a run that reports clean success left what the run without the fault left;
/// - no version is stamped over incomplete work without a warning;
/// - a write that fails is retried or reported;
/// - running again after a failure, with other randomness, reaches the end of a run without the fault;
/// - a second clean run changes nothing;
/// - no finalizer is forced on the strength of a wait that was refused;
/// - a run that meets another writer ends as if that one had come before or after it.
#[derive(Clone)]
#[must_use = "a sweep does nothing until it is run"]
pub struct Sweep {
    call: Call,
    objects: Snapshot,
    sample: Sample,
    depth: u8,
    accepted: BTreeMap<String, String>,
    recordings: Option<PathBuf>,
    never_made: Option<Arc<NeverMade>>,
    progress: Arc<dyn Fn(usize, usize) + Send + Sync>,
}

/// Trials that go to one core, since they can share their reruns.
type Share<'a> = (&'a Baseline, Vec<Trial>);

impl Sweep {
    /// A sweep on these objects, on which the call must succeed.
    pub fn new(call: Call, objects: Snapshot) -> Self {
        Self {
            call,
            objects,
            sample: Sample {
                size: SAMPLE,
                seed: 0,
            },
            depth: 1,
            accepted: BTreeMap::new(),
            recordings: None,
            never_made: None,
            progress: Arc::new(|_, _| ()),
        }
    }

    /// How many to try of alike effects, of the fields that another writer can edit, and of second
    /// faults: 10 by default.
    pub fn sample(mut self, effects: NonZero<usize>) -> Self {
        self.sample.size = effects.get();
        self
    }

    /// Chooses other fields and other second faults than the default, 0, does.
    pub fn seed(mut self, seed: u64) -> Self {
        self.sample.seed = seed;
        self
    }

    /// How many faults to combine: 1 by default. With 2, a fault that the task has coped with is
    /// followed by another, in the same run or in the next.
    pub fn depth(self, depth: u8) -> Self {
        Self { depth, ..self }
    }

    /// Accepts the findings of this name, of which any part may be `*`, as inherent in the task.
    pub fn accept(mut self, name: &str, reason: &str) -> Self {
        self.accepted.insert(name.to_owned(), reason.to_owned());
        self
    }

    /// Writes a recording of each finding to this folder, in place of those of an earlier sweep.
    pub fn recordings(self, folder: impl AsRef<Path>) -> Self {
        Self {
            recordings: Some(folder.as_ref().to_owned()),
            ..self
        }
    }

    /// Calls `progress`, from any thread, with the faulted runs that are done and their total.
    pub fn on_progress(self, progress: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self {
            progress: Arc::new(progress),
            ..self
        }
    }

    /// Says that the call is a delete hook of this release.
    pub(crate) fn uninstalling(self, release: Arc<NeverMade>) -> Self {
        Self {
            never_made: Some(release),
            ..self
        }
    }

    /// Sweeps on rayon's threads, one for each core by default, and blocks until that is done. From async code, use `spawn_blocking`.
    ///
    /// Migrations of which none is pending are an error.
    pub fn run(mut self) -> Result<Swept, Error> {
        if !matches!(self.depth, 1 | 2) {
            return Err(Error::Usage("a sweep's depth is 1 or 2".into()));
        }
        let guest = self.call.guest.clone();
        guest.with_pooled(rayon::current_num_threads(), |pooled| {
            self.call.guest = pooled.clone();
            self.sweep()
        })
    }

    fn sweep(&self) -> Result<Swept, Error> {
        let whole = Baseline::new(&self.call, &self.objects)?;
        if whole.ledger().is_some() && whole.migrations().is_empty() {
            return Err(Error::Usage(NO_MIGRATION.into()));
        }
        let migrations = whole.split()?;
        let mut wanted = BTreeSet::new();
        loop {
            let whole = whole.narrowed(&wanted)?;
            let narrowed = migrations.par_iter().map(|alone| alone.narrowed(&wanted));
            let migrations = narrowed.collect::<Result<Vec<_>, Error>>()?;
            let (runs, offences) = self.judge(&whole, &migrations)?;
            let baselines = migrations.iter().chain([&whole]);
            let missed: Vec<_> = baselines.flat_map(Baseline::missed).collect();
            if missed.is_empty() {
                return self.report(&whole, runs, offences);
            }
            wanted.extend(missed);
        }
    }

    /// How many runs were checked, and those that have failed a check.
    fn judge<'a>(
        &self,
        whole: &'a Baseline,
        migrations: &'a [Baseline],
    ) -> Result<(usize, Vec<Offence<'a>>), Error> {
        let shares = self.shares(whole, migrations)?;
        let runs = shares.iter().map(|(_, trials)| trials.len()).sum();
        let shortcut = Shortcut::new(whole, migrations, self.sample);

        let done = AtomicUsize::new(0);
        let judged = shares.par_iter().map(|(baseline, trials)| {
            let mut offences = Vec::new();
            for trial in trials {
                let is_ruled_out = match trial {
                    Trial::Faulted(only) => shortcut.rules_out_a_finding(*only)?,
                    _ => false,
                };
                if !is_ruled_out {
                    offences.extend(trial.judge(baseline)?);
                }
                (self.progress)(done.fetch_add(1, Ordering::Relaxed) + 1, runs);
            }
            Ok(offences)
        });
        let judged = judged.collect::<Result<Vec<_>, Error>>()?;

        let mut offences = Vec::from_iter(trial::judge_clean_run(whole)?);
        offences.extend(judged.into_iter().flatten());
        if let Some(release) = &self.never_made {
            offences.extend(trial::judge_never_made(whole, release)?);
        }
        Ok((runs, offences))
    }

    fn report(
        &self,
        whole: &Baseline,
        runs: usize,
        mut offences: Vec<Offence>,
    ) -> Result<Swept, Error> {
        let effects = whole.effects();
        let chosen = self.sample.of_effects(effects);
        let writes = chosen
            .iter()
            .filter(|&&at| effects[at].tasks_write().is_some() && effects[at].error.is_none())
            .count();
        let warning = match whole.plan.work {
            Work::Hook(_) | Work::MigrateTo(_) if writes == 0 => Some(format!(
                "the task writes nothing on these objects, so no write was tried; do they hold its targets, and is {} the right namespace?",
                whole.plan.input.namespace
            )),
            _ => None,
        };
        let mut warnings = Vec::from_iter(warning);
        let only_warns = self.never_made.as_ref().is_some_and(|it| it.only_warns);
        let is_mild = |it: &mut Offence| only_warns && it.violation.check == Check::NeverMade;
        warnings.extend(
            offences
                .extract_if(.., is_mild)
                .map(|it| it.violation.as_warning()),
        );
        Ok(Swept {
            effects: effects.len(),
            sampled: chosen.len(),
            writes,
            runs,
            assumed: assumptions(whole),
            warnings,
            findings: self.findings(whole, offences)?,
        })
    }

    /// Single faults are tried on a whole range of migrations, as a later one may trip over what an
    /// earlier one left undone. All else is tried on each migration alone.
    fn shares<'a>(
        &self,
        whole: &'a Baseline,
        migrations: &'a [Baseline],
    ) -> Result<Vec<Share<'a>>, Error> {
        let tasks = match migrations {
            [] => std::slice::from_ref(whole),
            several => several,
        };
        let mut shares: Vec<Share> = Vec::new();
        shares.extend(tasks.iter().map(|task| (task, vec![Trial::SecondRun])));
        // Such a ledger can be missing where the data is in its newest form.
        let starts_at_first = whole.plan.ledger().is_some_and(|it| it.starts_at_first);
        if starts_at_first && !migrations.is_empty() {
            shares.push((whole, vec![Trial::SecondRun]));
        }
        for of_one_effect in self.breaks(whole).chunk_by(|a, b| a.at == b.at) {
            let trials = of_one_effect.iter().copied().map(Trial::Faulted);
            shares.push((whole, trials.collect()));
        }
        for task in tasks {
            let races = races::races(task, self.sample).into_iter();
            shares.extend(races.map(|race| (task, vec![Trial::Race(race.into())])));
        }
        if self.depth == 2 {
            for task in tasks {
                let firsts = self.breaks(task).into_par_iter();
                let pairs = firsts.map(|first| Ok((task, pairs::after(task, first, self.sample)?)));
                shares.extend(pairs.collect::<Result<Vec<_>, Error>>()?);
            }
        }
        Ok(shares)
    }

    fn breaks(&self, baseline: &Baseline) -> Vec<Break> {
        let effects = baseline.effects();
        let chosen = self.sample.of_effects(effects).into_iter();
        chosen
            .flat_map(|at| effects[at].faults().map(move |fault| Break { at, fault }))
            .collect()
    }

    fn findings(&self, whole: &Baseline, offences: Vec<Offence>) -> Result<Vec<Finding>, Error> {
        let mut accepted = self.accepted.clone();
        for description in whole.plan.descriptions() {
            accepted.extend(description.accepted_findings.clone());
        }
        if let Some(folder) = &self.recordings {
            recordings::clear(folder)?;
        }
        let mut findings = Vec::new();
        for (mut finding, offence) in causes::findings(offences, &accepted) {
            if let (Some(folder), None) = (&self.recordings, &finding.accepted) {
                finding.recording = Some(recordings::write(folder, findings.len() + 1, offence)?);
            }
            findings.push(finding);
        }
        Ok(findings)
    }
}

fn assumptions(baseline: &Baseline) -> Vec<String> {
    let mut assumed = baseline.clean.cluster.assumed.clone();
    let redactor = baseline.redactor(baseline.clean.end());
    for line in &mut assumed {
        redactor.text(line);
    }
    assumed
}

impl fmt::Debug for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweep")
            .field("call", &self.call)
            .finish_non_exhaustive()
    }
}
