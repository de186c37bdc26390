//! What is certain of a value before the script runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use starlark::docs::{DocItem, DocMember};
use starlark::typing::Ty;

use crate::check::signature::Signature;

#[derive(Clone, Default)]
pub enum Kind {
    #[default]
    Unknown,
    /// A value of the type of this name.
    Value(Arc<str>),
    /// This very string.
    Text(Arc<str>),
    Function(Arc<Signature>),
    /// A group of built-in functions, such as `tls`.
    Namespace(Arc<Members>),
}

pub type Members = BTreeMap<String, Kind>;

/// Starlark's name for the type of a string.
pub const STRING: &str = "string";

impl Kind {
    pub fn of_type(ty: &Ty) -> Self {
        ty.as_name()
            .map_or(Self::Unknown, |name| Self::Value(name.into()))
    }

    pub fn of_item(item: &DocItem) -> Self {
        match item {
            DocItem::Member(member) => Self::of_member(member),
            DocItem::Type(ty) => ty.constructor.as_ref().map_or(Self::Unknown, |function| {
                Self::Function(Signature::of_built_in(function).into())
            }),
            DocItem::Module(module) => {
                let members = module.members.iter();
                let members = members.map(|(name, item)| (name.clone(), Self::of_item(item)));
                Self::Namespace(Arc::new(members.collect()))
            }
        }
    }

    pub fn of_member(member: &DocMember) -> Self {
        match member {
            DocMember::Function(function) => {
                Self::Function(Signature::of_built_in(function).into())
            }
            DocMember::Property(property) => Self::of_type(&property.typ),
        }
    }

    pub fn type_name(&self) -> Option<&str> {
        match self {
            Self::Value(name) => Some(name),
            Self::Text(_) => Some(STRING),
            Self::Unknown | Self::Function(_) | Self::Namespace(_) => None,
        }
    }
}
