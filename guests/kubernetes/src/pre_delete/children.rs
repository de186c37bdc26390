//! The HelmReleases that install into the tenant cluster.

use windlass_sdk::prelude::*;
use windlass_sdk::send_all;

use super::{FINALIZERS, PATIENCE, STUCK, UNKNOWN, deletion, give_up, wait};

const RELEASES: Objects = Objects::versioned("helmreleases.helm.toolkit.fluxcd.io", "v2");
const SUSPEND: Field = Field::at("/spec/suspend");

/// Flux treats this manager's edits as its own.
const FLUX: &str = "flux-client-side-apply";

fn children(input: &Input) -> Objects {
    RELEASES.within(&input.namespace).labelled("cozystack.io/target-cluster-name", &input.release)
}

pub fn allow(needs: Needs, input: &Input) -> Needs {
    let children = children(input);
    needs.allow(&[List, Watch, Delete], &children).allow_patch(&children, &[SUSPEND, FINALIZERS]).wait(PATIENCE)
}

/// Flux lets go of a suspended release without uninstalling it from a cluster that is about to vanish.
pub fn suspend(input: &Input) -> Result<Vec<Object>> {
    let children = children(input).list()?;
    let writes = children.iter().filter_map(|child| child.ensure(SUSPEND.set(true)));
    Tally::send(writes.map(|write| write.manager(FLUX))).strict()?;
    Ok(children)
}

pub fn delete(input: &Input, suspended: &[Object]) -> Result {
    Tally::send(suspended.iter().filter_map(deletion)).strict()?;

    let children = children(input);
    let survivors = match wait(input, children.absent()) {
        Ok(()) => return Ok(()),
        // Only an expired wait forces anything: a refusal or a stall does not show that a controller is stuck.
        Err(error) if error.reason == Reason::WaitExpired => children.list(),
        Err(error) => Err(error),
    };
    match survivors {
        Ok(survivors) => force(&survivors),
        Err(error) if suspended.is_empty() => give_up(children, UNKNOWN, &error),
        Err(error) => suspended.iter().try_for_each(|child| give_up(child, UNKNOWN, &error)),
    }
}

/// On a tenant with no working node they can never finish, and all that they installed dies with the tenant.
fn force(survivors: &[Object]) -> Result {
    let (stuck, new): (Vec<&Object>, Vec<&Object>) = survivors.iter().partition(|child| child.is_terminating());
    for child in new {
        report::residue(child, "it is not being deleted, so something has made it anew");
    }
    let writes: Vec<Write> = stuck.iter().map(|child| child.patch(FINALIZERS.remove())).collect();
    for (child, answer) in stuck.iter().zip(send_all(&writes)) {
        if let Err(error) = answer.optional() {
            give_up(child, STUCK, &error)?;
        }
    }
    Ok(())
}
