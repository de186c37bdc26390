//! Removing a platform package.
//!
//! Deleting a Package makes the garbage collector delete its HelmReleases, and Flux then uninstalls
//! each. That happens later, and can destroy too much, hang or be skipped silently. So the helper
//! `removal-plan` predicts it, and the hook `remove-package` guards, starts and verifies it.
//!
//! Release records hold passwords, so no message quotes one, or an error that might.

mod blockers;
mod changes;
mod discovery;
mod inventory;
mod item;
mod losses;
mod manifest;
mod packages;
mod plan;
mod platform;
mod record;
mod release;
mod storage;
mod values;
mod verify;

use windlass_sdk::prelude::*;

use crate::flux::{HELM_RELEASES, SUSPEND};
use crate::protection::NO_DELETE;
use crate::removal::changes::Changes;
use crate::removal::packages::{PACKAGES, SOURCES};
use crate::removal::plan::Plan;
use crate::removal::values::Values;

pub fn tasks() -> [Task; 2] {
    [
        Task::helper(
            "removal-plan",
            "Predicts what removing a package would delete, and what stands in the way",
            |input| {
                // The grant does not depend on the values, but a wrong call is refused here
                // already.
                Values::read(input)?;
                Ok(needs_to_plan())
            },
            print_plan,
        ),
        Task::hook(
            "remove-package",
            "Removes a package if nothing stands in the way, and verifies that it was uninstalled",
            |input| Ok(needs_to_remove(&Values::read(input)?)),
            remove,
        ),
    ]
}

fn needs_to_plan() -> Needs {
    Needs::new()
        .requires("keep")
        .allow(&[Get, List], &PACKAGES)
        .allow(&[List], &SOURCES)
        .allow(&[Get], &HELM_RELEASES)
        .allow(&[List], &storage::secrets())
        .allow(&[Get, List], &Objects::ANY.metadata_only())
}

fn needs_to_remove(values: &Values) -> Needs {
    let mut needs = needs_to_plan()
        .allow(&[Delete], &PACKAGES.named(&values.package))
        .allow(&[Delete, Watch], &HELM_RELEASES)
        .allow(&[Watch], &Objects::ANY.metadata_only())
        .wait(verify::UNTIL_RELEASES_GO)
        .wait(verify::UNTIL_UNINSTALLED);
    if values.resume_suspended {
        needs = needs
            .allow_patch(&HELM_RELEASES, &[SUSPEND])
            .accept_finding(
                "race/edited/patch/helmreleases.helm.toolkit.fluxcd.io",
                "the plan is made once, and is not made again when a release's status changes, as Flux writes there all the time",
            );
    }
    if values.lift_protection {
        needs = needs.allow_patch(&Objects::ANY.metadata_only(), &[NO_DELETE]);
    }
    needs
}

fn print_plan(input: &Input) -> Result<Output> {
    let values = Values::read(input)?;
    let plan = Plan::make(&values.package)?;
    Ok(Output::value(plan.document()))
}

fn remove(input: &Input) -> Result {
    let values = Values::read(input)?;
    report::step("plan");
    let plan = Plan::make(&values.package)?;
    plan.blockers.enforce(&values)?;

    let mut changes = Changes::default();
    let mut outcome = changes.apply(&plan);
    if outcome.is_ok() && !input.dry_run {
        outcome = verify::removal(&plan);
    }
    if outcome.is_err() {
        changes.report_remaining();
    }
    outcome
}
