//! The order in which Helm does things: the hooks before, the chart's own objects, and the hooks after.

use std::collections::BTreeSet;
use std::time::Instant;

use windlass_contract::error::{EffectError, Reason};
use windlass_contract::helm::is_kept;
use windlass_contract::object::ObjectExt;
use windlass_core::outcome::Outcome;
use windlass_core::redact::redactor::Redactor;
use windlass_core::store::key::Key;

use crate::rehearse::chart::Chart;
use crate::rehearse::helm::{Helm, Placed};
use crate::rehearse::job::JobRunner;
use crate::rehearse::manifest::{HOOK, Manifest};
use crate::rehearse::operation::Operation;
use crate::rehearse::report::RehearsedHook;

pub struct Play<'a> {
    pub operation: Operation,
    pub chart: &'a Chart,
    pub helm: Helm<'a>,
    pub jobs: JobRunner<'a>,
    pub listener: &'a (dyn Fn(&RehearsedHook) + Send + Sync),
    pub hooks: Vec<RehearsedHook>,
}

/// Why Helm would not go on.
pub enum Stop {
    /// The last hook's report says why.
    HookFailed,
    /// One of Helm's own requests failed.
    Refused(EffectError),
}

impl From<EffectError> for Stop {
    fn from(error: EffectError) -> Self {
        Self::Refused(error)
    }
}

impl Play<'_> {
    /// Puts those of the chart's objects into the cluster that it lacks, as an earlier install would have.
    pub async fn set_up_release(&mut self) -> Result<(), Stop> {
        self.install_definitions().await?;
        for manifest in self.chart.ordinary() {
            // A Job is named after its content, so the earlier release is taken to have had another.
            if manifest.is_windlass_job() && self.operation != Operation::Uninstall {
                continue;
            }
            // A sync is the first one, with its install hooks, unless the cluster says otherwise.
            if manifest.is_anchor() && self.operation == Operation::Sync {
                continue;
            }
            let placed = self.helm.place(&manifest.object).await?;
            if self.helm.find(&placed).await?.is_none() {
                self.helm.apply(&placed).await?;
            }
        }
        Ok(())
    }

    pub async fn run(&mut self) -> Result<(), Stop> {
        self.install_definitions().await?;
        self.run_hooks(self.operation.phases_before()).await?;
        match self.operation {
            Operation::Uninstall => self.delete_release().await?,
            _ => self.apply_release().await?,
        }
        self.run_hooks(self.operation.phases_after()).await
    }

    async fn install_definitions(&mut self) -> Result<(), Stop> {
        for manifest in self.chart.definitions() {
            let placed = self.helm.place(&manifest.object).await?;
            if self.helm.find(&placed).await?.is_none() {
                self.helm.create(&placed).await?;
            }
        }
        Ok(())
    }

    /// Those that have succeeded are cleared away only at the end, since a Job needs the hooks before it.
    async fn run_hooks(&mut self, phases: &[&str]) -> Result<(), Stop> {
        let mut succeeded = Vec::new();
        let mut ending = Ok(());
        for hook in self.chart.hooks(phases) {
            let placed = self.helm.place(&hook.object).await?;
            if self.run_hook(hook, &placed, phases).await? {
                succeeded.push((hook, placed));
                continue;
            }
            if hook.is_deleted_at("hook-failed") {
                self.helm.delete(&placed.scope).await?;
            }
            ending = Err(Stop::HookFailed);
            break;
        }
        for (hook, placed) in succeeded.iter().rev() {
            if hook.is_deleted_at("hook-succeeded") {
                self.helm.delete(&placed.scope).await?;
            }
        }
        ending
    }

    /// Returns whether Helm would see the hook succeed.
    async fn run_hook(
        &mut self,
        hook: &Manifest,
        placed: &Placed,
        phases: &[&str],
    ) -> Result<bool, Stop> {
        let mut report = begin_report(hook, placed, hook.phase_among(phases));
        if hook.is_deleted_at("before-hook-creation") {
            self.make_room(placed, &mut report).await?;
        }
        self.helm.create(placed).await?;
        if hook.is_windlass_job() {
            return self.run_job(hook, placed, report).await;
        }
        if matches!(placed.object.kind(), "Job" | "Pod") {
            report.skipped = Some("it is not windlass's, and is taken to succeed".into());
        }
        if report.skipped.is_some() || !report.events.is_empty() {
            self.finish(report);
        }
        Ok(true)
    }

    /// Deletes what has a hook's name. If that is no earlier hook, the report shows it.
    async fn make_room(&self, placed: &Placed, report: &mut RehearsedHook) -> Result<(), Stop> {
        let Some(namesake) = self.helm.find(placed).await? else {
            return Ok(());
        };
        self.helm.cluster.take_changes();
        self.helm.delete(&placed.scope).await?;
        if namesake["metadata"]["annotations"][HOOK].is_null() {
            for change in self.helm.cluster.take_changes() {
                let event = change.into_event(&mut Redactor::default());
                report.events.push(event);
            }
        }
        Ok(())
    }

    /// Helm does not wait for a Job that is no hook, so one that fails stops nothing.
    async fn apply_release(&mut self) -> Result<(), Stop> {
        let (mut applied, mut jobs) = (BTreeSet::new(), Vec::new());
        for manifest in self.chart.ordinary() {
            let placed = self.helm.place(&manifest.object).await?;
            applied.insert(Key::at(&placed.scope));
            if manifest.is_windlass_job() && self.helm.find(&placed).await?.is_some() {
                let mut report = begin_report(manifest, &placed, None);
                report.skipped = Some("it is there already, so it does not run again".into());
                self.finish(report);
                continue;
            }
            self.helm.apply(&placed).await?;
            if manifest.is_windlass_job() {
                jobs.push((manifest, placed));
            }
        }
        self.helm.prune(self.operation, &applied).await?;
        for (manifest, placed) in jobs {
            let report = begin_report(manifest, &placed, None);
            self.run_job(manifest, &placed, report).await?;
        }
        Ok(())
    }

    async fn delete_release(&mut self) -> Result<(), Stop> {
        for manifest in self.chart.ordinary().into_iter().rev() {
            if is_kept(&manifest.object) {
                continue;
            }
            match self.helm.place(&manifest.object).await {
                Ok(placed) => self.helm.delete(&placed.scope).await?,
                Err(error) if error.reason.is_absence() => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Returns whether the Job would complete.
    async fn run_job(
        &mut self,
        manifest: &Manifest,
        placed: &Placed,
        mut report: RehearsedHook,
    ) -> Result<bool, Stop> {
        if self.jobs.cancel.is_cancelled() {
            let interrupted = Reason::Interrupted.because("the rehearsal was told to stop");
            return Err(interrupted.into());
        }
        let began = Instant::now();
        self.jobs.run(manifest, &placed.object, &mut report).await;
        report.took = began.elapsed();
        let completes =
            report.skipped.is_some() || report.outcome.as_ref().is_some_and(Outcome::is_done);
        self.finish(report);
        Ok(completes)
    }

    fn finish(&mut self, report: RehearsedHook) {
        (self.listener)(&report);
        self.hooks.push(report);
    }
}

fn begin_report(manifest: &Manifest, placed: &Placed, phase: Option<&str>) -> RehearsedHook {
    RehearsedHook {
        phase: phase.map(str::to_owned),
        object: placed.object.title(),
        source: manifest.source().to_owned(),
        ..RehearsedHook::default()
    }
}
