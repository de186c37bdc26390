//! One object as the store keeps it. Parsed, an object takes about ten times its text, so those of a large dump stay
//! packed until somebody keeps a reference to them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::packed::Packed;

#[derive(Clone, Debug)]
pub enum Stored {
    Parsed(Arc<Value>),
    /// The text, and what it has been parsed to.
    Packed(Arc<(Packed, OnceLock<Arc<Value>>)>),
}

impl Stored {
    pub fn packed(object: &Value) -> Self {
        Self::Packed(Arc::new((Packed::of(object), OnceLock::new())))
    }

    /// The object, which stays parsed from now on.
    pub fn shared(&self) -> &Arc<Value> {
        match self {
            Self::Parsed(object) => object,
            Self::Packed(both) => both.1.get_or_init(|| both.0.unpack().into()),
        }
    }

    /// The object, for one look.
    pub fn peek(&self) -> Cow<'_, Value> {
        match self {
            Self::Packed(both) if both.1.get().is_none() => Cow::Owned(both.0.unpack()),
            _ => Cow::Borrowed(self.shared()),
        }
    }

    pub fn into_value(self) -> Value {
        match self {
            Self::Parsed(object) => Arc::unwrap_or_clone(object),
            packed => packed.peek().into_owned(),
        }
    }
}

impl PartialEq for Stored {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Parsed(ours), Self::Parsed(theirs)) if Arc::ptr_eq(ours, theirs) => true,
            (Self::Packed(ours), Self::Packed(theirs)) if Arc::ptr_eq(ours, theirs) => true,
            _ => self.peek() == other.peek(),
        }
    }
}
