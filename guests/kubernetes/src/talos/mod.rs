//! The task `talos-reconcile`: writes the Talos configuration that a group's nodes boot from.
//!
//! The configuration's inputs appear only after the release has been applied, so Helm cannot
//! render it.

mod certificate;
mod chosen_group;
mod config;
mod inputs;
pub mod settings;
pub mod template;
mod yaml;

use windlass_sdk::prelude::*;

use self::inputs::Inputs;
use self::settings::Settings;
use crate::control_plane;
use crate::model::groups;
use crate::model::instance_types::InstanceTypes;
use crate::model::machine::Machine;

/// The wait for the inputs, and a minute of requests.
const DEADLINE: Duration = inputs::WAIT_TIMEOUT.saturating_add(Duration::from_secs(60));

pub fn task() -> Task {
    let about =
        "Writes a node group's Talos configuration, and adds the API's address to its certificate";
    Task::hook("talos-reconcile", about, needs, run).needs_release()
}

/// The grant covers every group in the values, so that one Role can serve them all.
fn needs(input: &Input) -> Result<Needs> {
    // Any other fault of the values is refused when the task runs.
    if let Err(usage @ Failure::Usage(_)) = chosen_group::read(&input.values) {
        return Err(usage);
    }
    let mut needs = Inputs::allow(Needs::new(), input);
    needs = certificate::allow(needs, &control_plane::address(input));
    for group in groups::all(&input.values).unwrap_or_default() {
        needs = template::allow(needs, &template::address(input, group));
    }
    needs = InstanceTypes::allow(needs, input);
    needs = template::mark_secrets(needs);
    Ok(needs.deadline(DEADLINE))
}

fn run(input: &Input) -> Result {
    let group = chosen_group::read(&input.values)?;

    report::step("work out the reservations");
    let settings = Settings::read(&input.values)?;
    let machine = Machine::read(group)?;
    let types = InstanceTypes::read(machine.size.instance_type());
    let reservations = machine.reservations(&types)?;

    report::step("wait for the inputs");
    let inputs = Inputs::wait_for(input)?;

    report::step("add the API's address to its certificate");
    let control_plane = certificate::set_names(&control_plane::address(input), &inputs)?;

    report::step("write the template");
    let config = config::worker(&input.release, &settings, &machine, &reservations, &inputs);
    template::reconcile(
        &template::address(input, group),
        &control_plane,
        settings.software.talos_version,
        &config,
    )
}
