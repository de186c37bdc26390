//! Running a plan on a back end, from its first event to its closed recording.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use windlass_contract::task::{JobCall, Note, Rendered};
use windlass_core::backend::Backend;
use windlass_core::error::Error;
use windlass_core::event::Event;
use windlass_core::grant::ceiling::Ceiling;
use windlass_core::outcome::{Outcome, Output};
use windlass_core::record::format::{GuestStamp, Header, RecordedCall, Work};
use windlass_core::record::journal::{Closed, Journal};
use windlass_core::record::replay::Replay;
use windlass_core::run_log::RunLog;
use windlass_core::store::memory::InMemory;
use windlass_core::sync::locked;
use windlass_kube::dry_run::DryRun;
use windlass_kube::halt::Halt;
use windlass_kube::live::LiveCluster;
use windlass_kube::server::Server;

use crate::call::builder::Call;
use crate::call::destination::Destination;
use crate::call::plan::Plan;
use crate::guest::compiled::Guest;
use crate::guest::files::Files;
use crate::run::cluster::Stage;
use crate::run::migrate;
use crate::run::sparing::Sparing;
use crate::run::storing::Storing;
use crate::run::task::{Ending, run_task};
use crate::session::{Session, Stop};

impl Call {
    /// Replays a recording with its own input. With a `folder`, the files there take the place of the recorded ones.
    pub(crate) async fn replay(
        guest: &Guest,
        mut replay: Replay,
        folder: Option<&Path>,
    ) -> Result<(), Error> {
        let RecordedCall { task, input, .. } = replay.header.call.clone();
        if input.values.is_null() {
            return Err(replay.error(
                "the task refused its values, so the recording does not hold them; use --replay, with the values",
            ));
        }
        let plan_with = |files, replay: &Replay| {
            Plan::new(guest, task.clone(), input.clone(), files)
                .map_err(|error| replay.refused(&error))
        };
        if let Some(folder) = folder {
            let on_disk = plan_with(Files::open(folder)?, &replay)?;
            replay.use_files(on_disk.recorded(replay.header.keeps_secrets).1.files);
        }
        let plan = plan_with(Files::recorded(replay.header.call.files.clone()), &replay)?;
        let mut call = Self::new(guest, task);
        call.fill_in_from(&replay)?;
        call.perform(&plan, Stage::Replay(Box::new(replay)))
            .await
            .map(drop)
    }

    /// Takes from a recording the options that decide which effects the host adds, where the call has none. A recording
    /// of 0.1.0 ends with its helper, and has no answer to the write of the result.
    pub(crate) fn fill_in_from(&mut self, replay: &Replay) -> Result<(), Error> {
        let Header { into, from, .. } = &replay.header;
        let recorded = into.as_ref().map(Destination::deserialize).transpose();
        let recorded = recorded
            .map_err(|error| replay.error(&format!("the recording is damaged: {error}")))?;
        self.destination = recorded.map(|recorded| self.destination.take().unwrap_or(recorded));
        if self.first_migration == 0 {
            self.first_migration = from.unwrap_or(0);
        }
        Ok(())
    }

    /// Runs a plan, and closes its recording. A helper's objects end in a stand-in for each of its Jobs, which
    /// are returned too. Only a guest of 0.1.0 asks for any, and its recordings hold them in that form.
    pub(crate) async fn execute(
        &self,
        plan: &Plan,
        stage: Stage,
    ) -> Result<(Outcome, Vec<JobCall>), Error> {
        let (session, mut outcome, jobs) = self.perform(plan, stage).await?;
        let closed = session
            .log()
            .journal
            .close(&outcome)
            .map_err(|error| after_writes(error, &outcome))?;
        match closed {
            Closed::Redacted(path)
                if plan
                    .tasks
                    .iter()
                    .all(|(_, description)| description.is_ok()) =>
            {
                self.prove_replayable(&path)
                    .await
                    .map_err(|error| after_writes(error, &outcome))?;
            }
            Closed::NotScrubbed(path) => {
                let message = format!(
                    "{} is a pipe, a device or a file with several names, so the recording cannot be scrubbed as it closes. \
                     It may hold a text that only later proved to be secret; record to a regular file",
                    path.display()
                );
                self.tell(&Note::Warning(message.clone()).into());
                outcome.warnings.push(message);
            }
            Closed::Redacted(_) | Closed::Complete => {}
        }
        Ok((outcome, jobs))
    }

