//! Verifying that a removal uninstalled everything.
//!
//! A Package or a HelmRelease can vanish without an uninstall, so the installed objects and Helm's
//! records are checked too.

use std::collections::BTreeMap;

use windlass_sdk::prelude::*;
use windlass_sdk::{Target, Waited};

use crate::removal::item::{Item, Items};
use crate::removal::packages::PACKAGES;
use crate::removal::plan::Plan;
use crate::removal::storage::{self, Revision, Storage};

pub const UNTIL_RELEASES_GO: Bound = Bound::seconds(10 * 60);
pub const UNTIL_UNINSTALLED: Bound = Bound::seconds(5 * 60);

const CONDITIONS: Field = Field::at("/status/conditions");

/// Waits for the planned removal to finish, and reports what went and what was kept.
pub fn removal(plan: &Plan) -> Result {
    if !plan.releases.is_empty() {
        report::step("wait for the releases to go");
        wait_for_releases(plan)?;
        report::step("verify the uninstall");
        check_nothing_is_left(plan)?;
    }
    check_package_is_gone(plan)?;

    for release in &plan.releases {
        report::info(format!("removed {}", release.item));
    }
    let keeps: Items = plan
        .releases
        .iter()
        .flat_map(|release| &release.keeps)
        .cloned()
        .collect();
    for kept in &keeps {
        report::info(format!("kept {kept}"));
    }
    report::info(format!(
        "Package {} is gone; any namespace that the operator made for it stays",
        plan.name
    ));
    Ok(())
}

fn wait_for_releases(plan: &Plan) -> Result {
    let releases = plan.releases.iter().map(|release| &release.item);
    // Whole objects are watched, because the status of a stuck release is reported.
    let targets = gone_targets(releases, |whole_objects| whole_objects);
    let Some(stuck) = answer_if_expired(Wait::new(UNTIL_RELEASES_GO, targets))? else {
        return Ok(());
    };
    for release in stuck.targets.iter().flat_map(|state| &state.objects) {
        let message = ready_message(release).unwrap_or("no message");
        let finalizers = release.finalizers().join(", ");
        report::problem(format!(
            "{release} is still there. Ready: {message}; finalizers: [{finalizers}]"
        ));
    }
    Err(Failure::new(format!(
        "the releases of Package {} did not go in time",
        plan.name
    )))
}

fn ready_message(release: &Object) -> Option<&str> {
    let conditions = release[CONDITIONS].as_array()?;
    let ready = conditions
        .iter()
        .find(|condition| condition["type"] == "Ready")?;
    ready["message"].as_str()
}

fn check_nothing_is_left(plan: &Plan) -> Result {
    let storages: Vec<Storage> = plan
        .releases
        .iter()
        .map(|release| release.storage.clone())
        .collect();

    let mut targets = gone_targets(
        plan.releases.iter().flat_map(|release| &release.deletes),
        Objects::metadata_only,
    );
    let object_target_count = targets.len();
    targets.extend(stored_revisions(&storages)?.iter().map(Revision::purged));
    let Some(waited) = answer_if_expired(Wait::new(UNTIL_UNINSTALLED, targets))? else {
        return Ok(());
    };

    // An uninstall that keeps its history leaves older revisions, so the wait can expire on
    // records that do not matter. Their states are dropped, and the records are read again.
    let mut states = waited.targets;
    states.truncate(object_target_count);
    let secrets = stored_revisions(&storages)?
        .into_iter()
        .map(|revision| revision.secret);
    let objects_went = states.iter().all(|state| state.met);
    let left: Vec<Object> = states
        .into_iter()
        .flat_map(|state| state.objects)
        .chain(secrets)
        .collect();
    if objects_went && left.is_empty() {
        return Ok(());
    }
    for object in &left {
        report::problem(format!("{object} is still there"));
    }
    Err(Failure::new(format!(
        "the releases of Package {} went without being uninstalled in full",
        plan.name
    )))
}

/// The latest revision of each release that Helm still counts as installed.
fn stored_revisions(storages: &[Storage]) -> Result<Vec<Revision>> {
    let revisions = storage::latest_revisions(storages)?;
    Ok(revisions.into_iter().flatten().collect())
}

fn check_package_is_gone(plan: &Plan) -> Result {
    let Some(now) = PACKAGES.named(&plan.name).metadata_only().get()? else {
        return Ok(());
    };
    let is_same_object = plan
        .package
        .as_ref()
        .is_some_and(|before| before.uid() == now.uid());
    let what_happened = if is_same_object {
        "stayed"
    } else {
        "came back: something creates it anew"
    };
    Err(Failure::new(format!("{now} {what_happened}")))
}

/// The targets that are met once the items are gone. `view` chooses how much of each is watched.
///
/// Every target costs a watch, so the items of one resource and namespace share a target.
fn gone_targets<'a>(
    items: impl Iterator<Item = &'a Item>,
    view: fn(Objects) -> Objects,
) -> Vec<Target> {
    let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for item in items {
        groups
            .entry((item.address.resource(), &item.namespace))
            .or_default()
            .push(&item.uid);
    }
    let mut targets = Vec::new();
    for ((resource, namespace), uids) in groups {
        let mut objects = view(Objects::resource_named(resource));
        if let Some(namespace) = namespace {
            objects = objects.within(namespace);
        }
        targets.push(objects.gone(uids));
    }
    targets
}

/// Runs the wait. Returns its answer if it expired, and `None` if it was met.
fn answer_if_expired(wait: Wait) -> Result<Option<Waited>> {
    let waited = wait.run()?;
    match waited.result() {
        Ok(()) => Ok(None),
        Err(error) if error.reason == Reason::WaitExpired => Ok(Some(waited)),
        Err(error) => Err(error.into()),
    }
}
