//! Sending one write to each target, while others may be changing them.

use std::collections::BTreeSet;

use windlass_sdk::prelude::*;
use windlass_sdk::{Attempt, Verb, Written, get_all, send_all, write_all};

use crate::target::{Depth, Target};

/// What `delete` and `patch` have in common.
pub struct Change<'a> {
    pub target: &'a Target,
    pub write: &'a dyn Fn(&Objects) -> Write,
    /// A merge patch to send as a JSON patch with tests, in place of `write`. The whole object is
    /// read for it.
    pub tested_patch: Option<&'a Value>,
    /// The fields outside the metadata that the write sets. They are read with the targets, so that a recording holds
    /// their old values.
    pub fields: &'a [String],
    /// Whether a new object that took a target's name meanwhile may be written to in its place.
    pub follows_replacement: bool,
}

/// What became of one target.
pub enum Outcome {
    /// With its address and uid, if it was read first.
    Written(Option<(Objects, String)>),
    Missing(Objects),
    Failed(Error),
}

impl Change<'_> {
    /// Allows the verb, on the subresource if there is one, and the reads that find its targets.
    pub fn allow(
        mut needs: Needs,
        verb: Verb,
        target: &Target,
        depth: Depth,
        subresource: fn(Objects) -> Objects,
    ) -> Needs {
        for objects in target.each(subresource(target.reach())) {
            needs = needs.allow(&[verb], &objects);
        }
        if !target.is_named() {
            needs = target.allow(needs, List, depth);
        }
        if !target.filter.is_empty() {
            needs = target.allow(needs, Get, depth);
        }
        needs
    }

    /// Reads only if it has to: a bare name needs no read, and [`allow`](Self::allow) gives no
    /// right to one.
    pub fn send(&self) -> Vec<Outcome> {
        if !self.target.is_named() || !self.target.filter.is_empty() {
            return self.read_and_send();
        }
        let writes: Vec<Write> = self
            .target
            .each(self.target.reach())
            .iter()
            .map(self.write)
            .collect();
        writes
            .iter()
            .zip(send_all(&writes))
            .map(|(write, answer)| Outcome::of_blind(write, answer))
            .collect()
    }

    pub fn read_and_send(&self) -> Vec<Outcome> {
        if self.target.is_named() {
            self.send_to_names()
        } else {
            self.send_to_matches()
        }
    }

    fn send_to_names(&self) -> Vec<Outcome> {
        let addresses = self.target.each(self.candidates());
        let mut found = Vec::new();
        let mut outcomes = Vec::new();
        for (answer, address) in get_all(&addresses).into_iter().zip(addresses) {
            match answer {
                Ok(Some(object)) => found.push(object),
                Ok(None) => outcomes.push(Outcome::Missing(address)),
                Err(error) => outcomes.push(Outcome::Failed(error)),
            }
        }
        outcomes.extend(self.send_to(found));
        outcomes
    }

    fn send_to_matches(&self) -> Vec<Outcome> {
        let send_to_page = |page| match page {
            Ok(objects) => self.send_to(objects),
            Err(error) => vec![Outcome::Failed(error)],
        };
        self.candidates().pages().flat_map(send_to_page).collect()
    }

    /// Writes to those of the objects that pass `where`. After a conflict, an object is read and
    /// tested again.
    fn send_to(&self, objects: Vec<Object>) -> Vec<Outcome> {
        let found: BTreeSet<String> = objects
            .iter()
            .map(|object| object.uid().to_owned())
            .collect();
        let attempts = write_all(objects, |object| {
            let is_wanted = self.follows_replacement || found.contains(object.uid());
            let is_target = is_wanted && self.target.filter.passes(object);
            Ok(is_target.then(|| self.pinned_write(object)))
        });
        attempts.into_iter().filter_map(Outcome::of).collect()
    }

    /// An edit can change whether an object passes a test or a selector, so the write then holds
    /// only for the version that did. No edit changes its name.
    fn pinned_write(&self, object: &Object) -> Write {
        if let Some(patch) = self.tested_patch {
            return object.patch(patch.clone());
        }
        let write = (self.write)(&object.address()).if_uid(object.uid());
        if self.target.is_chosen_by_content() {
            write.if_version(object.resource_version())
        } else {
            write
        }
    }

    fn candidates(&self) -> Objects {
        match self.tested_patch {
            Some(_) => self.target.candidates(Depth::Whole).ignoring_versions(),
            None => self.target.to_be_tested_with(self.fields),
        }
    }
}

impl Outcome {
    /// `None` for an object that was no target.
    fn of(Attempt { object, result, .. }: Attempt) -> Option<Self> {
        match result {
            Ok(Written::Done) => Some(Self::Written(Some((
                object.address(),
                object.uid().to_owned(),
            )))),
            Ok(Written::NotNeeded) => None,
            Ok(Written::Gone) => Some(Self::Missing(object.address())),
            Err(error) => Some(Self::Failed(error)),
        }
    }

    /// What came of a write that followed no read.
    fn of_blind(write: &Write, answer: Result<Object, Error>) -> Self {
        match answer {
            Ok(_) => Self::Written(None),
            Err(error) if error.is_absent() => Self::Missing(write.target().clone()),
            Err(error) => Self::Failed(error),
        }
    }
}