    async fn perform(
        &self,
        plan: &Plan,
        stage: Stage,
    ) -> Result<(Arc<Session>, Outcome, Vec<JobCall>), Error> {
        let session = Arc::new(self.session(plan, stage));
        session.emit(Event::started(
            self.guest.name(),
            self.guest.digest(),
            plan.work.to_string(),
            plan.input.dry_run,
        ));
        let ending = match (&plan.work, &self.destination) {
            (Work::MigrateTo(target), _) => {
                migrate::run(plan, &session, self.first_migration..*target)
                    .await
                    .map(|ending| ending.map(|()| None))
            }
            (Work::Helper(_), Some(destination)) => {
                Stop::split(render_into(destination, plan, &session).await)
            }
            _ => run_task(plan, &plan.tasks[0], &session).await,
        };
        session.emit_changes();

        let (outcome, jobs) = conclude(&session, ending).map_err(|mut error| {
            let log = session.log();
            log.journal.redactor.error(&mut error);
            after_writes(error, &log.outcome)
        })?;
        Ok((session, outcome, jobs))
    }

    pub(crate) fn session(&self, plan: &Plan, stage: Stage) -> Session {
        let mut ceiling = self.ceiling.clone();
        if matches!(stage, Stage::Live(_)) && !self.guest.is_bundled() {
            ceiling.get_or_insert_with(Ceiling::by_default);
        }
        let ceiling = ceiling.map(|ceiling| ceiling.for_release_in(self.given_namespace()));

        let waits: Vec<_> = plan
            .descriptions()
            .flat_map(|description| description.waits_ms.clone())
            .collect();
        let allowed = self.bounds.run(plan.stated_deadline(), &waits);
        let stage = match stage {
            Stage::Memory(objects) => Stage::Memory(objects.ready_for(plan.rules()).into()),
            other => other,
        };
        let journal = self.journal(plan, !matches!(stage, Stage::Live(_)));
        // A sweep's faults go by the numbers of the effects, which looks would shift. A replay has its own.
        let is_recorded = self.record.is_some() || self.kept.is_some();
        let looks = is_recorded && matches!(stage, Stage::Live(_) | Stage::Memory(_));
        Session {
            ceiling,
            looks: looks.then(Mutex::default),
            ..self.open_session(journal, plan.input.dry_run, allowed, stage)
        }
    }

    /// A session with no ceiling, which may take the time that is `allowed`.
    pub(crate) fn open_session(
        &self,
        journal: Journal,
        dry_run: bool,
        allowed: Duration,
        stage: Stage,
    ) -> Session {
        let stays_in_memory = dry_run || matches!(stage, Stage::Memory(_));
        let log = Arc::new(Mutex::new(RunLog::new(
            journal,
            self.listener.clone(),
            stays_in_memory,
        )));
        let halt = match stage {
            Stage::Replay(_) => Halt::never(),
            _ => Halt::new(allowed, &self.cancel),
        };
        // A recording holds the answers from which the spared objects were left out.
        let is_spared_already = matches!(stage, Stage::Replay(_));
        let mut backend: Arc<dyn Backend> = match stage {
            Stage::Live(connection) => {
                let log = log.clone();
                let scrub =
                    Box::new(move |text: &mut String| locked(&log).journal.redactor.text(text));
                let server = Server::new(connection, self.bounds, halt.clone(), scrub);
                if dry_run {
                    Arc::new(DryRun::new(server))
                } else {
                    Arc::new(LiveCluster::new(server))
                }
            }
            Stage::Memory(objects) => Arc::new(InMemory::new(*objects, dry_run)),
            Stage::Replay(replay) => Arc::new(Mutex::new(*replay)),
            Stage::Prepared(backend) => backend,
        };
        if let Some(around) = &self.around {
            backend = around(backend);
        }
        if let Some(kept) = &self.kept {
            backend = kept.follow(&log, backend);
        }
        if !is_spared_already {
            backend = Arc::new(Sparing {
                cluster: backend,
                job: self.job.clone(),
            });
        }
        Session {
            backend,
            ceiling: None,
            dry_run,
            bounds: self.bounds,
            halt,
            log,
            looks: None,
        }
    }

