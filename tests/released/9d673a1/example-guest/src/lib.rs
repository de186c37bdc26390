//! The guest of the example chart: one helper and one migration.

use windlass_sdk::prelude::*;

const SHARDS: Field = Field::at("/data/shards");
const OLD_QUOTA: Field = Field::at("/data/quotaGb");
const QUOTA: Field = Field::at("/data/quota");

fn guest() -> Guest {
    Guest::new("shop")
        .ledger(Ledger::new("shop-version", "version"))
        .tasks([
            Task::helper(
                "layout",
                "Prints the layout, whose shards never shrink",
                |input| Ok(Needs::new().allow(&[Get], &layout(input))),
                render_layout,
            )
            .needs_release(),
            Task::migration(
                1,
                "Gives each tenant's quota a unit",
                |input| Ok(Needs::new().allow_update(&tenants(input), &[OLD_QUOTA, QUOTA])),
                convert_quotas,
            ),
        ])
}

fn layout(input: &Input) -> Objects {
    Objects::of("configmaps")
        .within(&input.namespace)
        .named(format!("{}-layout", input.release))
}

fn render_layout(input: &Input) -> Result<Output> {
    let wanted = input.values["shards"]
        .as_u64()
        .ok_or_else(|| Failure::new("shards must be a whole number"))?;
    let current = layout(input)
        .get()?
        .and_then(|layout| layout.text(SHARDS)?.parse().ok());
    Ok(Output::objects(vec![json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": format!("{}-layout", input.release), "namespace": input.namespace},
        "data": {"shards": wanted.max(current.unwrap_or(0)).to_string()},
    })]))
}

fn tenants(input: &Input) -> Objects {
    Objects::of("configmaps")
        .within(&input.namespace)
        .matching("shop.example.org/tenant")
}

/// Every quota is checked before any is changed.
fn convert_quotas(input: &Input) -> Result {
    for tenant in tenants(input).list()? {
        conversion(&tenant)?;
    }
    tenants(input).try_update(conversion).strict()
}

fn conversion(tenant: &Object) -> Result<Option<Patch>> {
    let Some(old) = tenant.text(OLD_QUOTA) else {
        return Ok(None);
    };
    let amount: u32 = old.parse().map_err(|_| {
        Failure::new(format!(
            "{tenant} has the quota {old:?}, which is no number"
        ))
    })?;
    Ok(Some(
        QUOTA.set(format!("{amount}Gi")).and(OLD_QUOTA.remove()),
    ))
}

windlass_sdk::export!(guest);
