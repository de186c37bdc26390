//! Running a call against a cluster.

use windlass_contract::task::JobCall;
use windlass_core::error::Error;
use windlass_core::event::Event;
use windlass_core::outcome::{Outcome, Output};
use windlass_core::record::format::{RecordedCall, Work};
use windlass_core::record::replay::Replay;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::guest::files::Files;
use crate::run::cluster::{Cluster, Stage};

impl Call {
    /// Runs the call. A task that fails is an [`Outcome`] too: look at its status.
    pub async fn run(mut self, cluster: Cluster) -> Result<Outcome, Error> {
        let last = Event::Finished(self.run_and_keep(cluster).await?);
        self.tell(&last);
        let Event::Finished(outcome) = last else {
            unreachable!("it was just made")
        };
        Ok(outcome)
    }

    /// All of a run but its last event.
    pub(crate) async fn conduct(&mut self, cluster: Cluster) -> Result<Outcome, Error> {
        if self.destination.is_some() && !matches!(self.work, Work::Helper(_)) {
            return Err(Error::Usage("only a helper has a result to store".into()));
        }
        let mut stage = cluster.stage()?;
        let plan = match &mut stage {
            Stage::Replay(replay) => self.plan_as_recorded(replay)?,
            _ => self.plan()?,
        };
        self.enter(&plan).await;
        let is_replay = matches!(stage, Stage::Replay(_));
        let (mut outcome, jobs) = self.execute(&plan, stage).await?;
        if let Some(job) = jobs.first()
            && !is_replay
        {
            return Err(self.refusal_of(job));
        }
        if let Some(Output::Objects(objects)) = &mut outcome.output {
            objects.truncate(objects.len() - jobs.len());
        }
        Ok(outcome)
    }

    /// A helper's objects without its Jobs would pass for the whole result.
    fn refusal_of(&self, JobCall { task, .. }: &JobCall) -> Error {
        let guest = self.guest.origin();
        Error::Usage(format!(
            "the helper returns a Job for {task}, and a hook file takes the place of that: {{phases: [], guest: {guest}, task: {task}, values: VALUES, allow: RULES}}. \
             `windlass job {guest} {task} --hook none --hook-file` prints it whole. Then have the helper return only its objects"
        ))
    }

    /// Checks that the caller's input is the recorded one. The guest then gets it as recorded, placeholders and all,
    /// and the caller's files.
    fn plan_as_recorded(&mut self, replay: &mut Replay) -> Result<Plan, Error> {
        if !self.has_fixed_namespace() {
            self.namespace
                .get_or_insert_with(|| replay.header.call.input.namespace.clone());
        }
        self.hook
            .get_or_insert_with(|| replay.header.call.input.hook.clone());
        if self.release_namespace.is_none() {
            self.release_namespace = replay.header.call.input.release_namespace.clone();
        }
        self.fill_in_from(replay)?;
        let plan = self.plan()?;
        let given = plan.recorded(replay.header.keeps_secrets).1;
        replay.use_files(given.files.clone());
        // An earlier build of the guest may have recorded values that it never read.
        if let Some(keys) = plan.keys_read() {
            replay.header.call.input.keep_only(&keys);
        }
        let RecordedCall { task, input, files } = replay.header.call.clone();
        let has_values = !input.values.is_null();
        let as_recorded = || Plan::new(&self.guest, task, input, Files::recorded(files));
        if replay.is_of(&given) {
            return if has_values { as_recorded() } else { Ok(plan) };
        }
        let ((mut redactor, now), mut then) = (plan.recorded(false), replay.header.call.clone());
        if replay.header.keeps_secrets {
            redactor.call(
                &mut then,
                &as_recorded()
                    .map_err(|error| replay.refused(&error))?
                    .secret_values(),
            );
        }
        let mut error = replay.other_input(&then, &now);
        redactor.error(&mut error);
        Err(error)
    }
}
