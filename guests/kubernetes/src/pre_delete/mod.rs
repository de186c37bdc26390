//! The task `pre-delete`: tears a tenant cluster down before Helm uninstalls its release.
//!
//! Flux repeats a failed uninstall, so an error whose cause can be repaired fails the task. But a
//! failing hook keeps the release installed, and a stuck object would keep it so for ever. Stuck
//! objects are therefore only reported, as residue.

mod children;
mod datastore;
mod deletion;
mod residue;

use windlass_sdk::prelude::*;
use windlass_sdk::{Written, write_all};

use self::deletion::{WAIT_TIMEOUT, delete_unless_terminating};
use crate::control_plane;

/// Two waits and half a minute of requests. Flux allows five minutes, which leaves half a minute to
/// start the pod.
const DEADLINE: Duration = Duration::from_secs(2 * WAIT_TIMEOUT.as_secs() + 30);

const DISKS: Objects = Objects::versioned("datavolumes.cdi.kubevirt.io", "v1beta1");
const SERVICES: Objects = Objects::of("services");
const SERVICE_TYPE: Field = Field::at("/spec/type");

pub fn task() -> Task {
    Task::hook(
        "pre-delete",
        "Tears the tenant cluster down before its release is uninstalled",
        needs,
        run,
    )
    .needs_release()
}

fn needs(input: &Input) -> Result<Needs> {
    let needs = Needs::new()
        .allow(&[Delete], &control_plane::address(input))
        .allow(&[List, Delete], &of_cluster(DISKS, input))
        .allow(&[List, Delete], &of_cluster(SERVICES, input));
    let needs = children::allow(needs, input);
    let needs = datastore::allow(needs, input);
    Ok(needs.deadline(DEADLINE))
}

fn run(input: &Input) -> Result {
    report::step("suspend the child releases");
    children::suspend(input)?;

    report::step("delete the child releases");
    children::delete(input)?;

    // A control plane that is unreadable must still be deleted, so neither one is read first.
    report::step("delete the KamajiControlPlane");
    control_plane::address(input).delete().send().optional()?;

    report::step("delete the TenantControlPlane");
    let control_plane_state = datastore::delete_control_plane(input)?;

    report::step("free the datastore Secret");
    datastore::free_secret(input, control_plane_state)?;

    report::step("delete the disks");
    delete_disks(input)?;

    report::step("delete the load balancers");
    of_cluster(SERVICES, input)
        .write_each(delete_if_load_balancer)
        .strict()
}

/// Nothing waits for a disk. One that a finalizer holds keeps its storage, perhaps for ever, so it is named.
fn delete_disks(input: &Input) -> Result {
    let disks = of_cluster(DISKS, input).list()?;
    let attempts = write_all(disks, |disk| Ok(delete_unless_terminating(disk)));
    for attempt in &attempts {
        let finalizers = attempt.object.finalizers().join(" and ");
        let is_going = matches!(attempt.result, Ok(Written::Done | Written::NotNeeded));
        if is_going && !finalizers.is_empty() {
            let why = format!("it is being deleted, and is held by {finalizers}");
            report::residue(&attempt.object, why);
        }
    }
    Tally::from(attempts).strict()
}

fn delete_if_load_balancer(service: &Object) -> Option<Write> {
    if service[SERVICE_TYPE] != "LoadBalancer" {
        return None;
    }
    delete_unless_terminating(service)
}

fn of_cluster(objects: Objects, input: &Input) -> Objects {
    objects
        .within(&input.namespace)
        .labelled("cluster.x-k8s.io/cluster-name", &input.release)
}
