//! `delete` and `delete_all`.

use std::collections::BTreeMap;

use starlark::eval::Evaluator;
use starlark::values::Value;
use windlass_sdk::{Bound, Object, Objects, Propagation, ResultExt, Wait, Write};

use crate::arguments::{self, must_be};
use crate::callback;
use crate::context::Context;
use crate::error::{Result, failed};
use crate::kube::batch::Batch;
use crate::kube::set::Set;

pub struct Deletion {
    cascade: Propagation,
    /// `None` under `wait = False`.
    wait: Option<Bound>,
}

impl Deletion {
    pub fn new(cascade: Option<Value<'_>>, wait: bool, timeout: Option<Value<'_>>) -> Result<Self> {
        let cascade = match cascade.map(|given| (given.unpack_str(), given)) {
            None | Some((Some("background"), _)) => Propagation::Background,
            Some((Some("foreground"), _)) => Propagation::Foreground,
            Some((Some("orphan"), _)) => Propagation::Orphan,
            Some((_, given)) => {
                return Err(must_be(
                    "cascade",
                    "\"background\", \"foreground\" or \"orphan\"",
                    given,
                ));
            }
        };
        let timeout = arguments::timeout(timeout)?;
        Ok(Self {
            cascade,
            wait: wait.then(|| timeout.map_or(Bound::CALLERS, Bound::from)),
        })
    }

    /// Returns whether there was an object to delete.
    pub fn one(&self, set: &Set, name: &str, context: &Context) -> Result<bool> {
        if set.api_for_name(context)?.is_none() {
            return Ok(false);
        }
        let address = set.named(name);
        // Only a wait or a selector takes a read.
        if self.wait.is_none() && !set.has_selector() {
            let sent = address.delete().propagation(self.cascade).send();
            return Ok(sent.optional().map_err(failed)?.is_some());
        }
        let read = match set.field_selector {
            Some(_) => address.clone(),
            None => address.clone().metadata_only(),
        };
        let Some(found) = read.get().map_err(failed)? else {
            return Ok(false);
        };
        let uid = found.uid().to_owned();
        let mut batch = Batch::default();
        batch.send(vec![found], |object| {
            let is_wanted = object.uid() == uid && set.selects(object);
            Ok(is_wanted.then(|| self.write(object, set.has_selector())))
        })?;
        Ok(self.finish(batch, address)? > 0)
    }

    /// Returns how many objects were deleted.
    pub fn all<'v>(
        &self,
        set: &Set,
        test: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> Result<usize> {
        if set.api(Context::of(eval))?.is_none() {
            return Ok(0);
        }
        let read = match test {
            Some(_) => set.all(),
            None => set.all().metadata_only(),
        };
        // If an object was replaced, it is gone. What a controller has made in its place was never asked for.
        let mut first_uids = BTreeMap::new();
        let batch = Batch::over(&read, |object| {
            let first_uid = first_uids
                .entry(object.to_string())
                .or_insert_with(|| object.uid().to_owned());
            let is_wanted = first_uid == object.uid()
                && test.map_or(Ok(true), |test| callback::passes(test, object, eval))?;
            Ok(is_wanted.then(|| self.write(object, test.is_some() || set.has_selector())))
        })?;
        self.finish(batch, set.all())
    }

    /// An edit can change whether an object passes a test, so the write then holds only for the version that did.
    fn write(&self, object: &Object, was_tested: bool) -> Write {
        let write = if was_tested {
            object.delete()
        } else {
            object.address().delete().if_uid(object.uid())
        };
        write.propagation(self.cascade)
    }

    /// Waits even after a failure: under `attempt`, what follows counts on the deleted objects being gone.
    fn finish(&self, batch: Batch, among: Objects) -> Result<usize> {
        let waited = match self.wait {
            Some(bound) if !batch.written.is_empty() => {
                let uids = batch.written.iter().map(String::as_str);
                Wait::new(bound, [among.metadata_only().gone(uids)]).finish()
            }
            _ => Ok(()),
        };
        let deleted = batch.finish()?;
        waited.map_err(failed)?;
        Ok(deleted)
    }
}
