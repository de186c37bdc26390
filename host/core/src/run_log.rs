//! What a run has done so far: its journal, its events, and the outcome that they add up to.

use std::borrow::Cow;
use std::sync::Arc;

use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectError, Reason};
use windlass_contract::limits;
use windlass_contract::object::ObjectExt;
use windlass_contract::task::Failure;
use windlass_contract::write::Write;

use crate::backend::Reply;
use crate::error::Error;
use crate::event::Event;
use crate::outcome::{Outcome, Output, Residue, Status};
use crate::record::journal::Journal;
use crate::store::change::Change;

pub type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

pub struct RunLog {
    pub journal: Journal,
    pub outcome: Outcome,
    pub effects: usize,
    /// The answer that ended the run.
    pub stopped: Option<EffectError>,
    listener: Option<Listener>,
    migration: Option<u32>,
    has_told_of_withholding: bool,
}

impl RunLog {
    pub fn new(journal: Journal, listener: Option<Listener>, in_memory: bool) -> Self {
        let outcome = Outcome {
            dry_run: in_memory,
            ..Outcome::default()
        };
        Self {
            journal,
            outcome,
            effects: 0,
            stopped: None,
            listener,
            migration: None,
            has_told_of_withholding: false,
        }
    }

    /// Numbers an effect and writes it down. Returns it as redacted.
    pub fn intend<'a>(
        &mut self,
        effect: &'a Effect,
        is_look: bool,
    ) -> Result<(usize, Cow<'a, Effect>), Error> {
        self.effects += 1;
        Ok((
            self.effects,
            self.journal.intent(self.effects, effect, is_look)?,
        ))
    }

    pub fn answered(&mut self, id: usize, effect: &Effect, reply: &Reply) -> Result<(), Error> {
        let journaled = self.journal.answer(id, effect, reply);
        self.tell_of_withholding();
        for warning in &reply.warnings {
            self.emit(Event::Warning {
                message: warning.clone(),
            });
        }
        let only_looks = effect.as_write().is_some_and(Write::only_looks);
        match &reply.answer {
            Ok(Answer::Receipt(receipt)) if !only_looks => {
                self.emit(Event::Wrote {
                    verb: effect.verb().into(),
                    object: receipt.title(),
                });
            }
            Ok(_) => {}
            Err(error) => {
                if error.uncertain && !only_looks {
                    self.outcome.uncertain.push(effect.to_string());
                }
                if error.ends_the_run() {
                    self.stopped.get_or_insert_with(|| error.clone());
                }
                // A guest that oversteps its grant has a bug, which it must not be able to swallow.
                if error.reason == Reason::Denied {
                    self.emit(Event::Warning {
                        message: error.message.clone(),
                    });
                }
            }
        }
        journaled
    }

    pub fn changed(&self, changes: impl FnOnce() -> Vec<Change>) {
        if let Some(listener) = &self.listener {
            // A diff hides more than a recording may, so what it learns is forgotten again.
            let mut redactor = Cow::Borrowed(&self.journal.redactor);
            for change in changes() {
                listener(&change.into_event(redactor.to_mut()));
            }
        }
    }

    pub fn emit(&mut self, mut event: Event) {
        // Cutting first could leave half a secret, which would no longer be found.
        self.journal.redactor.event(&mut event);
        for text in event.texts_mut() {
            cut(text);
        }
        self.publish(&event);
    }

    /// Says once that texts are withheld. It is no warning, since no work is left undone.
    fn tell_of_withholding(&mut self) {
        if self.journal.redactor.withholds() && !self.has_told_of_withholding {
            self.has_told_of_withholding = true;
            let message = "the run has met more secrets than windlass can remember, so from here on \
                           messages and recorded values are withheld";
            self.publish(&Event::Info {
                message: message.into(),
            });
        }
    }

    fn publish(&mut self, event: &Event) {
        self.count(event);
        if !matches!(
            event,
            Event::Started { .. } | Event::Wrote { .. } | Event::Waiting { .. }
        ) {
            self.journal.note(event);
        }
        if let Some(listener) = &self.listener {
            listener(event);
        }
    }

    /// The outcome, given what the task made of the run.
    pub fn conclude(&mut self, result: Result<Option<Output>, Failure>) -> Outcome {
        let mut outcome = std::mem::take(&mut self.outcome);
        let wrote = outcome.may_have_written();
        (outcome.status, outcome.failure, outcome.output) = match (result, self.stopped.take()) {
            (_, Some(stop)) => (Status::Failed, Some(stop.message), None),
            (Ok(output), None) => (Status::Done, None, output),
            (Err(Failure::Usage(message)), None) if !wrote => {
                (Status::WrongCall, Some(message), None)
            }
            (Err(Failure::Usage(message) | Failure::Failed(message)), None) => {
                (Status::Failed, Some(message), None)
            }
        };
        self.journal.redactor.outcome(&mut outcome);
        if let Some(failure) = &mut outcome.failure {
            cut(failure);
        }
        outcome
    }

    fn count(&mut self, event: &Event) {
        let outcome = &mut self.outcome;
        match event {
            Event::Migration { number, .. } => {
                self.migration = Some(*number);
                outcome.step = Some(format!("migration {number}"));
            }
            Event::Step { name } => {
                let migration = self
                    .migration
                    .map(|number| format!("migration {number}, "))
                    .unwrap_or_default();
                outcome.step = Some(format!("{migration}step \"{name}\""));
            }
            Event::Warning { message } => outcome.warnings.push(message.clone()),
            Event::Residue { object, why } => {
                outcome.residue.push(Residue {
                    step: outcome.step.clone(),
                    object: object.clone(),
                    why: why.clone(),
                });
            }
            Event::Wrote { .. } => outcome.writes += 1,
            Event::Stamped { version } => outcome.version = Some(*version),
            _ => {}
        }
    }
}

fn cut(text: &mut String) {
    if let Some((end, _)) = text.char_indices().nth(limits::MESSAGE) {
        text.replace_range(end.., "…");
    }
}
