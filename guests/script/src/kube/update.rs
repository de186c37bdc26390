//! Changing objects that exist: `update`, `update_all`, `patch` and `touch_all`.

use serde_json::{Value as Json, json};
use starlark::eval::Evaluator;
use starlark::values::Value;
use windlass_contract::built_in;
use windlass_sdk::{Error, Object, Objects, Reason, Write};

use crate::callback;
use crate::context::Context;
use crate::difference::{self, Difference};
use crate::error::{Result, failed, fault};
use crate::kube::batch::Batch;
use crate::kube::set::{Part, Set};

/// Returns whether there was a difference to send.
pub fn one<'v>(
    set: &Set,
    name: &str,
    part: Part,
    change: Value<'v>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<bool> {
    if part == Part::Scale && set.has_selector() {
        return Err(fault(
            "a scale does not show what a selector tests; leave the selector out",
        ));
    }
    let address = part.of(tested(set, set.named(name)));
    let found = match set.api_for_name(Context::of(eval))? {
        Some(_) => address.get().map_err(failed)?,
        None => None,
    };
    let mut batch = Batch::default();
    batch.send(vec![found.ok_or_else(|| missing(&address))?], |object| {
        if !set.selects(object) {
            return Err(missing(&set.all().named(name)));
        }
        let edited = callback::edited(change, object, eval)?;
        Ok(difference_to(&edited, object, set, part))
    })?;
    if batch.has_missed {
        return Err(missing(&address));
    }
    Ok(batch.finish()? > 0)
}

/// Returns how many objects were changed.
pub fn all<'v>(
    set: &Set,
    part: Part,
    change: Value<'v>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<usize> {
    if set.api(Context::of(eval))?.is_none() {
        return Ok(0);
    }
    let listed = match part {
        Part::Whole | Part::Status => tested(set, set.all()),
        Part::Scale => set.all().metadata_only(),
    };
    let batch = Batch::over(&listed, |object| {
        if part != Part::Scale {
            let edited = callback::edited(change, object, eval)?;
            return Ok(difference_to(&edited, object, set, part));
        }
        let Some(scale) = address_of(object, set, part).get().map_err(failed)? else {
            return Ok(None);
        };
        let write = difference_to(&callback::edited(change, &scale, eval)?, &scale, set, part);
        // A scale has its object's version. The write holds only for the one that the selectors have chosen.
        Ok(write.map(|write| {
            write
                .if_uid(object.uid())
                .if_version(object.resource_version())
        }))
    })?;
    batch.finish()
}

pub fn patch(set: &Set, name: &str, part: Part, merge: Json, context: &Context) -> Result<()> {
    if set.has_selector() {
        return Err(fault(
            "`patch` reads nothing, so it cannot test a selector; use `update`",
        ));
    }
    // An unset value is `None` too.
    let mut fields = merge.as_object().into_iter().flatten();
    if let Some((key, _)) = fields.find(|(_, value)| value.is_null()) {
        return Err(fault(format!(
            "`{key}` is None, which would remove all of it; is a value unset? To remove it, use `update`"
        )));
    }
    set.api_for_name(context)?.ok_or_else(|| set.not_served())?;
    part.of(set.named(name))
        .patch(merge)
        .send()
        .map_err(failed)?;
    Ok(())
}

/// The server stores an object again for an empty patch, if it was stored at another version.
pub fn touch_all(set: &Set, context: &Context) -> Result<usize> {
    if set.api(context)?.is_none() {
        return Ok(0);
    }
    let touch = |object: &Object| Ok(Some(object.address().patch(json!({}))));
    Batch::over(&set.all().metadata_only(), touch)?.finish()
}

/// An aggregated API may ignore a stale version in a merge patch, and no script can tell one from a CRD.
fn tested(set: &Set, objects: Objects) -> Objects {
    if built_in::contains(&set.resource) {
        objects
    } else {
        objects.ignoring_versions()
    }
}

/// The write that makes `read` what it was `edited` to, if it is not that already. It holds only for what was read.
fn difference_to(edited: &Json, read: &Object, set: &Set, part: Part) -> Option<Write> {
    let keeps_nulls = !built_in::contains(&set.resource) && part != Part::Scale;
    let address = address_of(read, set, part);
    let write = match difference::between(read, edited, keeps_nulls)? {
        Difference::Merge(patch) if part == Part::Whole => return Some(read.patch(patch)),
        Difference::Merge(patch) => address.patch(patch),
        Difference::Operations(operations) => address.json_patch(operations.into()),
    };
    Some(write.if_uid(read.uid()).if_version(read.resource_version()))
}

/// What a subresource returns may be of another kind and version than its object.
fn address_of(read: &Object, set: &Set, part: Part) -> Objects {
    match (part, read.namespace()) {
        (Part::Whole, _) => read.address(),
        (_, Some(namespace)) => part.of(set.named(read.name()).within(namespace)),
        (_, None) => part.of(set.named(read.name())),
    }
}

fn missing(address: &Objects) -> starlark::Error {
    failed(Error::new(
        Reason::NotFound,
        format!("cannot update {address}: not found"),
    ))
}
