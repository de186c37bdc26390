//! `wait` and `wait_all`.

use std::time::Duration;

use serde_json::json;
use starlark::eval::Evaluator;
use starlark::values::Value;
use starlark::values::dict::DictRef;
use windlass_contract::built_in::WORKLOADS;
use windlass_contract::test;
use windlass_sdk::tested_fields::{Candidates, check_schema};
use windlass_sdk::{Bound, Error, Object, Objects, Reason, ResultExt, Target, Test, Wait, time};

use crate::arguments::{self, must_be, text};
use crate::callback;
use crate::context::Context;
use crate::error::{Result, failed, fault};
use crate::kube::filter;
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

/// The objects that a wait is about.
struct Awaited<'a> {
    objects: Objects,
    is_named: bool,
    /// An object that fails one of these does not count.
    filter: &'a [test::Test],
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
    filter: Option<Value<'v>>,
    timeout: Option<Value<'v>>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Option<Object>> {
    let until = Until::parse(until, set)?;
    let filter = filter::parse(filter)?;
    let timeout = arguments::timeout(timeout)?;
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
    let awaited = Awaited {
        objects: name.map_or_else(|| set.all(), |name| set.all().named(name)),
        is_named: name.is_some(),
        filter: &filter,
    };

    // A field that no schema describes may be set only while the wait lasts, so it is looked for before and after.
    let candidates = Candidates::Matching(awaited.objects.clone());
    let unproven = check_schema(&set.resource, &filter, candidates).map_err(failed)?;
    let mut unproven = unproven.where_missing_passes(!matches!(until, Until::Absent));
    unproven.strike_those_found().optional().map_err(failed)?;
    let found = wait(&awaited, until, timeout, eval)?;
    unproven.check_objects().map_err(failed)?;
    Ok(found)
}

fn wait<'v>(
    awaited: &Awaited<'_>,
    until: Until<'v>,
    timeout: Option<Duration>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Option<Object>> {
    let target = match until {
        Until::Absent => awaited.as_far_as_tested().absent(),
        Until::Present(test) => awaited.objects.present(test),
        Until::Function(test) => {
            return until_each_passes(awaited, test, timeout.unwrap_or(DEFAULT_TIMEOUT), eval);
        }
    };
    let bound = timeout.map_or(Bound::CALLERS, Bound::from);
    let target = awaited.filtered(target);
    let found = if awaited.is_named {
        run(bound, target).map(|mut found| found.pop())
    } else {
        Wait::new(bound, [target]).brief().finish().map(|()| None)
    };
    found.map_err(failed)
}

/// The host cannot call the function. So it waits for the first object that fails to change, and the guest looks again.
fn until_each_passes<'v>(
    awaited: &Awaited<'_>,
    test: Value<'v>,
    timeout: Duration,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Option<Object>> {
    let objects = &awaited.objects;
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
    let mut watched: Option<Object> = None;
    loop {
        let looked = if awaited.is_named {
            look_at_one(awaited, left()?.into(), test, eval)?
        } else {
            look_at_set(awaited, left()?.into(), test, eval)?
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
        if watched.is_some_and(|watched| is_same_version(&failing, &watched)) {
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
            Ok(_) => watched = Some(failing),
            Err(error) if error.reason == Reason::WaitExpired => return Err(still_false()),
            Err(error) => return Err(failed(error)),
        }
    }
}

fn look_at_one<'v>(
    awaited: &Awaited<'_>,
    bound: Bound,
    test: Value<'v>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Look> {
    let present = awaited.filtered(awaited.objects.present([]));
    match run(bound, present).map_err(failed)?.pop() {
        Some(object) if !callback::passes(test, &object, eval)? => Ok(Look::Fails(object)),
        found => Ok(Look::Passes(found)),
    }
}

/// Waits until there is an object, and then reads them a page at a time.
fn look_at_set<'v>(
    awaited: &Awaited<'_>,
    bound: Bound,
    test: Value<'v>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Look> {
    let present = awaited.filtered(awaited.as_far_as_tested().present([]));
    // Only a wait that is taken as met, as in a dry run, ends with no object.
    if run(bound, present).map_err(failed)?.is_empty() {
        return Ok(Look::Passes(None));
    }
    let mut look = Look::Emptied;
    for page in awaited.objects.pages() {
        for object in page.map_err(failed)? {
            if awaited.filter.iter().any(|it| it.check(&object).is_err()) {
                continue;
            }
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

impl Awaited<'_> {
    /// The objects, with only their metadata unless the filter looks further.
    fn as_far_as_tested(&self) -> Objects {
        if self.filter.iter().all(|test| test.path()[0] == "metadata") {
            self.objects.clone().metadata_only()
        } else {
            self.objects.clone()
        }
    }

    fn filtered(&self, target: Target) -> Target {
        target.only(self.filter.iter().cloned().map(Test::from))
    }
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
