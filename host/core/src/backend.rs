//! What answers effects for the length of one run: a live cluster, a dry run, objects in memory, a
//! recording, or the sweep's faulty cluster.

use async_trait::async_trait;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectError, EffectResult};
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_contract::write::Action;

use crate::error::Error;
use crate::outcome::Outcome;
use crate::redact::redactor::Redactor;
use crate::store::change::Change;

/// A cluster, or what stands in for one. An [`Error`] from any method ends the run past any
/// handling by the guest.
#[async_trait]
pub trait Backend: Send + Sync {
    /// Performs an effect that the grant admits.
    async fn perform(&self, asked: Asked<'_>) -> Result<Reply, Error>;

    /// Answers an effect that may not be performed. Only a recording has anything to add.
    fn refuse(&self, asked: Asked<'_>, refusal: EffectError) -> Result<Reply, Error> {
        Ok(Reply::to(asked.effect, Err(refusal)))
    }

    /// The read that the host added at this point of the run. Only a recording has any.
    fn recorded_look(&self) -> Result<Option<Effect>, Error> {
        Ok(None)
    }

    /// Gets ready to perform effects. It is called before each batch, and never if the task asks
    /// for nothing.
    async fn connect(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Whether writes leave the process.
    fn is_live(&self) -> bool {
        false
    }

    /// Waits for the Lease that keeps other runners away. Only a live cluster can have any.
    /// `waiting` is called with the holder, if there is one to wait for.
    async fn lease(
        &self,
        _lease: &Scope,
        _waiting: &(dyn Fn(String) + Sync),
    ) -> Option<Box<dyn HeldLease>> {
        None
    }

    /// What has changed in memory since the last call.
    fn take_changes(&self) -> Vec<Change> {
        Vec::new()
    }

    /// Checks how the run has ended. Only a recording expects anything.
    fn check_outcome(&self, _outcome: &Outcome, _redactor: &mut Redactor) -> Result<(), Error> {
        Ok(())
    }
}

/// A back end around another, which has a say only in how effects are performed. All else is passed on.
#[async_trait]
pub trait Layer: Send + Sync {
    fn below(&self) -> &dyn Backend;

    /// Stands for [`Backend::perform`].
    async fn intercept(&self, asked: Asked<'_>) -> Result<Reply, Error>;
}

#[async_trait]
impl<L: Layer> Backend for L {
    async fn perform(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        self.intercept(asked).await
    }

    fn refuse(&self, asked: Asked<'_>, refusal: EffectError) -> Result<Reply, Error> {
        self.below().refuse(asked, refusal)
    }

    fn recorded_look(&self) -> Result<Option<Effect>, Error> {
        self.below().recorded_look()
    }

    async fn connect(&self) -> Result<(), Error> {
        self.below().connect().await
    }

    fn is_live(&self) -> bool {
        self.below().is_live()
    }

    async fn lease(
        &self,
        lease: &Scope,
        waiting: &(dyn Fn(String) + Sync),
    ) -> Option<Box<dyn HeldLease>> {
        self.below().lease(lease, waiting).await
    }

    fn take_changes(&self) -> Vec<Change> {
        self.below().take_changes()
    }

    fn check_outcome(&self, outcome: &Outcome, redactor: &mut Redactor) -> Result<(), Error> {
        self.below().check_outcome(outcome, redactor)
    }
}

/// A Lease that has been taken. If it is only dropped, it is left to expire.
#[async_trait]
pub trait HeldLease: Send {
    async fn release(self: Box<Self>);
}

/// An effect on its way to a back end.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub effect: &'a Effect,
    /// The effect with placeholders for its secrets, as a recording holds it.
    pub redacted: &'a Effect,
    /// Redacts any other effect that a message has to show.
    pub redact: &'a (dyn Fn(&Effect) -> Effect + Sync),
}

/// How an effect ended, and what the cluster warned of on the way.
#[derive(Debug)]
pub struct Reply {
    pub answer: EffectResult<Answer>,
    pub warnings: Vec<String>,
}

impl Reply {
    /// The reply that names the effect in its error, or warns that an applied object is about to
    /// go.
    pub fn to(effect: &Effect, answer: EffectResult<Answer>) -> Self {
        let mut warnings = Vec::new();
        if let (Effect::Write(write), Ok(Answer::Receipt(receipt))) = (effect, &answer)
            && matches!(write.action, Action::Apply(_))
            && receipt.is_terminating()
        {
            warnings.push(format!(
                "{} is being deleted, so what was applied will go with it",
                receipt.title()
            ));
        }
        Self {
            answer: answer.map_err(|error| error.about(effect)),
            warnings,
        }
    }

    /// Puts the server's own warnings first.
    pub fn after_warnings(self, mut warnings: Vec<String>) -> Self {
        warnings.extend(self.warnings);
        Self { warnings, ..self }
    }
}
