//! Which attempt each random text and key of a cluster comes from.
//!
//! A run after a failure has other randomness, so even a sound task leaves other passwords than the
//! run without a fault does: some from the failed run, and some from the next. It must still leave
//! what one run would that drew just those. Since a guest is a pure function of its answers, that
//! run can be made, with whatever the task derives from them.

use std::collections::BTreeSet;

use serde_json::Value;
use windlass_contract::json::pointer;
use windlass_core::store::key::Key;
use windlass_core::store::objects::Store;

use crate::sweep::compare::{Ignoring, fields_of};

/// An effect that makes a random text or a key, and the fields that tell what it gave.
pub struct Draw {
    at: usize,
    traces: Vec<Trace>,
}

/// A field that depends on a draw.
struct Trace {
    object: Key,
    pointer: String,
    value: Value,
    /// Whether it has this value with the other randomness, or with the usual one.
    is_redrawn: bool,
}

impl Draw {
    /// The stores are the ends of a run with the usual randomness, with the other at this effect
    /// alone, and with the other throughout.
    pub fn new(at: usize, [usual, alone, throughout]: [&Store; 3]) -> Self {
        let mut traces = Vec::new();
        for change in Ignoring::default().differences(alone, &[usual]) {
            let field = |end, pointer: &str| Store::object(end, &change.key)?.pointer(pointer);
            let versions = [usual, alone]
                .into_iter()
                .filter_map(|end| end.object(&change.key));
            let pointers = versions.flat_map(fields_of).map(|(path, _)| pointer(&path));
            let moved = pointers.filter(|it| field(usual, it) != field(alone, it));
            for pointer in BTreeSet::from_iter(moved) {
                for (end, is_redrawn) in [(usual, false), (alone, true), (throughout, true)] {
                    traces.extend(field(end, &pointer).map(|value| Trace {
                        object: change.key.clone(),
                        pointer: pointer.clone(),
                        value: value.clone(),
                        is_redrawn,
                    }));
                }
            }
        }
        Self { at, traces }
    }

    fn shows_in(&self, end: &Store, is_redrawn: bool) -> bool {
        self.traces.iter().any(|trace| {
            let object = end.object(&trace.object);
            trace.is_redrawn == is_redrawn
                && object.and_then(|it| it.pointer(&trace.pointer)) == Some(&trace.value)
        })
    }
}

/// The indexes of the draws that have the other randomness in `end`. Attempts take turns in having
/// it, and what shows no trace of the attempt before is the last one's.
pub fn redrawn_in(end: &Store, draws: &[Draw], failures_before: usize) -> BTreeSet<usize> {
    let last_is_redrawn = failures_before % 2 == 1;
    let is_redrawn = |draw: &&Draw| {
        let is_the_last_ones = !draw.shows_in(end, !last_is_redrawn);
        is_the_last_ones == last_is_redrawn
    };
    draws.iter().filter(is_redrawn).map(|it| it.at).collect()
}
