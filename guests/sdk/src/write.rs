//! Changing objects.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use windlass_contract::answer::Uncertain;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectResult;
use windlass_contract::write;
use windlass_contract::write::{Action, Propagation};

use crate::error::{Error, Result};
use crate::host::{perform, perform_all};
use crate::object::{Object, Source};
use crate::objects::Objects;
use crate::patch::Patch;
use crate::version::Version;

/// One write, not yet sent. It is answered with the object's metadata as the write left it; a
/// deletion, with its name.
///
/// ```no_run
/// use windlass_sdk::prelude::*;
///
/// let settings = Objects::of("configmaps").within("shop").named("settings");
/// let write: Write = settings.apply(json!({"data": {"mode": "live"}}));
/// write.force(true).send()?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[serde(into = "write::Write")]
#[must_use = "a write does nothing until it is sent"]
pub struct Write {
    to: Objects,
    /// All but the version, which is known only when the write is sent.
    request: write::Write,
    version: Version,
}

/// Writes to the one [`named`](Objects::named) object.
impl Objects {
    /// Its creation. The name and namespace may be left out of `object`.
    pub fn create(&self, object: Value) -> Write {
        self.write(Action::Create(object))
    }

    /// A patch of it, whatever it holds by then. For a patch that follows from a read, use
    /// [`Object::patch`].
    pub fn patch(&self, patch: impl Into<Patch>) -> Write {
        let patch = patch.into();
        if patch.indexed.is_empty() {
            return self.write(Action::Merge(patch.fields));
        }
        self.json_patch(patch.operations(None).into())
    }

    /// A JSON patch (RFC 6902) of it. As that may not be safe to repeat, the host retries it after
    /// a lost reply only under [`Write::if_version`]. If a `test` at its head fails, the write is a
    /// conflict.
    pub fn json_patch(&self, operations: Value) -> Write {
        self.write(Action::JsonPatch(operations))
    }

    /// A server-side apply of it, which needs both `Patch` and `Create`.
    pub fn apply(&self, object: Value) -> Write {
        self.write(Action::Apply(object))
    }

    /// Its deletion, with background propagation.
    pub fn delete(&self) -> Write {
        self.write(Action::Delete(Propagation::Background))
    }

    fn write(&self, action: Action) -> Write {
        Write {
            to: self.clone(),
            request: write::Write::new(self.scope.clone(), action),
            version: Version::Any,
        }
    }
}

/// Writes that hold only for an object as it was read.
impl Object {
    /// A patch that holds only for this object as it was read: if anyone else has changed or
    /// replaced it, the write is a conflict. [`update`](Self::update) then decides again. To patch
    /// whatever has this name, use its [`address`](Self::address).
    pub fn patch(&self, patch: impl Into<Patch>) -> Write {
        let patch = patch.into();
        let source = self.read_from();
        if source.ignores_versions || !patch.indexed.is_empty() {
            // A part of an object does not tell which fields are missing from the rest.
            let is_whole = !source.scope.metadata_only && source.scope.subresource.is_none();
            let whole: Option<&Value> = is_whole.then_some(self);
            return self.pin(self.address().json_patch(patch.operations(whole).into()));
        }
        self.pin(self.address().patch(patch))
    }

    /// The [`patch`](Self::patch) of this object, or nothing if the object is right already.
    pub fn ensure(&self, patch: Patch) -> Option<Write> {
        patch.changes(self).then(|| self.patch(patch))
    }

    /// A deletion that holds only for this object as it was read, as a [`patch`](Self::patch) does.
    pub fn delete(&self) -> Write {
        self.pin(self.address().delete())
    }

    fn pin(&self, write: Write) -> Write {
        let write = Write {
            version: Version::AsRead(self.version.clone()),
            ..write
        };
        if self.uid().is_empty() {
            write
        } else {
            write.if_uid(self.uid())
        }
    }
}

impl Write {
    /// As this field manager, and not as `windlass`.
    pub fn manager(mut self, manager: &str) -> Self {
        self.request.manager = Some(manager.to_owned());
        self
    }

    /// Whether an apply takes over fields that others own.
    pub fn force(mut self, force: bool) -> Self {
        self.request.force = force;
        self
    }

    /// Only if the object still has this uid. Otherwise the write is a conflict.
    pub fn if_uid(mut self, uid: &str) -> Self {
        self.request.uid = Some(uid.to_owned());
        self
    }

    /// Only if the object is still at this resource version. Otherwise the write is a conflict.
    pub fn if_version(self, resource_version: &str) -> Self {
        Self {
            version: Version::Exactly(resource_version.to_owned()),
            ..self
        }
    }

    /// How a deletion propagates. Other writes are unaffected.
    pub fn propagation(mut self, propagation: Propagation) -> Self {
        if let Action::Delete(current) = &mut self.request.action {
            *current = propagation;
        }
        self
    }

    /// The object that this writes to.
    pub fn target(&self) -> &Objects {
        &self.to
    }

    /// Sends it. Where a missing object is no failure, follow with
    /// [`optional`](crate::ResultExt::optional). The error's `uncertain` says whether the write may
    /// have landed all the same, as when its reply was lost.
    pub fn send(&self) -> Result<Object, Error> {
        self.answered(perform(self.effect()))
    }

    /// Asks whether the server would take this creation, and returns the object's type and name. Nothing is stored. A
    /// task that asks [`requires`](crate::Needs::requires) [`feature::DRY_RUN`](crate::feature).
    pub fn dry_run(&self) -> Result<Object, Error> {
        self.answered(perform(Effect::DryRun(self.clone().into())))
    }

    pub(crate) fn has_precondition(&self) -> bool {
        self.request.uid.is_some() || self.version.current().is_some()
    }

    pub(crate) fn makes_an_object(&self) -> bool {
        matches!(self.request.action, Action::Create(_) | Action::Apply(_))
    }

    fn effect(&self) -> Effect {
        Effect::Write(self.clone().into())
    }

    fn answered(&self, answer: EffectResult<Value>) -> EffectResult<Object> {
        let receipt = answer?;
        if let Ok(Uncertain { uncertain }) = Uncertain::deserialize(&receipt) {
            return Err(uncertain);
        }
        let written = Object::new(Source::Get(self.to.clone().metadata_only()), receipt);
        if let Version::AsRead(known) = &self.version {
            known.move_to(written.resource_version());
        }
        Ok(written)
    }
}

impl From<Write> for write::Write {
    fn from(write: Write) -> Self {
        Self {
            resource_version: write.version.current(),
            ..write.request
        }
    }
}

/// Sends writes concurrently, and answers in order. One that fails does not stop the others.
///
/// Two writes that come from one [`Object`] are sent one after the other, since the second needs
/// the version that the first leaves.
pub fn send_all(mut writes: &[Write]) -> Vec<Result<Object, Error>> {
    let mut results = Vec::with_capacity(writes.len());
    while !writes.is_empty() {
        let mut objects = BTreeSet::new();
        let is_independent = |write: &&Write| match &write.version {
            Version::AsRead(known) => objects.insert(known.identity()),
            Version::Any | Version::Exactly(_) => true,
        };
        let (batch, rest) = writes.split_at(writes.iter().take_while(is_independent).count());
        let answers = perform_all(batch.iter().map(Write::effect));
        results.extend(
            batch
                .iter()
                .zip(answers)
                .map(|(write, answer)| write.answered(answer)),
        );
        writes = rest;
    }
    results
}
