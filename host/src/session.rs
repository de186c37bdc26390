//! The one path that every effect takes: grant check, journal, bounds, cluster.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures::{StreamExt, stream};
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectError, EffectResult};
use windlass_core::backend::{Asked, Backend, Reply};
use windlass_core::bounds::Bounds;
use windlass_core::error::Error;
use windlass_core::event::Event;
use windlass_core::grant::ceiling::Ceiling;
use windlass_core::grant::guard::Guard;
use windlass_core::run_log::RunLog;
use windlass_core::sync::locked;
use windlass_kube::halt::Halt;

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
}

impl Session {
    /// Performs a batch concurrently, and answers in order. The error is one that no guest may
    /// handle.
    pub async fn perform(
        &self,
        guard: &mut Guard,
        mut batch: Vec<Effect>,
    ) -> Result<Vec<EffectResult<Answer>>, Error> {
        if let Some(stop) = self.stopped() {
            return Ok(vec![Err(stop); batch.len()]);
        }
        let verdicts: Vec<EffectResult<()>> = batch
            .iter_mut()
            .map(|effect| self.admit(guard, effect))
            .collect();
        let needs_the_cluster = |(effect, verdict): (&Effect, &EffectResult<()>)| {
            verdict.is_ok() && effect.profile().asks_the_cluster
        };
        if batch.iter().zip(&verdicts).any(needs_the_cluster) {
            self.backend.connect().await?;
        }
        let answers = self.perform_concurrently(&batch, &verdicts).await?;
        for (effect, answer) in batch.iter().zip(&answers) {
            if let Ok(answer) = answer {
                guard.observe(effect, answer);
            }
        }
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

    fn admit(&self, guard: &Guard, effect: &mut Effect) -> EffectResult<()> {
        guard.admit(effect)?;
        match &self.ceiling {
            Some(ceiling) => ceiling.admit(effect, self.dry_run),
            None => Ok(()),
        }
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
            let answer = self.journaled(&batch[at], verdicts[at].clone()).await;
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
    ) -> Result<EffectResult<Answer>, Error> {
        let (id, redacted) = self.log().intend(effect)?;
        if let (Effect::Wait(wait), Ok(())) = (effect, &verdict) {
            self.emit(Event::waiting(
                effect.to_string(),
                self.bounds.wait(wait.timeout_ms).as_secs(),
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

#[cfg(test)]
mod tests;
