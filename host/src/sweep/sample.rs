//! Choosing a few of many, in the same way on every run.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use crate::sweep::seen::Seen;

#[derive(Clone, Copy)]
pub struct Sample {
    pub size: usize,
    pub seed: u64,
}

impl Sample {
    /// The indexes of a sample of each group of alike effects, spread from its first to its last.
    pub fn of_effects(self, effects: &[Seen]) -> BTreeSet<usize> {
        self.of_groups(effects.iter().map(Seen::likeness).zip(0..))
    }

    /// The same for any indexes, each of which comes with its group.
    pub fn of_groups<G: Ord>(self, indexes: impl Iterator<Item = (G, usize)>) -> BTreeSet<usize> {
        let mut groups: BTreeMap<G, Vec<usize>> = BTreeMap::new();
        for (group, at) in indexes {
            groups.entry(group).or_default().push(at);
        }
        let spread = groups.values().flat_map(|group| {
            let taken = group.len().min(self.size);
            (0..taken).map(move |pick| group[pick * (group.len() - 1) / (taken - 1).max(1)])
        });
        spread.collect()
    }

    /// A sample by the seed. `name` tells the candidates apart.
    pub fn pick<T>(self, mut candidates: Vec<T>, name: impl Fn(&T) -> String) -> Vec<T> {
        if candidates.len() > self.size {
            candidates
                .sort_by_cached_key(|it| Sha256::digest(format!("{} {}", self.seed, name(it))));
            candidates.truncate(self.size);
        }
        candidates
    }
}
