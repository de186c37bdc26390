//! Whether a run has changed or deleted something that windlass had not made. An object's field managers tell who made
//! it. Where they cannot be seen, it counts as someone else's, so a doubt keeps the run.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use serde_json::Value;
use windlass_contract::answer::Answer;
use windlass_contract::json::items;
use windlass_contract::object::ObjectExt;
use windlass_contract::write::Write;

/// How many versions are remembered. Past that, a write that changes nothing may count as a change.
const VERSIONS: usize = 100_000;

#[derive(Default)]
pub struct Foreign {
    pub is_touched: bool,
    /// The objects that were read, each with its version, as hashes. A write that leaves one so has changed nothing.
    versions: HashSet<u64>,
    hasher: RandomState,
}

impl Foreign {
    pub fn read(&mut self, answer: &Answer) {
        for object in answer.objects().into_iter().flatten() {
            if self.versions.len() < VERSIONS {
                self.versions.insert(self.version_of(object));
            }
        }
    }

    /// Takes the receipt of a patch or an apply, with its `managedFields`.
    pub fn changed(&mut self, write: &Write, receipt: &Value) {
        let is_as_before = self.versions.contains(&self.version_of(receipt));
        self.is_touched |= !is_as_before && !is_made_by_windlass(receipt, write);
    }

    /// Takes the metadata that the object had, if that could be read.
    pub fn deleted(&mut self, write: &Write, before: Option<&Value>) {
        self.is_touched |= !before.is_some_and(|object| is_made_by_windlass(object, write));
    }

    fn version_of(&self, object: &Value) -> u64 {
        self.hasher
            .hash_one((object.uid(), object.resource_version()))
    }
}

/// A controller that reports an object's status has not made it.
fn is_made_by_windlass(object: &Value, write: &Write) -> bool {
    let entries = items(&object["metadata"]["managedFields"]).iter();
    let mut managers = entries
        .filter(|entry| entry["subresource"].is_null())
        .map(|entry| entry["manager"].as_str().unwrap_or_default())
        .peekable();
    managers.peek().is_some()
        && managers.all(|name| name.starts_with("windlass") || name == write.manager())
}
