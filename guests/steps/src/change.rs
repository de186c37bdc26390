//! Sending one write to each target, while others may be changing them.

use windlass_sdk::prelude::*;
use windlass_sdk::{Verb, get_all, send_all};

use crate::target::{Depth, Target};

/// How often a write is sent to an object that keeps changing.
const ATTEMPTS: usize = 5;

/// What `delete` and `patch` have in common.
pub struct Change<'a> {
    pub target: &'a Target,
    pub write: &'a dyn Fn(&Objects) -> Write,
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
    /// Allows the verb, and the reads that find its targets.
    pub fn allow(needs: Needs, verb: Verb, target: &Target) -> Needs {
        let reads = [(!target.is_named()).then_some(List), (!target.filter.is_empty()).then_some(Get)];
        let needs = target.allow(needs, verb, Depth::Whole);
        reads.into_iter().flatten().fold(needs, |needs, read| target.allow(needs, read, target.depth()))
    }

    /// Reads only if it has to: a bare name needs no read, and [`allow`](Self::allow) gives no right to one.
    pub fn send(&self) -> Vec<Outcome> {
        if !self.target.is_named() || !self.target.filter.is_empty() {
            return self.read_and_send();
        }
        let writes: Vec<Write> = self.target.each(self.target.reach()).iter().map(self.write).collect();
        writes.iter().zip(send_all(&writes)).map(|(write, answer)| Outcome::of(write, answer, None)).collect()
    }

    pub fn read_and_send(&self) -> Vec<Outcome> {
        if self.target.is_named() { self.send_to_names() } else { self.send_to_matches() }
    }

    fn send_to_names(&self) -> Vec<Outcome> {
        let addresses = self.target.each(self.candidates());
        let (mut found, mut outcomes) = (Vec::new(), Vec::new());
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

    /// Writes to those of the objects that pass `where`. After a conflict, an object is read and tested again.
    fn send_to(&self, mut objects: Vec<Object>) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for attempt in 1..=ATTEMPTS {
            objects.retain(|object| self.target.filter.passes(object));
            if objects.is_empty() {
                break;
            }
            let writes: Vec<Write> = objects.iter().map(|object| self.pinned_write(object)).collect();
            let mut contested = Vec::new();
            for ((object, write), answer) in objects.iter().zip(&writes).zip(send_all(&writes)) {
                match answer {
                    Err(error) if error.reason == Reason::Conflict && attempt < ATTEMPTS => {
                        match self.read_again(object) {
                            Ok(Some(current)) => contested.push(current),
                            Ok(None) => outcomes.push(Outcome::Missing(object.address())),
                            Err(error) => outcomes.push(Outcome::Failed(error)),
                        }
                    }
                    answer => outcomes.push(Outcome::of(write, answer, Some(object))),
                }
            }
            objects = contested;
        }
        outcomes
    }

    fn pinned_write(&self, object: &Object) -> Write {
        let write = (self.write)(&object.address()).if_uid(object.uid());
        if self.target.filter.is_empty() { write } else { write.if_version(object.resource_version()) }
    }

    /// A match is listed again, and not fetched, so that the server tests the selectors again too.
    fn read_again(&self, object: &Object) -> Result<Option<Object>, Error> {
        let address = object.namespace().into_iter().fold(self.candidates().named(object.name()), Objects::within);
        let current = if self.target.is_named() {
            address.get()?
        } else {
            address.list()?.into_iter().find(|listed| listed.name() == object.name())
        };
        Ok(current.filter(|current| self.follows_replacement || current.uid() == object.uid()))
    }

    fn candidates(&self) -> Objects {
        self.target.candidates(self.target.depth())
    }
}

impl Outcome {
    fn of(write: &Write, answer: Result<Object, Error>, read: Option<&Object>) -> Self {
        match answer {
            Ok(_) => Self::Written(read.map(|object| (object.address(), object.uid().to_owned()))),
            Err(error) if error.is_absent() => Self::Missing(write.target().clone()),
            Err(error) => Self::Failed(error),
        }
    }
}
