//! A rehearsal gives Helm's verdict, and Argo CD's.

mod helms_part;
mod pods;
mod scripts;
mod syncs;

use std::fmt::Display;

use serde_json::Value;

use crate::chart::Chart;
use crate::harness::*;

/// A hook that passes on any cluster.
fn tidy(phases: &str) -> String {
    format!("phases: [{phases}]\nsteps: [{{delete: {{resource: configmaps, name: leader}}}}]")
}

/// Rehearses a chart in memory, as these flags of Helm's render it.
fn rehearse(chart: &Chart, arguments: impl Display, flags: impl Display) -> Program {
    let rendered = chart.template(flags).exits(0).stdout;
    windlass(format!("rehearse {arguments}")).input(rendered)
}

/// The hook file or template of each hook that a rehearsal has reached, after its phase.
fn hooks_of(ended: &Ended) -> Vec<String> {
    let told = |hook: &Value| {
        let file = hook["source"].as_str()?.rsplit('/').next()?;
        Some(format!("{} {file}", hook["phase"].as_str().unwrap_or("-")))
    };
    ended.events().iter().filter_map(told).collect()
}
