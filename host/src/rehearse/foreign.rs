//! What a Job that is not windlass's is taken to have done, since a rehearsal cannot run it.

use serde_json::json;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectResult;
use windlass_contract::write::{Action, Write};

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::ledger;
use crate::rehearse::stand_in::StandIn;

/// Migrations that start above their ledger, after such a `job`, have left those before them to it. So the ledger is
/// brought to their start. Returns that assumption, if it was needed.
pub async fn advance_ledger(
    job: &str,
    call: &Call,
    plan: &Plan,
    cluster: &StandIn,
) -> EffectResult<Option<String>> {
    let Some(ledger) = plan.ledger() else {
        return Ok(None);
    };
    let (scope, start) = (
        ledger::scope(ledger, &plan.input.namespace),
        call.first_migration,
    );
    let found = cluster.get(scope.clone()).await?.unwrap_or_default();
    let held = found["data"][&ledger.key].as_str().unwrap_or_default();
    let Some(version) = held.trim().parse::<u32>().ok().filter(|it| *it < start) else {
        return Ok(None);
    };
    let stamp = Action::Merge(json!({"data": {&ledger.key: start.to_string()}}));
    cluster
        .reply(&Effect::Write(Write::new(scope, stamp)))
        .await
        .answer?;
    cluster.take_changes();
    Ok(Some(format!(
        "{job} has taken the ledger from {version} to {start}"
    )))
}
