//! A shortcut through a range of migrations.
//!
//! A guest is a pure function of its answers. So all that comes before the broken migration is the
//! clean run, and so is all that comes after it, if that migration recovers or if no other looks at
//! what it has left otherwise. Only the other trials need to run the whole range.

use std::collections::BTreeSet;

use windlass_core::error::Error;
use windlass_core::store::key::Key;

use crate::sweep::baseline::Baseline;
use crate::sweep::checks::Expected;
use crate::sweep::compare::Ignoring;
use crate::sweep::fault::{Break, Fault};
use crate::sweep::run::Run;
use crate::sweep::sample::Sample;
use crate::sweep::seen::named;

pub struct Shortcut<'a> {
    whole: &'a Baseline,
    /// Those that `whole` [splits](Baseline::split) into.
    migrations: &'a [Baseline],
    /// The effects at which the loss of an object is followed through the whole range. Where all
    /// migrations do the same to one object, a sample of them is, as each costs as much as the range.
    followed: BTreeSet<usize>,
}

impl<'a> Shortcut<'a> {
    pub fn new(whole: &'a Baseline, migrations: &'a [Baseline], sample: Sample) -> Self {
        let effects = whole.effects();
        let broken = sample.of_effects(effects).into_iter();
        let losses = broken.filter(|at| effects[*at].object_existed).map(|at| {
            let effect = &effects[at].effect;
            ((effect.verb(), named(effect)), at)
        });
        Self {
            whole,
            migrations,
            followed: sample.of_groups(losses),
        }
    }

    /// Whether the broken migration alone shows that this fault leads to no finding.
    pub fn rules_out_a_finding(&self, broken: Break) -> Result<bool, Error> {
        let Some((alone, at)) = self.migration_of(broken.at) else {
            return Ok(false);
        };
        let run = alone.run(alone.clean.cluster.setup.breaking(Break { at, ..broken }))?;
        let expected = Expected::after(alone, &run)?;
        if expected.check(&run, at, &alone.clean)?.is_some() {
            return Ok(false);
        }
        let may_matter = run.warns_beyond(&alone.clean)
            || (broken.fault == Fault::Gone && self.followed.contains(&broken.at));
        let mut runs = expected.references.iter().map(|it| &**it).chain([&run]);
        Ok(!may_matter || !runs.any(|run| self.concerns_another(alone, run)))
    }

    /// The migration of an effect of the range, and the effect's index there.
    fn migration_of(&self, at: usize) -> Option<(&'a Baseline, usize)> {
        let onward = &self.whole.effects()[at..];
        let number = onward[0].migration?;
        let is_it = |alone: &&Baseline| alone.last_migration() == Some(number);
        let alone = self.migrations.iter().find(is_it)?;
        // On its own, a migration begins by reading the ledger, so its effects line up from the stamp
        // backwards.
        let until_stamped = onward.iter().take_while(|it| it.migration == Some(number));
        let at = alone.effects().len().checked_sub(until_stamped.count())?;
        Some((alone, at))
    }

    /// Whether another migration comes across an object that this run has lost, or leaves otherwise
    /// than the clean one.
    fn concerns_another(&self, alone: &Baseline, run: &Run) -> bool {
        let changes = Ignoring::default().differences(run.end(), &[alone.clean.end()]);
        let mut keys: BTreeSet<Key> = changes.into_iter().map(|change| change.key).collect();
        keys.extend(run.cluster.removed.iter().cloned());
        let stores = [&alone.start().store, alone.clean.end(), run.end()];
        let own = alone.last_migration();
        let effects = self.whole.effects().iter();
        let mut others = effects.filter(|seen| seen.migration != own && !seen.is_of_ledger);
        others.any(|seen| {
            keys.iter().any(|key| {
                let mut versions = stores.iter().filter_map(|store| store.object(key));
                versions.any(|object| seen.comes_across(key, object))
            })
        })
    }
}
