//! `wait` and `wait_all`.

use std::time::Duration;

use serde_json::json;
use starlark::eval::Evaluator;
use starlark::values::Value;
use starlark::values::dict::DictRef;
use windlass_contract::built_in::WORKLOADS;
use windlass_sdk::{Bound, Error, Object, Objects, Reason, Target, Test, Wait, time};

use crate::arguments::{self, must_be, text};
use crate::callback;
use crate::context::Context;
use crate::error::{Result, failed, fault};
use crate::kube::set::Set;

/// The bound of a wait for a function that has no `timeout`. It takes several waits of the host, so it cannot leave
/// the bound to the caller.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// The pause between two looks where there is no change to wait for: a version does not tell it, or the set has emptied.
const POLL: Duration = Duration::from_secs(1);

enum Until<'v> {
    Absent,
    Present(Option<Test>),
    Function(Value<'v>),
}

/// What a function says of the objects as they are now.
enum Look {
    /// The test passes. This holds the object, if the wait is for one name.
    Passes(Option<Object>),
    /// The first object that fails the test.
    Fails(Object),
    /// All of the set went between the wait for one and the list.
    Emptied,
}

/// Waits for the object of this name, or for all of the set. Returns the named object as it was when the wait was
/// met. A set may be too large to hold.
pub fn until<'v>(
    set: &Set,
    name: Option<&str>,
    until: Value<'v>,
    timeout: Option<Value<'v>>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Option<Object>> {
    let until = Until::parse(until, set)?;
    let timeout = arguments::timeout(timeout)?;
    let bound = timeout.map_or(Bound::CALLERS, Bound::from);
    let context = Context::of(eval);
    // What is awaited to arrive may be of a kind that has yet to.
    if matches!(until, Until::Absent) || set.discover(context)?.is_some() {
        let api = match name {
            Some(_) => set.api_for_name(context)?,
            None => set.api(context)?,
        };
        if api.is_none() {
            return Ok(None);
        }
    }
    let objects = name.map_or_else(|| set.all(), |name| set.all().named(name));
    let target = match until {
        Until::Absent => objects.metadata_only().absent(),
        Until::Present(test) => objects.present(test),
        Until::Function(test) => {
            let timeout = timeout.unwrap_or(DEFAULT_TIMEOUT);
            return until_each_passes(&objects, name.is_some(), test, timeout, eval);
        }
    };
    let found = match name {
        Some(_) => run(bound, target).map(|mut found| found.pop()),
        None => Wait::new(bound, [target]).brief().finish().map(|()| None),
    };
    found.map_err(failed)
}

/// The host cannot call the function. So it waits for the first object that fails to change, and the guest looks again.
fn until_each_passes<'v>(
    objects: &Objects,
    is_named: bool,
    test: Value<'v>,
    timeout: Duration,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Option<Object>> {
    let now = || {
        time::now()
            .map(|now| Duration::from_millis(now.unix_ms))
            .map_err(failed)
    };
    let end = now()?.saturating_add(timeout);
    let left =
        || Ok::<_, starlark::Error>(end.saturating_sub(now()?).max(Duration::from_millis(1)));
    let expired = |why: String| {
        let timeout = humantime::format_duration(timeout);
        failed(Error::new(
            Reason::WaitExpired,
            format!(
                "wait for {objects}: expired: {why} (the timeout is {timeout}, or --wait-timeout if that is shorter)"
            ),
        ))
    };
    let mut awaited: Option<Object> = None;
    loop {
        let looked = if is_named {
            look_at_one(objects, left()?.into(), test, eval)?
        } else {
            look_at_set(objects, left()?.into(), test, eval)?
        };
        let failing = match looked {
            Look::Passes(found) => return Ok(found),
            Look::Fails(object) => object,
            Look::Emptied => {
                time::sleep(POLL).map_err(failed)?;
                if now()? >= end {
                    return Err(expired("none has stayed".into()));
                }
                continue;
            }
        };
        if awaited.is_some_and(|awaited| is_same_version(&failing, &awaited)) {
            // After its first write, a dry run calls every wait met.
            if Context::of(eval).dry_run {
                return Ok(Some(failing));
            }
            time::sleep(POLL).map_err(failed)?;
        }
        let still_false = || expired(format!("`until` is still false for {failing}"));
        if now()? >= end {
            return Err(still_false());
        }
        match run(left()?.into(), changed(objects, &failing)) {
            Ok(_) => awaited = Some(failing),
            Err(error) if error.reason == Reason::WaitExpired => return Err(still_false()),
            Err(error) => return Err(failed(error)),
        }
    }
}

fn look_at_one<'v>(
    address: &Objects,
    bound: Bound,
    test: Value<'v>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Look> {
    match run(bound, address.present([])).map_err(failed)?.pop() {
        Some(object) if !callback::passes(test, &object, eval)? => Ok(Look::Fails(object)),
        found => Ok(Look::Passes(found)),
    }
}

/// Waits until there is an object, and then reads them a page at a time.
fn look_at_set<'v>(
    set: &Objects,
    bound: Bound,
    test: Value<'v>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Look> {
    let present = set.clone().metadata_only().present([]);
    // Only a wait that is taken as met, as in a dry run, ends with no object.
    if run(bound, present).map_err(failed)?.is_empty() {
        return Ok(Look::Passes(None));
    }
    let mut look = Look::Emptied;
    for page in set.pages() {
        for object in page.map_err(failed)? {
            if !callback::passes(test, &object, eval)? {
                return Ok(Look::Fails(object));
            }
            look = Look::Passes(None);
        }
    }
    Ok(look)
}

/// The target of a wait that ends once `read` has changed or gone.
fn changed(objects: &Objects, read: &Object) -> Target {
    let mut address = objects.clone().named(read.name()).metadata_only();
    if let Some(namespace) = read.namespace() {
        address = address.within(namespace);
    }
    let as_read = Test::is_in(
        json!(["metadata", "resourceVersion"]),
        [read.resource_version()],
    );
    address.absent().only([as_read])
}

fn is_same_version(one: &Object, other: &Object) -> bool {
    one.uid() == other.uid() && one.resource_version() == other.resource_version()
}

fn run(bound: Bound, target: Target) -> std::result::Result<Vec<Object>, Error> {
    let waited = Wait::new(bound, [target]).run()?;
    waited.result()?;
    Ok(waited
        .targets
        .into_iter()
        .flat_map(|target| target.objects)
        .collect())
}

impl<'v> Until<'v> {
    fn parse(given: Value<'v>, set: &Set) -> Result<Self> {
        if given.get_type() == "function" {
            return Ok(Self::Function(given));
        }
        let dict = DictRef::from_value(given).filter(|dict| dict.len() == 1);
        if let Some(kind) = dict.and_then(|dict| dict.get_str("condition")) {
            return Ok(Self::Present(Some(Test::condition(text(
                "condition",
                kind,
            )?))));
        }
        match given.unpack_str() {
            Some("absent") => Ok(Self::Absent),
            Some("present") => Ok(Self::Present(None)),
            Some("rolledOut") if WORKLOADS.contains(&set.resource.as_str()) => {
                Ok(Self::Present(Some(Test::rolled_out())))
            }
            Some("rolledOut") => Err(fault(format!(
                "`until` can be \"rolledOut\" only for {}",
                WORKLOADS.join(", ")
            ))),
            _ => Err(must_be(
                "until",
                "\"absent\", \"present\", \"rolledOut\", {\"condition\": TYPE} or a function",
                given,
            )),
        }
    }
}
