//! Changing objects.

use serde::Serialize;
use serde_json::Value;

use crate::abi::{Effect, is_false, perform, perform_all};
use crate::{Error, Object, Objects, Patch};

/// One write, not yet sent. It is answered with the object's metadata as the write left it; a deletion, with its name.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use = "a write does nothing until it is sent"]
pub struct Write {
    to: Objects,
    action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    manager: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    force: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    uid: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_version: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
enum Action {
    Create(Value),
    Merge(Value),
    JsonPatch(Value),
    Apply(Value),
    Delete(Propagation),
}

/// What a deletion does to the objects that the deleted one owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Propagation {
    /// They go after it.
    Background,
    /// They go before it.
    Foreground,
    /// They stay.
    Orphan,
}

/// Writes to the one [`named`](Objects::named) object.
impl Objects {
    /// Its creation. The name and namespace may be left out of `object`.
    pub fn create(&self, object: Value) -> Write {
        self.write(Action::Create(object))
    }

    /// A JSON merge patch of it.
    pub fn patch(&self, patch: impl Into<Patch>) -> Write {
        self.write(Action::Merge(patch.into().fields))
    }

    /// A JSON patch (RFC 6902) of it. As that may not be safe to repeat, the host retries it after a lost
    /// reply only under [`Write::if_version`].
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
        Write { to: self.clone(), action, manager: None, force: false, uid: None, resource_version: None }
    }
}

impl Write {
    /// As this field manager, and not as `windlass`.
    pub fn manager(self, manager: &str) -> Self {
        Self { manager: Some(manager.to_owned()), ..self }
    }

    /// Whether an apply takes over fields that others own.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Only if the object still has this uid. Otherwise the write is a conflict.
    pub fn if_uid(self, uid: &str) -> Self {
        Self { uid: Some(uid.to_owned()), ..self }
    }

    /// Only if the object is still at this resource version. Otherwise the write is a conflict.
    pub fn if_version(self, resource_version: &str) -> Self {
        Self { resource_version: Some(resource_version.to_owned()), ..self }
    }

    /// How a deletion propagates. Other writes are unaffected.
    pub fn propagation(mut self, propagation: Propagation) -> Self {
        if let Action::Delete(current) = &mut self.action {
            *current = propagation;
        }
        self
    }

    /// The object that this writes to.
    pub fn target(&self) -> &Objects {
        &self.to
    }

    /// Sends it. Where a missing object is no failure, follow with [`optional`](crate::ResultExt::optional).
    pub fn send(&self) -> Result<Object, Error> {
        perform(Effect::Write(self)).map(|value| Object::new(&self.to, value))
    }

    /// Whether "not there" means that there was nothing to do, as it does not for a new object's namespace or kind.
    pub(crate) fn needs_an_object(&self) -> bool {
        !matches!(self.action, Action::Create(_) | Action::Apply(_))
    }
}

/// Sends writes concurrently, and answers in order. One that fails does not stop the others.
pub fn send_all(writes: &[Write]) -> Vec<Result<Object, Error>> {
    let answers = perform_all(writes.iter().map(Effect::Write));
    writes.iter().zip(answers).map(|(write, answer)| answer.map(|value| Object::new(&write.to, value))).collect()
}
