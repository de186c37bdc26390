//! The order in which Helm does things: the hooks before, the chart's own objects, and the hooks after.

use std::collections::BTreeSet;

use serde_json::Value;
use windlass_contract::error::{EffectError, Reason};
use windlass_contract::helm::is_kept;
use windlass_contract::object::ObjectExt;
use windlass_core::outcome::Outcome;
use windlass_core::redact::redactor::Redactor;
use windlass_core::store::key::Key;

use crate::rehearse::argo;
use crate::rehearse::chart::Chart;
use crate::rehearse::helm::{Helm, Placed};
use crate::rehearse::job::JobRunner;
use crate::rehearse::manifest::{HOOK, Manifest};
use crate::rehearse::operation::Operation;
use crate::rehearse::pod::runs_once;
use crate::rehearse::previous::Previous;
use crate::rehearse::readiness::Readiness;
use crate::rehearse::report::RehearsedHook;

pub struct Play<'a> {
    pub operation: Operation,
    pub chart: &'a Chart,
    pub helm: Helm<'a>,
    pub jobs: JobRunner<'a>,
    pub readiness: Readiness<'a>,
    pub listener: &'a (dyn Fn(&RehearsedHook) + Send + Sync),
    pub hooks: Vec<RehearsedHook>,
    /// Whether it is an upgrade that has turned out to be the retry of an install.
    pub is_retry: bool,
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
        let chart = self.chart;
        let mut left = chart.hooks(&["pre-install", "post-install"]);
        left.retain(|hook| !hook.is_deleted_at("hook-succeeded") && !runs_once(&hook.object));
        let mut standing: Vec<&Manifest> = chart
            .definitions()
            .chain(chart.ordinary())
            .chain(left)
            .collect();
        standing.sort_by_key(|manifest| !manifest.is_a_container());
        let replaces_jobs = matches!(self.operation, Operation::Upgrade | Operation::Rollback);
        for manifest in standing {
            // A Job is named after its content, so the earlier release is taken to have had another.
            if manifest.is_windlass_job() && replaces_jobs {
                continue;
            }
            let placed = self.helm.place(&manifest.object).await?;
            if self.helm.find(&placed).await?.is_some() {
                continue;
            }
            if manifest.is_from_crds() || manifest.annotation(HOOK).is_some() {
                self.helm.apply(&placed).await?;
            } else {
                self.helm.apply_marked(&placed).await?;
            }
        }
        Ok(())
    }

    pub async fn run(&mut self) -> Result<(), Stop> {
        match self.operation {
            Operation::Sync => self.sync().await,
            Operation::Test => self.run_hooks(Operation::phases_before).await,
            Operation::Uninstall => {
                self.run_hooks(Operation::phases_before).await?;
                self.delete_release().await?;
                self.run_hooks(Operation::phases_after).await
            }
            Operation::Install | Operation::Upgrade | Operation::Rollback => self.deploy().await,
        }
    }

    async fn deploy(&mut self) -> Result<(), Stop> {
        let chart = self.chart;
        if self.operation == Operation::Install {
            for manifest in chart.definitions() {
                let placed = self.helm.place(&manifest.object).await?;
                self.helm.apply(&placed).await?;
            }
        }
        let mut own = Vec::new();
        for manifest in chart.ordinary() {
            own.push(self.helm.resolve(&manifest.object).await?);
        }
        let before = self.look_back(&own).await?;

        self.run_hooks(Operation::phases_before).await?;
        self.helm.check_assumed_kinds()?;
        self.apply_release(&own, before).await?;
        self.note_workloads(&own).await?;
        self.run_hooks(Operation::phases_after).await
    }

    /// Returns the objects of the revision before, and refuses to take over any other that stands in the way.
    async fn look_back(&mut self, own: &[Placed]) -> Result<Vec<Value>, Stop> {
        let known = match (self.helm.previous, &self.helm.release) {
            (Some(known), _) => known.to_vec(),
            (None, Some(release)) if self.operation != Operation::Install => {
                let previous = Previous {
                    release,
                    namespace: self.helm.namespace,
                    cluster: self.helm.cluster,
                };
                self.is_retry = self.operation == Operation::Upgrade
                    && previous.is_failed_install(self.chart).await?;
                match previous.recorded(self.operation).await? {
                    Some(recorded) => recorded,
                    // Without a record, any object that stands may be in it.
                    None => return Ok(previous.marked()),
                }
            }
            (None, _) => Vec::new(),
        };
        if self.operation != Operation::Rollback {
            let known: BTreeSet<_> = known.iter().map(|it| (it.kind(), it.name())).collect();
            for placed in own {
                if !known.contains(&(placed.object.kind(), placed.object.name())) {
                    self.helm.check_ownership(placed).await?;
                }
            }
        }
        Ok(known)
    }

    /// Those that have succeeded are cleared away only at the end, since a Job needs the hooks before it.
    async fn run_hooks(
        &mut self,
        phases: fn(Operation) -> &'static [&'static str],
    ) -> Result<(), Stop> {
        let (chart, operation, is_retry) = (self.chart, self.operation, self.is_retry);
        let phase_of = |hook: &Manifest| match is_retry && hook.is_from_library() {
            true => hook.phase_among(phases(Operation::Install)),
            false => hook.phase_among(phases(operation)),
        };
        let mut succeeded = Vec::new();
        let mut ending = Ok(());
        for hook in chart.hooks_where(|hook| phase_of(hook).is_some()) {
            let placed = self.helm.place(&hook.object).await?;
            let phase = phase_of(hook).unwrap_or_default();
            let replaces = hook.is_deleted_at("before-hook-creation");
            let report = self.make_hook(hook, &placed, phase, replaces).await?;
            if self.await_end(hook, &placed, report).await? {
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

    /// Applies a hook, and begins its report. If it `replaces` an object that is no earlier hook, the report shows that.
    pub(super) async fn make_hook(
        &mut self,
        hook: &Manifest,
        placed: &Placed,
        phase: &str,
        replaces: bool,
    ) -> Result<RehearsedHook, Stop> {
        let mut report = begin_report(hook, placed, Some(phase));
        if replaces && let Some(namesake) = self.helm.find(placed).await? {
            self.helm.cluster.take_changes();
            self.helm.delete(&placed.scope).await?;
            let annotations = &namesake["metadata"]["annotations"];
            if annotations[HOOK].is_null() && annotations[argo::HOOK].is_null() {
                for change in self.helm.cluster.take_changes() {
                    let event = change.into_event(&mut Redactor::default());
                    report.events.push(event);
                }
            }
        }
        self.helm.apply(placed).await?;
        Ok(report)
    }

    /// Applies one of the release's own objects. If that starts a windlass Job, it begins the report of that.
    pub(super) async fn apply_own(
        &mut self,
        manifest: &Manifest,
        placed: &Placed,
    ) -> Result<Option<RehearsedHook>, Stop> {
        let mut report = manifest
            .is_windlass_job()
            .then(|| begin_report(manifest, placed, None));
        if let Some(report) = &mut report
            && self.helm.find(placed).await?.is_some()
        {
            report.skipped = Some("it is there already, so it does not run again".into());
        }
        self.helm.apply_marked(placed).await?;
        Ok(report)
    }

    /// Helm does not wait for a Job that is no hook, so one that fails stops nothing.
    async fn apply_release(&mut self, own: &[Placed], before: Vec<Value>) -> Result<(), Stop> {
        let mut jobs = Vec::new();
        for (manifest, placed) in self.chart.ordinary().into_iter().zip(own) {
            if let Some(report) = self.apply_own(manifest, placed).await? {
                jobs.push((manifest, placed, report));
            }
        }
        let wanted = own.iter().map(|placed| Key::at(&placed.scope)).collect();
        self.helm
            .prune(before, &wanted, |now| !is_kept(now))
            .await?;
        for (manifest, placed, report) in jobs {
            self.await_end(manifest, placed, report).await?;
        }
        Ok(())
    }

    /// Notes what the release's workloads lack, if a hook follows that could bring it.
    pub(super) async fn note_workloads(&mut self, own: &[Placed]) -> Result<(), Stop> {
        let has_later_hooks = !self.chart.synced_in(argo::POST_SYNC).is_empty()
            || !self.chart.hooks(self.operation.phases_after()).is_empty();
        for placed in own.iter().filter(|_| has_later_hooks) {
            self.readiness.note_workload(placed).await?;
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

    /// Plays an object that has been applied, and returns whether it would succeed. Only a Job or a Pod can fail.
    pub(super) async fn await_end(
        &mut self,
        manifest: &Manifest,
        placed: &Placed,
        mut report: RehearsedHook,
    ) -> Result<bool, Stop> {
        if runs_once(&placed.object) && report.skipped.is_none() {
            self.run_job(manifest, placed, &mut report).await?;
        } else if report.skipped.is_none() && report.events.is_empty() {
            return Ok(true);
        }
        let succeeds = !runs_once(&placed.object)
            || report.skipped.is_some()
            || report.outcome.as_ref().is_some_and(Outcome::is_done);
        self.finish(report);
        Ok(succeeds)
    }

    async fn run_job(
        &mut self,
        manifest: &Manifest,
        placed: &Placed,
        report: &mut RehearsedHook,
    ) -> Result<(), Stop> {
        if self.jobs.cancel.is_cancelled() {
            let interrupted = Reason::Interrupted.because("the rehearsal was told to stop");
            return Err(interrupted.into());
        }
        let played = self
            .jobs
            .play(manifest, &placed.object, &self.readiness, report);
        Ok(played.await?)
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
