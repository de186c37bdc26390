//! Tasks that take a failure for something else.

use windlass_sdk::prelude::*;

use super::shop::{COLOUR, DONE, FINALIZERS, hook, is_mended, maps, needs, send, send_each};

pub fn tasks() -> Vec<Task> {
    vec![
        hook(
            "list-as-empty",
            "Takes a failed list for an empty one",
            list_as_empty,
        ),
        hook(
            "get-as-absent",
            "Takes a failed get for a missing object",
            get_as_absent,
        ),
        hook(
            "refusal-as-expiry",
            "Forces finalizers after any failed wait",
            refusal_as_expiry,
        ),
        hook(
            "expiry-as-gone",
            "Takes an expired wait for a met one",
            expiry_as_gone,
        ),
        hook(
            "conflict-as-done",
            "Takes a conflict to mean that another has done the work",
            conflict_as_done,
        ),
        hook(
            "suspend-then-delete",
            "Deletes what it has failed to suspend",
            suspend_then_delete,
        ),
        hook(
            "retry-once",
            "Does not look at how its retry ends",
            retry_once,
        ),
        hook(
            "invalid-label",
            "Never notices that its label is refused",
            invalid_label,
        ),
        Task::helper("count", "Prints 0 for a list that failed", needs, |input| {
            Ok(Output::value(listed(input)?.len().into()))
        }),
        Task::migration(
            1,
            "Only warns if it cannot lay the ground",
            needs,
            lay_ground,
        ),
        Task::migration(2, "Does not mind that it is gone", needs, |input| {
            maps(input).named("ground").get()?;
            Ok(())
        }),
        Task::migration(3, "Cannot do without it", needs, need_ground),
        Task::migration(4, "Swallows a failed patch", needs, swallow_patch),
    ]
}

fn listed(input: &Input) -> Result<Vec<Object>> {
    let listed = maps(input).matching("role").list();
    Ok(if is_mended(input) {
        listed?
    } else {
        listed.unwrap_or_default()
    })
}

fn list_as_empty(input: &Input) -> Result {
    send_each(
        listed(input)?
            .iter()
            .filter_map(|map| map.ensure(DONE.set("affirmative"))),
    )
    .strict()
}

fn get_as_absent(input: &Input) -> Result {
    let found = match maps(input).named("old").get() {
        Err(_) if !is_mended(input) => None,
        answer => answer?,
    };
    match found {
        Some(old) => send(old.delete()),
        None => Ok(()),
    }
}

fn refusal_as_expiry(input: &Input) -> Result {
    let stuck = maps(input).named("stuck");
    stuck.delete().send().optional()?;
    match Wait::new(Bound::seconds(1), [stuck.absent()]).finish() {
        Ok(()) => {}
        Err(error) if is_mended(input) && error.reason != Reason::WaitExpired => {
            return Err(error.into());
        }
        Err(_) => {
            let force = stuck.patch(FINALIZERS.remove());
            force.send().optional()?;
        }
    }
    Ok(())
}

fn expiry_as_gone(input: &Input) -> Result {
    let stuck = maps(input).named("stuck");
    send(stuck.delete())?;
    match Wait::new(Bound::seconds(1), [stuck.absent()]).finish() {
        Err(error) if !is_mended(input) && error.reason == Reason::WaitExpired => Ok(()),
        waited => Ok(waited?),
    }
}

fn conflict_as_done(input: &Input) -> Result {
    let Some(web) = maps(input).named("web").get()? else {
        return Ok(());
    };
    if is_mended(input) {
        web.update(|_| Some(COLOUR.set("blue"))).result?;
        return Ok(());
    }
    match web.patch(COLOUR.set("blue")).send().optional() {
        Err(error) if error.reason != Reason::Conflict => Err(error.into()),
        _ => Ok(()),
    }
}

fn suspend_then_delete(input: &Input) -> Result {
    let old = maps(input).named("old");
    let suspended = send(old.patch(Field::annotation("suspended").set("true")));
    if is_mended(input) {
        suspended?;
    }
    send(old.delete())
}

fn retry_once(input: &Input) -> Result {
    let paint = || send(maps(input).named("web").patch(COLOUR.set("blue")));
    if paint().is_ok() {
        return Ok(());
    }
    let retried = paint();
    if is_mended(input) { retried } else { Ok(()) }
}

fn invalid_label(input: &Input) -> Result {
    let label = |value| {
        send(
            maps(input)
                .named("web")
                .patch(Field::label("owner").set(value)),
        )
    };
    if is_mended(input) {
        return label("team-a");
    }
    label("team a").ok();
    Ok(())
}

fn lay_ground(input: &Input) -> Result {
    let sent = send_each([maps(input)
        .named("ground")
        .apply(json!({"metadata": {"labels": {"ground": "laid"}}}))]);
    if is_mended(input) {
        return sent.strict();
    }
    sent.best_effort();
    Ok(())
}

fn need_ground(input: &Input) -> Result {
    let is_missing = maps(input).matching("ground").list()?.is_empty();
    if is_missing && !is_mended(input) {
        Err(Failure::new("there is no ground"))
    } else {
        Ok(())
    }
}

fn swallow_patch(input: &Input) -> Result {
    let patches = maps(input)
        .matching("role")
        .list()?
        .into_iter()
        .filter_map(|map| map.ensure(DONE.set("affirmative")));
    let sent = send_each(patches);
    if is_mended(input) {
        sent.strict()
    } else {
        Ok(())
    }
}
