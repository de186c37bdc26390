//! Tasks that go wrong only if someone else writes between their read and their write.

use windlass_sdk::prelude::*;

use super::shop::{COLOUR, FINALIZERS, ensure, hook, is_mended, maps, send, send_each};

const OUR_FINALIZER: &str = "example.org/backup";

pub fn tasks() -> Vec<Task> {
    vec![
        hook(
            "write-back",
            "Writes back the data that it has read",
            write_back,
        ),
        hook(
            "test-then-patch",
            "Patches whatever has passed its test",
            test_then_patch,
        ),
        hook(
            "stale-retry",
            "Sends its old patch again after a conflict",
            stale_retry,
        ),
        hook(
            "late-version",
            "Decides on one read, and takes the version from another",
            late_version,
        ),
        hook(
            "delete-by-name",
            "Deletes whatever has the name by then",
            delete_by_name,
        ),
        hook(
            "delete-by-uid",
            "Deletes what no longer matches its selector",
            delete_by_uid,
        ),
        hook(
            "apply-if-absent",
            "Applies over what another has just created",
            apply_if_absent,
        ),
        hook(
            "add-finalizer",
            "Writes back a list with one more item",
            add_finalizer,
        ),
    ]
}

fn red_to_blue(web: &Object) -> Option<Patch> {
    (web[COLOUR] == "red").then(|| COLOUR.set("blue"))
}

fn write_back(input: &Input) -> Result {
    let Some(web) = maps(input).named("web").get()? else {
        return Ok(());
    };
    let mut data = if is_mended(input) {
        json!({})
    } else {
        web["data"].clone()
    };
    data["size"] = "large".into();
    send(web.address().patch(json!({"data": data})))
}

fn test_then_patch(input: &Input) -> Result {
    if is_mended(input) {
        return maps(input).update(red_to_blue).strict();
    }
    let listed = maps(input).list()?;
    let blindly = |map: &Object| Some(map.address().patch(red_to_blue(map)?));
    send_each(listed.iter().filter_map(blindly)).strict()
}

fn stale_retry(input: &Input) -> Result {
    let Some(web) = maps(input).named("web").get()? else {
        return Ok(());
    };
    let decided = red_to_blue(&web);
    let attempt = web.update(|fresh| {
        if is_mended(input) {
            red_to_blue(fresh)
        } else {
            decided.clone()
        }
    });
    attempt.result?;
    Ok(())
}

fn late_version(input: &Input) -> Result {
    let web = maps(input).named("web");
    let (Some(early), Some(late)) = (web.get()?, web.get()?) else {
        return Ok(());
    };
    match red_to_blue(if is_mended(input) { &late } else { &early }) {
        Some(patch) => send(late.patch(patch)),
        None => Ok(()),
    }
}

fn delete_by_name(input: &Input) -> Result {
    let Some(old) = maps(input).named("old").get()? else {
        return Ok(());
    };
    if !old["metadata"]["annotations"].is_null() {
        return Ok(());
    }
    send(if is_mended(input) {
        old.delete()
    } else {
        old.address().delete()
    })
}

fn delete_by_uid(input: &Input) -> Result {
    let delete = |map: &Object| {
        Some(if is_mended(input) {
            map.delete()
        } else {
            map.address().delete().if_uid(map.uid())
        })
    };
    maps(input).matching("role").write_each(delete).strict()
}

fn apply_if_absent(input: &Input) -> Result {
    let defaults = maps(input).named("defaults");
    if defaults.get()?.is_some() {
        return Ok(());
    }
    let data = json!({"mode": "safe"});
    if is_mended(input) {
        ensure(&defaults, data)
    } else {
        send(defaults.apply(json!({"data": data})).force(true))
    }
}

fn add_finalizer(input: &Input) -> Result {
    let add = |stuck: &Object| {
        let mut finalizers = stuck.finalizers();
        if finalizers.contains(&OUR_FINALIZER) {
            return None;
        }
        finalizers.push(OUR_FINALIZER);
        let patch = FINALIZERS.set(finalizers);
        Some(if is_mended(input) {
            stuck.patch(patch)
        } else {
            stuck.address().patch(patch)
        })
    };
    maps(input).named("stuck").write_each(add).strict()
}
