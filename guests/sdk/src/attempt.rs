//! Writes that follow from a read: decide, write, and after a conflict read and decide again.

use windlass_contract::error::Reason;

use crate::error::{Error, Result};
use crate::object::Object;
use crate::write::{Write, send_all};

/// How often a write is decided and sent for an object that keeps changing.
const ATTEMPTS: usize = 5;

/// What became of one object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// The object as it was last read, which is what the last decision was made on.
    pub object: Object,
    /// What that decision led to.
    pub result: Result<Written, Error>,
    /// Whether the write failed, and may have landed all the same.
    pub may_have_landed: bool,
}

/// How the write to an object ended, if it did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    /// It was sent, and it landed.
    Done,
    /// The decision was to write nothing.
    NotNeeded,
    /// The object has gone, or no longer matches the selectors that it was found by.
    Gone,
}

impl Attempt {
    fn new(object: Object, result: Result<Written, Error>) -> Self {
        Self {
            object,
            result,
            may_have_landed: false,
        }
    }
}

impl Written {
    /// "Not there" means that there was nothing to do, except for a new object, whose namespace or
    /// kind is missing.
    pub(crate) fn of(write: &Write, answer: Result<Object, Error>) -> Result<Self, Error> {
        match answer {
            Ok(_) => Ok(Self::Done),
            Err(error) if error.is_absent() && !write.makes_an_object() => Ok(Self::Gone),
            Err(error) => Err(error),
        }
    }
}

/// Sends the write that `decide` returns for each of some objects that have been read,
/// concurrently.
///
/// After a conflict the object is [read again](Object::read_again) and `decide` is asked again, for
/// five attempts in all. It may then be given a new object of the same name, so compare uids where
/// that matters. The attempts come in the order in which they ended.
pub fn write_all(
    mut objects: Vec<Object>,
    mut decide: impl FnMut(&Object) -> Result<Option<Write>>,
) -> Vec<Attempt> {
    let mut ended = Vec::with_capacity(objects.len());
    let mut attempts = 0;
    while !objects.is_empty() {
        attempts += 1;
        let mut targets = Vec::new();
        let mut writes = Vec::new();
        for object in objects.drain(..) {
            match decide(&object) {
                Ok(Some(write)) => {
                    targets.push(object);
                    writes.push(write);
                }
                Ok(None) => ended.push(Attempt::new(object, Ok(Written::NotNeeded))),
                Err(refusal) => {
                    let error = Error::new(Reason::Invalid, refusal.to_string());
                    ended.push(Attempt::new(object, Err(error)));
                }
            }
        }
        let answers = send_all(&writes);
        for ((object, write), answer) in targets.into_iter().zip(&writes).zip(answers) {
            let may_have_landed = answer.as_ref().is_err_and(|error| error.uncertain);
            let result = match answer {
                Err(error)
                    if error.reason == Reason::Conflict
                        && write.has_precondition()
                        && attempts < ATTEMPTS =>
                {
                    match object.read_again() {
                        Ok(Some(current)) => {
                            objects.push(current);
                            continue;
                        }
                        Ok(None) => Ok(Written::Gone),
                        Err(error) => Err(error),
                    }
                }
                answer => Written::of(write, answer),
            };
            ended.push(Attempt {
                may_have_landed: may_have_landed && result.is_err(),
                object,
                result,
            });
        }
    }
    ended
}