    fn journal(&self, plan: &Plan, in_memory: bool) -> Journal {
        let (redactor, call) = plan.recorded(self.keep_secrets);
        let header = || Header {
            in_memory,
            ..self.header(plan, call)
        };
        Journal::new(redactor, self.record.clone().map(|path| (path, header())))
    }

    pub(crate) fn header(&self, plan: &Plan, call: RecordedCall) -> Header {
        let guest = GuestStamp {
            name: self.guest.name().to_owned(),
            digest: self.guest.digest().to_owned(),
            source: self.guest.origin().to_string(),
        };
        let secret_values = plan
            .secret_values()
            .into_iter()
            .filter(|_| self.keep_secrets);
        Header {
            secret_fields: plan
                .descriptions()
                .flat_map(|it| it.secret_fields.clone())
                .collect(),
            secret_values: secret_values.map(str::to_owned).collect(),
            into: self
                .destination
                .as_ref()
                .map(|destination| json!(destination)),
            from: Some(self.first_migration).filter(|first| *first > 0),
            ..Header::new(guest, call, self.keep_secrets)
        }
    }

    async fn prove_replayable(&self, path: &Path) -> Result<(), Error> {
        if Self::replay(&self.guest, Replay::open(path)?, None)
            .await
            .is_ok()
        {
            return Ok(());
        }
        self.tell(&Note::Info(format!("{} is only an audit log: the guest depends on the secrets that were redacted. --keep-secrets makes a recording that replays", path.display())).into());
        Journal::mark_audit_only(path)
    }

    pub(crate) fn tell(&self, event: &Event) {
        if let Some(listener) = &self.listener {
            listener(event);
        }
    }
}

/// Runs a helper and stores its result. One that asks for Jobs is returned instead, for the caller to refuse.
async fn render_into(
    destination: &Destination,
    plan: &Plan,
    session: &Arc<Session>,
) -> Result<Option<Rendered>, Stop> {
    let storing = Storing::begin(destination, &plan.input, session).await?;
    match run_task(plan, &plan.tasks[0], session).await?? {
        Some(rendered) if rendered.jobs.is_empty() => {
            storing.store(&output(rendered)).await.map(|()| None)
        }
        other => Ok(other),
    }
}

/// The outcome of a run, and the Jobs that its helper has asked for.
fn conclude(
    session: &Session,
    ending: Ending<Option<Rendered>>,
) -> Result<(Outcome, Vec<JobCall>), Error> {
    let result = ending?;
    let jobs = match &result {
        Ok(Some(rendered)) => rendered.jobs.clone(),
        _ => Vec::new(),
    };
    let mut log = session.log();
    let outcome = log.conclude(result.map(|rendered| rendered.map(output)));
    session
        .backend
        .check_outcome(&outcome, &mut log.journal.redactor)?;
    Ok((outcome, jobs))
}

fn output(rendered: Rendered) -> Output {
    let stand_in = |job: JobCall| -> Value { json!({"job": job.task, "values": job.values}) };
    match rendered.objects {
        Some(objects) => Output::Objects(
            objects
                .into_iter()
                .chain(rendered.jobs.into_iter().map(stand_in))
                .collect(),
        ),
        None => Output::Value(rendered.value),
    }
}

/// Exit 2 promises that nothing was written, so after a write the same cause is a failed task.
fn after_writes(error: Error, so_far: &Outcome) -> Error {
    let wrote = !so_far.dry_run && so_far.may_have_written();
    if wrote && error.exit_code() == 2 {
        Error::Task(format!("{error} (after {})", so_far.progress()))
    } else {
        error
    }
}
