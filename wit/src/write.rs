//! A change to one object.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::author::Author;
use crate::json::is_false;
use crate::scope::Scope;

/// A change to one object, with the conditions under which it holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Write {
    /// The object.
    pub to: Scope,
    /// What to do to it.
    pub action: Action,
    /// The field manager to write as, in place of the one that the host chooses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manager: Option<String>,
    /// Whether an apply takes over fields that others own.
    #[serde(default, skip_serializing_if = "is_false")]
    pub force: bool,
    /// The uid that the object must have. With another, the write is a conflict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// The version that the object must be at. At another, the write is a conflict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<String>,
    /// The hook that it comes from, once the host has admitted it.
    #[doc(hidden)]
    #[serde(skip)]
    pub author: Option<Box<Author>>,
}

/// Two writes are equal if they ask for the same, whoever asks.
impl PartialEq for Write {
    fn eq(&self, other: &Self) -> bool {
        let Self {
            to,
            action,
            manager,
            force,
            uid,
            resource_version,
            author: _,
        } = self;
        (to, action, manager) == (&other.to, &other.action, &other.manager)
            && (force, uid, resource_version) == (&other.force, &other.uid, &other.resource_version)
    }
}

/// What a write does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// Creates this object.
    Create(Value),
    /// Applies this JSON merge patch (RFC 7386).
    Merge(Value),
    /// Applies these JSON patch operations (RFC 6902).
    JsonPatch(Value),
    /// Applies this object, server-side.
    Apply(Value),
    /// Deletes the object.
    Delete(Propagation),
}

/// What a deletion does to the objects that the deleted one owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Propagation {
    /// They go after it.
    Background,
    /// They go before it.
    Foreground,
    /// They stay.
    Orphan,
}

impl Write {
    /// A write with no precondition, as the default field manager.
    pub fn new(to: Scope, action: Action) -> Self {
        Self {
            to,
            action,
            manager: None,
            force: false,
            uid: None,
            resource_version: None,
            author: None,
        }
    }

    /// The same write, holding only for this version of the object.
    pub fn if_version(self, resource_version: &str) -> Self {
        Self {
            resource_version: Some(resource_version.to_owned()),
            ..self
        }
    }

    /// The field manager that it is sent as.
    pub fn manager(&self) -> &str {
        let own = self
            .author
            .as_ref()
            .and_then(|author| author.manager.as_deref());
        own.unwrap_or_else(|| self.shared_manager())
    }

    /// The field manager that it is sent as if its hook has none of its own.
    pub fn shared_manager(&self) -> &str {
        self.manager.as_deref().unwrap_or("windlass")
    }

    /// Whether it holds only for one uid or one version.
    pub fn has_precondition(&self) -> bool {
        self.uid.is_some() || self.resource_version.is_some()
    }

    /// Whether it is an empty patch that asks for fields in return. That is how to see an object's metadata with no
    /// right but `patch`.
    pub fn only_looks(&self) -> bool {
        let is_empty = |patch: &Value| patch.as_object().is_some_and(|map| map.is_empty());
        self.to.keep.is_some() && matches!(&self.action, Action::Merge(patch) if is_empty(patch))
    }

    /// Whether sending it twice does no more than sending it once.
    pub fn is_repeatable(&self) -> bool {
        match self.action {
            Action::Create(_) | Action::Merge(_) | Action::Apply(_) => true,
            // An operation may add to a list.
            Action::JsonPatch(_) => self.resource_version.is_some(),
            // By its name alone, a second delete could reach an object that was made since the first.
            Action::Delete(_) => self.has_precondition(),
        }
    }
}

impl Action {
    /// The word for it in messages and events.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Create(_) => "create",
            Self::Merge(_) | Self::JsonPatch(_) => "patch",
            Self::Apply(_) => "apply",
            Self::Delete(_) => "delete",
        }
    }

    /// The object or the patch that it sends. A deletion has none.
    pub fn body(&self) -> Option<&Value> {
        match self {
            Self::Create(body) | Self::Merge(body) | Self::JsonPatch(body) | Self::Apply(body) => {
                Some(body)
            }
            Self::Delete(_) => None,
        }
    }

    /// The `test` operations at the head of a JSON patch. They are preconditions, so their failure is a conflict.
    pub fn leading_tests(&self) -> &[Value] {
        let Self::JsonPatch(Value::Array(operations)) = self else {
            return &[];
        };
        let count = operations
            .iter()
            .take_while(|operation| operation["op"] == "test")
            .count();
        &operations[..count]
    }
}
