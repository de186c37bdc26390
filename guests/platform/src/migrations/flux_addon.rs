//! The withdrawn Flux add-on of tenant clusters.

use windlass_sdk::prelude::*;

use crate::{HELM_RELEASES, SUSPEND};

const CHARTS: [&str; 2] = [
    "cozystack-kubernetes-application-kubevirt-kubernetes-fluxcd",
    "cozystack-kubernetes-application-kubevirt-kubernetes-fluxcd-operator",
];
const CHART: Field = Field::at("/spec/chartRef/name");
const FINALIZERS: Field = Field::at("/metadata/finalizers");

/// Tenants go on using the Flux that these releases installed, so they must go without an uninstall.
pub fn orphan_releases(number: u32) -> Task {
    Task::migration(
        number,
        "Drops the releases of the Flux add-on without uninstalling Flux from tenant clusters",
        |_| Ok(Needs::new().allow_update(&HELM_RELEASES, &[SUSPEND, FINALIZERS]).allow(&[Get, Delete], &HELM_RELEASES)),
        |_| {
            let mut errors = Vec::new();
            for page in HELM_RELEASES.pages() {
                let releases = page.map_err(|error| errors.push(error)).unwrap_or_default();
                let add_ons = releases.iter().filter(|release| CHARTS.iter().any(|chart| release[CHART] == *chart));
                errors.extend(add_ons.filter_map(|release| orphan(release).optional().err()));
            }
            Tally::from_iter(errors).strict()
        },
    )
}

fn orphan(release: &Object) -> Result<(), Error> {
    for step in [SUSPEND.set(true), FINALIZERS.remove()] {
        release.ensure(step).map(|write| write.send()).transpose()?;
    }
    let Some(release) = release.address().get()? else { return Ok(()) };
    if !release.finalizers().is_empty() {
        let finalizers = release.finalizers().join(", ");
        let message = format!("{release} is not deleted, as Flux would uninstall it: it has finalizers ({finalizers})");
        return Err(Error { reason: Reason::Conflict, message });
    }
    // Flux puts its finalizer back whenever it reconciles, so only the version just seen is safe to delete.
    release.delete().if_version(release.resource_version()).send().map(drop)
}
