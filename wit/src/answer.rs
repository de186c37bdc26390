//! What comes back for an effect that succeeded.

use serde::de::Deserializer;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::effect::Effect;
use crate::error::EffectError;
use crate::local::{Local, Time};
use crate::names::{in_group, split_group};
use crate::probe::Response;
use crate::tls::{Certificate, Contents};
use crate::wait::TargetState;

/// The answer to an effect. Its JSON form has no tag, since the effect says which variant it is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Answer {
    /// For `discover` and `discoverKind`.
    Api(Api),
    /// For `discoverGroup`: the resources, as `plural.group` and in order. A group that is not installed has none.
    Resources(Vec<String>),
    /// For `discoverField`.
    Field(FieldSchema),
    /// For `get`: the object, less its `managedFields`.
    Object(Value),
    /// For `list`.
    Page(Page),
    /// For `write`: the object's type and metadata, and for a deletion, only its type and name.
    Receipt(Value),
    /// For `dryRun`: the type and name of an object that the server would take, and has not stored.
    Accepted(Value),
    /// For `probe`.
    Response(Response),
    /// For `wait`: the state of each target, in order.
    Targets(Vec<TargetState>),
    /// For `now`, and for `sleep`, when it has ended.
    Time(Time),
    /// For `randomText`, `randomBytes` and `nameSuffix`.
    Text(String),
    /// For `certificate`.
    Certificate(Certificate),
    /// For `inspect`.
    Contents(Contents),
}

/// A resource that a cluster serves, at one version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Api {
    /// The resource, as `plural.group`.
    pub resource: String,
    /// The version, such as `v1beta1`.
    pub version: String,
    /// The kind of its objects, such as `Deployment`.
    pub kind: String,
    /// Whether its objects lie in namespaces.
    pub namespaced: bool,
}

/// What a resource's schema says of a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum FieldSchema {
    /// Objects can have it. Any key of a map such as `labels` counts.
    Present {
        /// Its type in OpenAPI's words, such as `string`, if it has just one.
        #[serde(rename = "type")]
        json_type: Option<String>,
    },
    /// The schema lacks it.
    Absent {
        /// How many of its keys and indexes the schema does have.
        depth: usize,
        /// The keys that there are at that place.
        keys: Vec<String>,
    },
    /// There is no schema, or it allows anything at that place.
    Unknown,
}

/// Some of the objects of a list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Page {
    /// The objects, each less its `managedFields`.
    pub items: Vec<Value>,
    /// The `after` with which to ask for the next page, if there is one.
    pub next: Option<String>,
}

/// Takes the place of a write's answer, for a task that requires `uncertainWrites`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Uncertain {
    /// The failure of a write that may have landed.
    pub uncertain: EffectError,
}

impl Answer {
    /// Reads the answer to `effect` from its JSON form.
    pub fn read<'de, D: Deserializer<'de>>(effect: &Effect, json: D) -> Result<Self, D::Error> {
        match effect {
            Effect::Discover(_) | Effect::DiscoverKind { .. } => {
                Api::deserialize(json).map(Self::Api)
            }
            Effect::DiscoverGroup { .. } => Vec::deserialize(json).map(Self::Resources),
            Effect::DiscoverField { .. } => FieldSchema::deserialize(json).map(Self::Field),
            Effect::Get(_) => Value::deserialize(json).map(Self::Object),
            Effect::List { .. } => Page::deserialize(json).map(Self::Page),
            Effect::Write(_) => Value::deserialize(json).map(Self::Receipt),
            Effect::DryRun(_) => Value::deserialize(json).map(Self::Accepted),
            Effect::Probe(_) => Response::deserialize(json).map(Self::Response),
            Effect::Wait(_) => Vec::deserialize(json).map(Self::Targets),
            Effect::Local(Local::Now | Local::Sleep { .. }) => {
                Time::deserialize(json).map(Self::Time)
            }
            Effect::Local(
                Local::RandomText { .. } | Local::RandomBytes { .. } | Local::NameSuffix,
            ) => String::deserialize(json).map(Self::Text),
            Effect::Local(Local::Inspect(_)) => Contents::deserialize(json).map(Self::Contents),
            Effect::Local(Local::Certificate(_)) => {
                Certificate::deserialize(json).map(Self::Certificate)
            }
        }
    }

    /// The objects in it, in one list for each of its effect's [scopes](Effect::scopes).
    pub fn objects(&self) -> Vec<&[Value]> {
        match self {
            Self::Api(_)
            | Self::Resources(_)
            | Self::Field(_)
            | Self::Time(_)
            | Self::Text(_)
            | Self::Certificate(_)
            | Self::Contents(_)
            | Self::Accepted(_)
            | Self::Response(_) => Vec::new(),
            Self::Object(object) | Self::Receipt(object) => vec![std::slice::from_ref(object)],
            Self::Page(page) => vec![&page.items],
            Self::Targets(states) => states
                .iter()
                .map(|state| state.objects.as_slice())
                .collect(),
        }
    }

    /// The objects in it, to be changed, in one list for each of its effect's [scopes](Effect::scopes).
    pub fn objects_mut(&mut self) -> Vec<&mut [Value]> {
        match self {
            Self::Api(_)
            | Self::Resources(_)
            | Self::Field(_)
            | Self::Time(_)
            | Self::Text(_)
            | Self::Certificate(_)
            | Self::Contents(_)
            | Self::Accepted(_)
            | Self::Response(_) => Vec::new(),
            Self::Object(object) | Self::Receipt(object) => vec![std::slice::from_mut(object)],
            Self::Page(page) => vec![&mut page.items],
            Self::Targets(states) => states
                .iter_mut()
                .map(|state| state.objects.as_mut_slice())
                .collect(),
        }
    }
}

impl Api {
    /// The `apiVersion` of its objects.
    pub fn api_version(&self) -> String {
        match split_group(&self.resource) {
            (_, "") => self.version.clone(),
            (_, group) => format!("{group}/{}", self.version),
        }
    }

    /// The kind of its objects, as `Kind.group`.
    pub fn group_kind(&self) -> String {
        in_group(&self.kind, split_group(&self.resource).1)
    }
}
