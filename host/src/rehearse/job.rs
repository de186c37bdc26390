//! Running one windlass Job on the rehearsal's cluster, under its own account.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::Value;
use tokio_util::sync::CancellationToken;
use windlass_contract::error::EffectResult;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_core::error::Error;
use windlass_core::event::Event;
use windlass_core::grant::ceiling::Ceiling;
use windlass_core::object::CRDS;
use windlass_core::record::format::Work;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::sync::locked;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::rehearse::access::Access;
use crate::rehearse::account::AsAccount;
use crate::rehearse::chart::Chart;
use crate::rehearse::container::{Container, memory_limit};
use crate::rehearse::denials::Search;
use crate::rehearse::foreign::advance_ledger;
use crate::rehearse::found::Found;
use crate::rehearse::job_line::JobReader;
use crate::rehearse::manifest::Manifest;
use crate::rehearse::needs::{NeededRules, deadline, overlong_waits, to_add};
use crate::rehearse::pauses::Pauses;
use crate::rehearse::pod;
use crate::rehearse::readiness::Readiness;
use crate::rehearse::report::RehearsedHook;
use crate::rehearse::stand_in::StandIn;
use crate::rehearse::venue::{Begun, Overseer};
use crate::run::cluster::Cluster;
use crate::run::turn::Turn;
use crate::sweep::runner::Sweep;

/// Adjusts the sweep of the Job of this name.
pub type SweepSettings = Arc<dyn Fn(Sweep, &str) -> Sweep + Send + Sync>;

/// What every Job of a rehearsal runs with.
pub struct JobRunner<'a> {
    pub chart: &'a Chart,
    pub cluster: &'a Arc<StandIn>,
    pub reader: JobReader,
    pub sweep: Option<&'a SweepSettings>,
    pub overseer: Option<&'a dyn Overseer>,
    pub cancel: &'a CancellationToken,
    /// The last Job so far that is not windlass's, and was taken to succeed.
    pub skipped: Option<String>,
}

