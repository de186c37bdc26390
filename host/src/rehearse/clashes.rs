//! Two objects of a chart that would replace each other, which shows before anything runs.

use std::collections::BTreeMap;

use windlass_contract::object::ObjectExt;

use crate::rehearse::chart::Chart;
use crate::rehearse::manifest::Manifest;
use crate::rehearse::operation::Operation;

/// A line for each two objects of one name that are made together, of which this operation would have one replace the other.
pub fn of_names(chart: &Chart, operation: Operation, namespace: &str) -> Vec<String> {
    let mut clashes = Vec::new();
    let [before, after] = [operation.phases_before(), operation.phases_after()];
    for together in [chart.hooks(before), chart.ordinary(), chart.hooks(after)] {
        let mut seen = BTreeMap::new();
        for manifest in together {
            let Some(first) = seen.insert(manifest.identity(namespace), manifest) else {
                continue;
            };
            let clash = format!(
                "two objects are {}, so one would replace the other; they come from {} and {}",
                manifest.object.title(),
                first.source(),
                manifest.source()
            );
            if !clashes.contains(&clash) {
                clashes.push(clash);
            }
        }
    }
    clashes
}

/// A line for each hook that would take the place of one of the release's own objects, and leave it so. One that comes
/// before Helm applies that object does no harm.
pub fn of_twins(chart: &Chart, operation: Operation, namespace: &str) -> Vec<String> {
    let phases = match operation {
        Operation::Uninstall => return Vec::new(),
        Operation::Test => operation.phases_before(),
        _ => operation.phases_after(),
    };
    let ordinary = chart.ordinary();
    let twin = |hook: &Manifest| {
        let identity = hook.identity(namespace);
        let own = ordinary
            .iter()
            .find(|own| own.identity(namespace) == identity)?;
        Some(format!(
            "the hook {} from {} replaces the release's own object of that name, from {}",
            hook.object.title(),
            hook.source(),
            own.source()
        ))
    };
    chart.hooks(phases).into_iter().filter_map(twin).collect()
}

/// A line for each two helpers that store their results in one place. One chart cannot render another's hooks, so
/// only here do those of a chart and its subcharts meet.
pub fn of_results(chart: &Chart) -> Vec<String> {
    let mut seen = BTreeMap::new();
    let clash = |manifest| {
        let (holder, key) = Manifest::result(manifest)?;
        let place = (manifest.flag("-n"), holder.clone(), key.clone());
        let first: &Manifest = seen.insert(place, manifest)?;
        // One hook may have a Job for each of its phases.
        if first.flag("--job").is_some() && first.flag("--job") == manifest.flag("--job") {
            return None;
        }
        Some(format!(
            "two helpers store their results under the key {key} of {holder}, so one would replace the other; they come from {} and {}",
            first.source(),
            manifest.source()
        ))
    };
    chart.manifests.iter().filter_map(clash).collect()
}
