//! The one path that every effect takes: grant check, journal, bounds, cluster.

pub mod looks;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectError, EffectResult};
use windlass_contract::probe::Probe;
use windlass_contract::task::Failure;
use windlass_contract::wait::Wait;
use windlass_core::backend::{Asked, Backend, Reply};
use windlass_core::bounds::Bounds;
use windlass_core::error::Error;
use windlass_core::event::Event;
use windlass_core::grant::ceiling::Ceiling;
use windlass_core::grant::guard::Guard;
use windlass_core::run_log::RunLog;
use windlass_core::sync::locked;
use windlass_kube::halt::Halt;

use crate::session::looks::Looks;

/// How long a write that is under way may still take after an interruption, so that its fate is
/// known.
const GRACE: Duration = Duration::from_secs(5);

/// One run, from its first effect to its last.
pub struct Session {
    pub backend: Arc<dyn Backend>,
    pub ceiling: Option<Ceiling>,
    pub dry_run: bool,
    pub bounds: Bounds,
    pub halt: Halt,
    pub log: Arc<Mutex<RunLog>>,
    /// `None` where no recording would hold what a look shows.
    pub looks: Option<Mutex<Looks>>,
}

/// Why the host cannot go on with effects of its own.
pub enum Stop {
    Failed(Failure),
    Fatal(Error),
}

impl Session {
    /// Performs a batch concurrently, and answers in order. The error is one that no guest may
    /// handle.
    pub async fn perform(
        &self,
        guard: &mut Guard,
        batch: Vec<Effect>,
    ) -> Result<Vec<EffectResult<Answer>>, Error> {
        self.perform_under(self.ceiling.as_ref(), guard, batch)
            .await
    }

    /// The same under another ceiling, or none.
    pub async fn perform_under(
        &self,
        ceiling: Option<&Ceiling>,
        guard: &mut Guard,
        mut batch: Vec<Effect>,
    ) -> Result<Vec<EffectResult<Answer>>, Error> {
        if let Some(stop) = self.stopped() {
            return Ok(vec![Err(stop); batch.len()]);
        }
        let verdicts: Vec<EffectResult<()>> = batch
            .iter_mut()
            .map(|effect| self.admit(ceiling, guard, effect))
            .collect();
        let needs_the_cluster = |(effect, verdict): (&Effect, &EffectResult<()>)| {
            verdict.is_ok() && effect.profile().asks_the_cluster
        };
        if batch.iter().zip(&verdicts).any(needs_the_cluster) {
            self.backend.connect().await?;
        }
        let admitted = batch
            .iter()
            .zip(&verdicts)
            .filter(|(_, verdict)| verdict.is_ok());
        let admitted = admitted.map(|(effect, _)| effect);
        let before = self.with_looks(|looks| looks.before(admitted, guard));
        self.look(before).await?;
        if let Some(stop) = self.stopped() {
            return Ok(vec![Err(stop); batch.len()]);
        }
        let answers = self.perform_concurrently(&batch, &verdicts).await?;
        for (effect, answer) in batch.iter().zip(&answers) {
            if let Ok(answer) = answer {
                guard.observe(effect, answer);
            }
        }
        let after = self.with_looks(|looks| looks.after(&batch, &answers, guard));
        self.look(after).await?;
        Ok(answers)
    }

    /// The answer that ended the run, if one has.
    pub fn stopped(&self) -> Option<EffectError> {
        self.log().stopped.clone()
    }

    pub fn emit(&self, event: impl Into<Event>) {
        self.log().emit(event.into());
    }

    /// Reports what has changed in memory since the last time.
    pub fn emit_changes(&self) {
        self.log().changed(|| self.backend.take_changes());
    }