impl JobRunner<'_> {
    /// Plays a Job or a Pod that is in the cluster as `job`, if its pod can start, and fills in its report.
    pub async fn play(
        &mut self,
        manifest: &Manifest,
        job: &Value,
        readiness: &Readiness<'_>,
        report: &mut RehearsedHook,
    ) -> EffectResult<()> {
        readiness
            .check_job(manifest, job, self.skipped.is_some(), report)
            .await?;
        if !report.problems.is_empty() {
            return Ok(());
        }
        if manifest.is_windlass_job() {
            let began = Instant::now();
            self.run(manifest, job, report).await;
            report.took = began.elapsed();
        } else {
            report.skipped = Some("it is not windlass's, and is taken to succeed".into());
            self.skipped = Some(report.object.clone());
        }
        Ok(())
    }

    async fn run(&mut self, manifest: &Manifest, job: &Value, report: &mut RehearsedHook) {
        // What Helm has changed so far is not this Job's doing.
        self.cluster.take_changes();
        let container = match Container::of(job, self.cluster).await {
            Ok(container) => container,
            Err(problem) => return report.problems.push(problem),
        };
        if let Err(problem) = self.start(manifest, job, &container, report).await {
            report
                .problems
                .push(container.in_its_terms(&problem.to_string()));
        }
        report.assumed.extend(self.cluster.take_assumed());

        let redactor = std::mem::take(&mut *locked(&self.cluster.redactor));
        for lines in [
            &mut report.assumed,
            &mut report.problems,
            &mut report.warnings,
        ] {
            for line in lines {
                redactor.text(line);
            }
        }
    }

    /// The error says why the pod would end, or never start, with no outcome.
    async fn start(
        &mut self,
        manifest: &Manifest,
        job: &Value,
        container: &Container,
        report: &mut RehearsedHook,
    ) -> Result<(), Error> {
        let access = self.access_of(job).await?;
        let (call, turn) = self.reader.call(container).await?;
        let call = self.as_in_its_pod(call, job);
        if call.dry_run {
            report.skipped = Some("it has --dry-run, and changes nothing".into());
            return Ok(());
        }
        let plan = call.plan()?;
        if let Some(skipped) = &self.skipped {
            let advanced = advance_ledger(skipped, &call, &plan, self.cluster).await;
            report
                .assumed
                .extend(advanced.map_err(|error| Error::Task(error.message))?);
        }
        let account = AsAccount {
            cluster: self.cluster.clone(),
            access,
            handed_out: Mutex::default(),
            found: (self.sweep.is_some() && self.cluster.is_live()).then(Found::default),
            pauses: Pauses::within(deadline(&call, &plan, manifest)?),
            was_denied: AtomicBool::default(),
        };
        self.check_and_run(
            (call, plan),
            turn,
            Arc::new(account),
            (manifest, job),
            report,
        )
        .await
    }

    async fn check_and_run(
        &self,
        (call, plan): (Call, Plan),
        turn: Turn,
        account: Arc<AsAccount>,
        (manifest, job): (&Manifest, &Value),
        report: &mut RehearsedHook,
    ) -> Result<(), Error> {
        *locked(&self.cluster.redactor) = plan.recorded(false).0;
        self.cluster.ready_for(plan.rules());
        let before = self.cluster.snapshot();

        report
            .problems
            .extend(overlong_waits(&call, &plan, manifest)?);
        let definitions = self.definitions(&plan).await?;
        let needed = match NeededRules::of(&call, &turn, &plan, &definitions) {
            Ok(needed) => Some(needed),
            Err(error) => {
                let warning = format!("only the rights that this run uses are checked: {error}");
                report.warnings.push(warning);
                None
            }
        };
        if let Some(needed) = &needed {
            report
                .problems
                .extend(needed.lacking(&account.access, manifest));
        }

        let events = Arc::new(Mutex::new(Vec::new()));
        let heard = events.clone();
        let listening = call.clone().on_event(move |event| {
            if !matches!(event, Event::Finished(_)) {
                locked(&heard).push(event.clone());
            }
        });
        // A rehearsal plays one hook after the other, and has come this far only since the lighter ones succeeded.
        let turn = match turn {
            Turn::After(..) => Turn::Now,
            other => other,
        };
        let Begun { call: begun, real } = match self.overseer {
            Some(overseer) => overseer.begin(job, &plan, listening).await?,
            None => Begun {
                call: listening,
                real: None,
            },
        };
        let (real, real_objects) = real.unzip();
        let is_real = real.is_some();
        let cluster = real.unwrap_or_else(|| Cluster::prepared(account.clone()));
        let ended = turn.run(begun, cluster).await;
        report.events = std::mem::take(&mut locked(&events));
        // The mark of a Job's turn is no part of its work.
        let is_a_mark = |event: &Event| matches!(event, Event::Diff { object, .. } if self.chart.is_anchor(object));
        report.events.retain(|event| !is_a_mark(event));
        let outcome = report.outcome.insert(ended?);
        // A helper's result is not redacted.
        outcome.output = None;
        outcome.dry_run = !is_real;
        let is_done = outcome.is_done();
        if account.was_denied.load(Relaxed)
            && let Some(told) = self
                .lacking_rules(&call, &plan, manifest, before.clone())
                .await?
        {
            match is_done {
                true => report.warnings.push(told),
                false => report.problems.push(told),
            }
        }
        if !is_done {
            return Ok(());
        }

        if let Some(needed) = &needed
            && !is_real
            && !self.chart.shares_account(account_of(&manifest.object))
        {
            let handed_out = locked(&account.handed_out);
            report
                .warnings
                .extend(needed.unused(&account.access, &handed_out));
        }
        let has_started = |event: &Event| matches!(event, Event::Started { .. });
        let has_migrated = |event: &Event| matches!(event, Event::Migration { .. });
        let had_work = match plan.work {
            Work::MigrateTo(_) => report.events.iter().any(has_migrated),
            _ => report.events.iter().any(has_started),
        };
        if let Some(settings) = self.sweep.filter(|_| had_work) {
            let objects = match (real_objects, &account.found) {
                (Some(objects), _) => Ok(objects),
                (None, Some(found)) => found.snapshot(),
                (None, None) => Ok(before.unwrap_or_default()),
            };
            let name = manifest.object.name();
            let sweep = objects.map(|objects| settings(Sweep::new(call, objects), name));
            let swept = tokio::task::spawn_blocking(|| sweep?.run())
                .await
                .unwrap_or_else(|ended| std::panic::resume_unwind(ended.into_panic()));
            let cannot_sweep = |error| Error::Task(format!("it cannot be swept: {error}"));
            report.swept = Some(swept.map_err(cannot_sweep)?);
        }
        Ok(())
    }

    /// Only a script's grant is its hook's `allow`. Any other task states its own, which is held against the account.
    async fn lacking_rules(
        &self,
        call: &Call,
        plan: &Plan,
        manifest: &Manifest,
        before: Option<Snapshot>,
    ) -> Result<Option<String>, Error> {
        if !call.guest.is_bundled() || call.guest.name() != "script" {
            return Ok(None);
        }
        let deadline = deadline(call, plan, manifest)?;
        let search = Search {
            call,
            plan,
            deadline,
        };
        let rules = match before {
            Some(objects) => search.in_memory(objects).await?,
            None => search.on_live(self.cluster).await?,
        };
        let remedy = to_add(&rules, &plan.input.namespace, manifest);
        Ok((!rules.is_empty()).then(|| format!("the script lacks rules for this run. {remedy}")))
    }

    async fn access_of(&self, job: &Value) -> Result<Access, Error> {
        let (namespace, account) = (job.namespace(), account_of(job));
        let scope = Scope::object("serviceaccounts", namespace, account);
        let found = self.cluster.get(scope).await;
        if found.map_err(|error| Error::Task(error.message))?.is_none() && account != "default" {
            return Err(Error::Task(format!(
                "its pod cannot start, as its service account {account} is missing at that moment"
            )));
        }
        Access::of(namespace, account, self.cluster)
            .await
            .map_err(|error| Error::Task(error.message))
    }

    fn as_in_its_pod(&self, mut call: Call, job: &Value) -> Call {
        if !call.guest.is_bundled() {
            call.ceiling.get_or_insert_with(Ceiling::by_default);
        }
        call.record = None;
        call.bounds.container_memory = memory_limit(job);
        call.default_namespace(job.namespace())
            .cancel_on(self.cancel.clone())
    }

    /// The cluster's CRDs, if a rule names a kind that is not built in.
    async fn definitions(&self, plan: &Plan) -> Result<Snapshot, Error> {
        let built_in = Snapshot::default();
        let mut kinds = plan.rules().filter_map(|rule| rule.kind.as_deref());
        if kinds.all(|kind| built_in.defined_kind(kind).is_some()) {
            return Ok(built_in);
        }
        let all = Scope {
            resource: CRDS.into(),
            ..Scope::default()
        };
        let listed = self.cluster.list(all).await;
        Snapshot::from_objects(listed.map_err(|error| Error::Task(error.message))?)
    }
}

pub fn account_of(job: &Value) -> &str {
    let named = pod::spec_of(job).and_then(|spec| spec["serviceAccountName"].as_str());
    named.filter(|name| !name.is_empty()).unwrap_or("default")
}
