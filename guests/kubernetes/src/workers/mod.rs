//! The task `workers`: the Cluster API objects of every node group.

mod canonical;
mod chart;
mod live;
mod objects;
mod pod_cpu;
mod pool;
mod template;

use windlass_sdk::prelude::*;

use self::chart::Chart;
use self::live::LiveTemplates;
use self::pool::Pool;
use crate::model::groups;
use crate::model::instance_types::InstanceTypes;
use crate::model::kubelet::Reservations;
use crate::talos;

pub fn task() -> Task {
    Task::helper(
        "workers",
        "Prints the objects of each node group",
        needs,
        run,
    )
    .needs_release()
}

fn needs(input: &Input) -> Result<Needs> {
    let mut needs = Needs::new();
    for objects in LiveTemplates::sources(input) {
        needs = needs.allow(&[List], &objects);
    }
    Ok(InstanceTypes::allow(needs, input))
}

fn run(input: &Input) -> Result<Output> {
    let chart = Chart::read(input)?;
    // A mistake here would otherwise show only once `talos-reconcile` runs, after the upgrade.
    talos::settings::Settings::read(&input.values)?;
    let mut pools = Vec::new();
    for group in groups::all(&input.values)? {
        pools.push(Pool::read(group, &chart)?);
    }

    let type_names = pools
        .iter()
        .filter_map(|pool| pool.machine.size.instance_type());
    let types = InstanceTypes::read(type_names);
    let mut sized_pools = Vec::new();
    for pool in &pools {
        sized_pools.push((pool, pool.machine.reservations(&types)?));
    }

    // With no datastore there is no control plane to join.
    if !chart.has_etcd {
        return Ok(Output::objects(Vec::new()));
    }
    Ok(Output::objects(render(input, &chart, &sized_pools)?))
}

/// The objects of each pool, followed by the old templates that a rollout still needs.
fn render(
    input: &Input,
    chart: &Chart<'_>,
    pools: &[(&Pool<'_>, Reservations)],
) -> Result<Vec<Value>> {
    let mut live = LiveTemplates::read(input)?;
    let mut rendered = Vec::new();
    for (pool, reservations) in pools {
        live.check_owner(&pool.name)?;
        let spec = template::spec(chart, pool);
        let template_name = live.claim_name(&pool.name, &spec);
        rendered.extend([
            objects::template(chart, &template_name, spec),
            objects::deployment(chart, pool, reservations, &template_name),
            objects::health_check(chart, pool),
            objects::monitor(chart, pool),
        ]);
    }
    for (name, spec) in live.into_kept() {
        rendered.push(objects::template(chart, &name, spec));
    }
    Ok(rendered)
}