    pub fn log(&self) -> MutexGuard<'_, RunLog> {
        locked(&self.log)
    }

    fn admit(
        &self,
        ceiling: Option<&Ceiling>,
        guard: &Guard,
        effect: &mut Effect,
    ) -> EffectResult<()> {
        guard.admit(effect)?;
        match ceiling {
            Some(ceiling) => ceiling.admit(effect, self.dry_run),
            None => Ok(()),
        }
    }

    fn with_looks<T: Default>(&self, act: impl FnOnce(&mut Looks) -> T) -> T {
        let looks = self.looks.as_ref();
        looks
            .map(|looks| act(&mut locked(looks)))
            .unwrap_or_default()
    }

    /// Makes the host's own reads. A replay makes those that were recorded, so that it numbers secrets as the run did.
    async fn look(&self, reads: Vec<Effect>) -> Result<(), Error> {
        while let Some(recorded) = self.backend.recorded_look()? {
            _ = self.journaled(&recorded, Ok(()), true).await?;
        }
        let read = |look: Effect| async move {
            let answer = self.journaled(&look, Ok(()), true).await?;
            self.with_looks(|looks| looks.observe(&look, &answer));
            Ok(())
        };
        stream::iter(reads)
            .map(Ok)
            .try_for_each_concurrent(self.bounds.at_once(), read)
            .await
    }

    /// After an error that ends the run nothing more begins, but what is under way is seen to its
    /// end.
    async fn perform_concurrently(
        &self,
        batch: &[Effect],
        verdicts: &[EffectResult<()>],
    ) -> Result<Vec<EffectResult<Answer>>, Error> {
        let has_failed = &AtomicBool::new(false);
        let perform = |at: usize| async move {
            let answer = self
                .journaled(&batch[at], verdicts[at].clone(), false)
                .await;
            has_failed.fetch_or(answer.is_err(), Relaxed);
            (at, answer)
        };
        let begun =
            stream::iter((0..batch.len()).take_while(|_| !has_failed.load(Relaxed))).map(perform);
        let mut answers: Vec<_> = begun
            .buffer_unordered(self.bounds.at_once())
            .collect()
            .await;
        answers.sort_unstable_by_key(|(at, _)| *at);
        answers.into_iter().map(|(_, answer)| answer).collect()
    }

    /// Writes an effect down, has it answered, and writes the answer down.
    async fn journaled(
        &self,
        effect: &Effect,
        verdict: EffectResult<()>,
        is_look: bool,
    ) -> Result<EffectResult<Answer>, Error> {
        let (id, redacted) = self.log().intend(effect, is_look)?;
        if let (
            Effect::Wait(Wait { timeout_ms, .. }) | Effect::Probe(Probe { timeout_ms, .. }),
            Ok(()),
        ) = (effect, &verdict)
        {
            self.emit(Event::waiting(
                effect.to_string(),
                self.bounds.wait(*timeout_ms).as_secs(),
            ));
        }
        let redact = |other: &Effect| self.log().journal.redactor.effect(other).into_owned();
        let asked = Asked {
            effect,
            redacted: &redacted,
            redact: &redact,
        };
        let reply = match self.halt.check().and(verdict) {
            Ok(()) => self.bounded(asked).await?,
            Err(refusal) => self.backend.refuse(asked, refusal)?,
        };
        self.log().answered(id, effect, &reply)?;
        Ok(reply.answer)
    }

    /// Asks the back end, until the run is halted.
    async fn bounded(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        let writes = asked.effect.profile().changes_the_cluster;
        let grace = if writes { GRACE } else { Duration::ZERO };
        tokio::select! {
            biased;
            reply = self.backend.perform(asked) => reply,
            stop = self.halt.reached(grace) => {
                let may_have_landed = writes && self.backend.is_live();
                Ok(Reply::to(asked.effect, Err(stop.uncertain_if(may_have_landed))))
            }
        }
    }
}

impl Stop {
    /// Sets the task's failure apart from the error that no guest may handle.
    pub fn split<T>(result: Result<T, Self>) -> Result<Result<T, Failure>, Error> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Failed(failure)) => Ok(Err(failure)),
            Err(Self::Fatal(error)) => Err(error),
        }
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<EffectError> for Stop {
    fn from(error: EffectError) -> Self {
        Self::Failed(Failure::Failed(error.message))
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

#[cfg(test)]
mod tests;
