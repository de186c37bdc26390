//! Knowing whole secrets again. Each is remembered by its first bytes, its length and a keyed hash,
//! so a Helm record of a megabyte takes no more room than a password.
//!
//! Secrets are learnt one by one, between searches. An Aho-Corasick automaton would have to be
//! built anew each time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use crate::redact::placeholder::Placeholder;
use crate::redact::spelling::Finds;

/// A shorter secret is replaced only in the field that holds it.
pub const SHORTEST: usize = 4;
/// A longer secret is hashed whole only where this much of it stands.
const HEAD: usize = 32;
/// As many as fit hash tables of 2¹⁷ slots.
const BUDGET: usize = 110_000;

/// Where a secret is searched for.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Nowhere,
    Messages,
    Everywhere,
}

#[derive(Clone, Copy)]
pub struct Whole {
    pub placeholder: Placeholder,
    pub reach: Reach,
}

#[derive(Clone, Default)]
pub struct Wholes {
    by_hash: HashMap<u64, Whole>,
    starts: HashSet<[u8; SHORTEST]>,
    /// Many secrets begin alike, as keys in PEM do, but they have few lengths.
    lengths: BTreeSet<([u8; SHORTEST], u32)>,
    heads: HashSet<u64>,
    hasher: RandomState,
}

impl Wholes {
    pub fn is_empty(&self) -> bool {
        self.by_hash.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.by_hash.len() >= BUDGET
    }

    pub fn get(&self, text: &str) -> Option<Whole> {
        self.by_hash.get(&self.hash(text.as_bytes())).copied()
    }

    /// A text keeps the first number that it is given.
    pub fn add(&mut self, text: &str, whole: Whole) {
        if text.is_empty() || self.is_full() {
            return;
        }
        let bytes = text.as_bytes();
        let known = self.by_hash.entry(self.hash(bytes)).or_insert(whole);
        if known.placeholder.number == 0 && whole.reach >= known.reach {
            *known = whole;
        }
        if let Some(start) = bytes.first_chunk().filter(|_| whole.reach > Reach::Nowhere) {
            self.starts.insert(*start);
            self.lengths.insert((*start, bytes.len() as u32));
            if let Some(head) = bytes.get(..HEAD) {
                self.heads.insert(self.hash(head));
            }
        }
    }

    /// The secrets in a text that `counts` takes, the longest one at each place.
    pub fn find(
        &self,
        text: &str,
        counts: impl Fn(Range<usize>, Reach) -> bool,
    ) -> Finds<Placeholder> {
        let bytes = text.as_bytes();
        let mut finds = Vec::new();
        let mut at = 0;
        while at + SHORTEST <= bytes.len() {
            let mut candidates = self.at_start_of(&bytes[at..]).into_iter().flatten();
            match candidates.find(|(length, whole)| counts(at..at + length, whole.reach)) {
                Some((length, whole)) => {
                    finds.push((at..at + length, whole.placeholder));
                    at += length;
                }
                // A secret such as `secret-0` must not be found in a placeholder.
                None => at += Placeholder::at_start_of(&bytes[at..]).map_or(1, Placeholder::length),
            }
        }
        finds
    }

    /// The secrets that these bytes begin with, and their lengths, longest first.
    fn at_start_of(&self, bytes: &[u8]) -> Option<impl Iterator<Item = (usize, Whole)>> {
        let start = *self.starts.get(bytes.first_chunk()?)?;
        let longest = match bytes.get(..HEAD) {
            Some(head) if !self.heads.contains(&self.hash(head)) => HEAD,
            _ => bytes.len(),
        };
        let lengths = self.lengths.range((start, 0)..=(start, longest as u32));
        Some(lengths.rev().filter_map(|(_, length)| {
            let candidate = &bytes[..*length as usize];
            Some((candidate.len(), *self.by_hash.get(&self.hash(candidate))?))
        }))
    }

    fn hash(&self, bytes: &[u8]) -> u64 {
        self.hasher.hash_one(bytes)
    }
}
