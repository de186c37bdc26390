//! What a task reaches from inside its sandbox: its files, and while it runs, the session.

use std::sync::Arc;

use serde_json::Value;
use windlass_contract::answer::Answer;
use windlass_contract::effect::{Effect, Secrecy};
use windlass_contract::error::EffectResult;
use windlass_contract::limits;
use windlass_contract::task::Note;
use windlass_core::error::Error;
use windlass_core::grant::guard::Guard;
use windlass_core::yaml;
use windlass_wasm::host::Host;

use crate::guest::files::Files;
use crate::session::Session;

#[derive(Default)]
pub struct TaskHost {
    pub files: Files,
    /// Only a running task has these. One that describes itself can neither cause effects nor be heard.
    running: Option<(Arc<Session>, Guard)>,
    /// What has ended the run past any handling by the guest, such as a divergence.
    pub fatal: Option<Error>,
    secrets_made: usize,
}

impl TaskHost {
    pub fn describing(files: Files) -> Self {
        Self {
            files,
            ..Self::default()
        }
    }

    /// The host of a task whose effects pass `guard`, and then `session`.
    pub fn running(files: Files, session: Arc<Session>, guard: Guard) -> Self {
        Self {
            files,
            running: Some((session, guard)),
            ..Self::default()
        }
    }
}

impl Host for TaskHost {
    async fn perform(&mut self, batch: Vec<Effect>) -> Result<Vec<EffectResult<Answer>>, String> {
        let Some((session, guard)) = &mut self.running else {
            return Err("it asked for an effect while it described itself".into());
        };
        if session.log().effects + batch.len() > limits::EFFECTS {
            return Err(format!("it caused more than {} effects", limits::EFFECTS));
        }
        let makes_a_secret = |effect: &&Effect| effect.profile().secrecy == Secrecy::InWhatIsMade;
        self.secrets_made += batch.iter().filter(makes_a_secret).count();
        if self.secrets_made > limits::SECRETS_MADE {
            return Err(format!(
                "it asked for more than {} random texts and keys",
                limits::SECRETS_MADE
            ));
        }
        session.perform(guard, batch).await.map_err(|fatal| {
            self.fatal = Some(fatal);
            "the run is over".into()
        })
    }

    fn has_stopped(&self) -> bool {
        self.running
            .as_ref()
            .is_none_or(|(session, _)| session.stopped().is_some())
    }

    fn container_memory(&self) -> Option<usize> {
        self.running.as_ref()?.0.bounds.container_memory
    }

    fn report(&mut self, note: Note) {
        if let Some((session, _)) = &self.running {
            session.emit(note);
        }
    }

    fn read_file(&mut self, path: &str) -> Result<String, String> {
        self.files.read(path)
    }

    fn parse_yaml(&self, text: &str) -> Result<Vec<Value>, String> {
        yaml::for_guest(text)
    }
}
