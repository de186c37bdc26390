//! Whether the pods of hooks and of workloads find what they need, at the moment when they would start.

use serde_json::Value;
use windlass_contract::error::EffectResult;
use windlass_contract::object::ObjectExt;

use crate::rehearse::chart::Chart;
use crate::rehearse::helm::Placed;
use crate::rehearse::manifest::Manifest;
use crate::rehearse::pod::{Need, Purpose, needs_of};
use crate::rehearse::report::RehearsedHook;
use crate::rehearse::stand_in::StandIn;

/// How much of a cluster a rehearsal sees, and so what it means that an object is not there.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Sight {
    /// A dump, which may have left out the release's own objects.
    Part,
    /// All that the chart has made.
    Release,
    Everything,
}

pub struct Readiness<'a> {
    pub chart: &'a Chart,
    pub cluster: &'a StandIn,
    pub namespace: &'a str,
    pub sight: Sight,
    /// What the release's workloads lacked when they were applied, each with its workload.
    pub awaited: Vec<(String, Need)>,
}

impl Readiness<'_> {
    /// Reports what the pod of a Job lacks. A Job that was skipped may have made anything.
    pub async fn check_job(
        &self,
        manifest: &Manifest,
        job: &Value,
        follows_a_skipped_job: bool,
        report: &mut RehearsedHook,
    ) -> EffectResult<()> {
        let is_windlass = manifest.is_windlass_job();
        for need in needs_of(job) {
            // Those are read in order to run it, which tells more.
            let is_read = is_windlass && matches!(need.purpose, Purpose::Account | Purpose::Files);
            if is_read || self.stands(&need).await? {
                continue;
            }
            let is_charts = self.makers(&need).next().is_some();
            let is_surely_missing = if is_charts {
                self.sight >= Sight::Release
            } else {
                self.sight == Sight::Everything && !follows_a_skipped_job
            };
            if is_surely_missing {
                let problem = format!("its pod cannot start, as {need} is missing at that moment");
                report.problems.push(problem);
            } else if is_charts || is_windlass {
                let warning =
                    format!("{need} is taken to exist; where it does not, its pod cannot start");
                report.warnings.push(warning);
            }
        }
        Ok(())
    }

    /// Notes what an object that is no hook lacks, once all such objects are applied.
    pub async fn note_workload(&mut self, placed: &Placed) -> EffectResult<()> {
        for need in needs_of(&placed.object) {
            if !self.stands(&need).await? {
                self.awaited.push((placed.object.title(), need));
            }
        }
        Ok(())
    }

    /// A warning for each thing that a workload lacked, and that only the hooks of these phases have brought since.
    pub async fn brought_too_late(&self, phases: &[&str]) -> EffectResult<Vec<String>> {
        let mut warnings = Vec::new();
        for (workload, need) in &self.awaited {
            let is_late_hook = |maker: &Manifest| maker.phase_among(phases).is_some();
            if self.makers(need).any(is_late_hook) || self.stands(need).await? {
                warnings.push(format!(
                    "{workload} needs {need}, which only a `post-` hook makes. With --wait, and under Flux and Argo CD, that hook waits until the workload is ready, so the release never ends; make it in a `pre-` hook"
                ));
            }
        }
        Ok(warnings)
    }

    async fn stands(&self, need: &Need) -> EffectResult<bool> {
        Ok(self.cluster.get(need.scope.clone()).await?.is_some())
    }

    /// The chart's objects that are the one that is needed.
    fn makers<'a>(&'a self, need: &'a Need) -> impl Iterator<Item = &'a Manifest> {
        self.chart.manifests.iter().filter(|manifest| {
            let [_, kind, namespace, name] = manifest.identity(self.namespace);
            kind == need.kind
                && need.scope.name.as_deref() == Some(name)
                && need
                    .scope
                    .namespace
                    .as_deref()
                    .is_none_or(|own| own == namespace)
        })
    }
}
