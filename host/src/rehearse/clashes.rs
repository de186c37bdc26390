//! Two objects of a chart that would replace each other, which shows before anything runs.

use std::collections::BTreeMap;

use windlass_contract::object::ObjectExt;

use crate::rehearse::chart::Chart;
use crate::rehearse::manifest::Manifest;
use crate::rehearse::operation::Operation;

/// A line for each two objects of one name, of which this operation would have one replace the other.
pub fn of_names(chart: &Chart, operation: Operation, namespace: &str) -> Vec<String> {
    let mut clashes = Vec::new();
    for phases in [operation.phases_before(), operation.phases_after()] {
        let mut together = chart.hooks(phases);
        if phases != ["post-delete"] {
            together.extend(chart.ordinary());
        }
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
