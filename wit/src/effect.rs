//! Everything that a guest can ask of its host, as one type.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::local::Local;
use crate::probe::Probe;
use crate::rule::Verb;
use crate::scope::Scope;
use crate::wait::Wait;
use crate::write::{Action, Write};

/// One request of a guest to its host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(
    rename_all = "camelCase",
    rename_all_fields = "camelCase",
    deny_unknown_fields
)]
pub enum Effect {
    /// Asks how the cluster serves a resource.
    Discover(Scope),
    /// Asks which resource serves a manifest's type.
    DiscoverKind {
        /// The manifest's `apiVersion`.
        api_version: String,
        /// The manifest's `kind`.
        kind: String,
    },
    /// Asks which resources an API group serves.
    DiscoverGroup {
        /// The group, such as `apps`. The core group's name is empty.
        group: String,
    },
    /// Asks what a resource's schema says of a field.
    DiscoverField {
        /// The resource.
        of: Scope,
        /// The map keys and list indexes that lead to the field.
        field: Vec<Value>,
    },
    /// Reads one object.
    Get(Scope),
    /// Reads a page of objects.
    List {
        /// The objects.
        of: Scope,
        /// The `next` of the page before.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        after: Option<String>,
    },
    /// Changes one object.
    Write(Write),
    /// Asks whether the server would take a creation. It stores nothing, so this is no write.
    DryRun(Write),
    /// Waits for a Service to answer a GET.
    Probe(Probe),
    /// Waits for objects to go, to arrive or to pass tests.
    Wait(Wait),
    /// Asks for the time, a pause, a random text or a certificate.
    Local(Local),
}

/// What the host must know of an effect before it lets it through. Nothing here has a default, so a new kind of effect
/// does not compile until [`Effect::profile`] says all of it.
#[derive(Debug)]
pub struct Profile<'a> {
    /// What permits it.
    pub permit: Permit<'a>,
    /// Whether it takes a cluster to answer it.
    pub asks_the_cluster: bool,
    /// Whether it can change anything. A dry run keeps such an effect in memory.
    pub changes_the_cluster: bool,
    /// Whether a helper may ask for it. A helper runs while a chart renders, so it neither changes nor waits.
    pub suits_a_helper: bool,
    /// Whether it may be sent again after its reply was lost.
    pub is_repeatable: bool,
    /// Where it, or its answer, can hold a secret.
    pub secrecy: Secrecy,
}

/// What permits an effect.
#[derive(Debug)]
pub enum Permit<'a> {
    /// Any task may ask for it, as any user of a cluster may.
    Anyone,
    /// The grant and the ceiling must allow each of these verbs on each of these scopes.
    Rules {
        /// The verbs that it takes.
        verbs: &'static [Verb],
        /// The objects that it touches.
        scopes: Vec<&'a Scope>,
    },
}

/// Where an effect, or its answer, can hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    /// Neither can hold one.
    Nowhere,
    /// In the objects of its scopes, and in what it writes to them or compares with them.
    InObjects,
    /// In what the host makes for it, and in the key that it signs with.
    InWhatIsMade,
    /// Within the texts that it gives and gets, which are otherwise open.
    InTexts,
}

impl Effect {
    /// What permits this effect, and how the host must treat it.
    pub fn profile(&self) -> Profile<'_> {
        match self {
            Self::Discover(_)
            | Self::DiscoverKind { .. }
            | Self::DiscoverGroup { .. }
            | Self::DiscoverField { .. } => Profile {
                permit: Permit::Anyone,
                asks_the_cluster: true,
                changes_the_cluster: false,
                suits_a_helper: true,
                is_repeatable: true,
                secrecy: Secrecy::Nowhere,
            },
            Self::Get(scope) => profile_of_read(&[Verb::Get], scope),
            Self::List { of, .. } => profile_of_read(&[Verb::List], of),
            Self::Write(write) => Profile {
                permit: Permit::Rules {
                    verbs: verbs_of(write),
                    scopes: vec![&write.to],
                },
                asks_the_cluster: true,
                changes_the_cluster: true,
                suits_a_helper: false,
                is_repeatable: write.is_repeatable(),
                secrecy: Secrecy::InObjects,
            },
            Self::DryRun(write) => Profile {
                suits_a_helper: false,
                ..profile_of_read(verbs_of(write), &write.to)
            },
            Self::Probe(probe) => Profile {
                suits_a_helper: false,
                secrecy: Secrecy::InTexts,
                ..profile_of_read(&[Verb::Get], &probe.of)
            },
            Self::Wait(_) => Profile {
                permit: Permit::Rules {
                    verbs: &[Verb::Watch],
                    scopes: self.scopes(),
                },
                asks_the_cluster: true,
                changes_the_cluster: false,
                suits_a_helper: false,
                is_repeatable: true,
                secrecy: Secrecy::InObjects,
            },
            Self::Local(local) => Profile {
                permit: Permit::Anyone,
                asks_the_cluster: false,
                changes_the_cluster: false,
                suits_a_helper: !matches!(local, Local::Sleep { .. }),
                is_repeatable: true,
                secrecy: match local {
                    Local::Now | Local::Sleep { .. } | Local::NameSuffix => Secrecy::Nowhere,
                    Local::RandomText { .. }
                    | Local::RandomBytes { .. }
                    | Local::Certificate(_) => Secrecy::InWhatIsMade,
                    Local::Inspect(_) => Secrecy::InTexts,
                },
            },
        }
    }

    /// The word for it in messages and events.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Discover(_)
            | Self::DiscoverKind { .. }
            | Self::DiscoverGroup { .. }
            | Self::DiscoverField { .. } => "discover",
            Self::Get(_) => "get",
            Self::List { .. } => "list",
            Self::Write(write) => write.action.verb(),
            Self::DryRun(_) => "dry-run",
            Self::Probe(_) => "probe",
            Self::Wait(_) => "wait",
            Self::Local(local) => local.verb(),
        }
    }

    /// The same effect, answered with whole objects where it has `keep` or is a brief wait. That answer would do for
    /// this effect too.
    pub fn in_full(&self) -> Self {
        let mut effect = self.clone();
        match &mut effect {
            Self::Get(scope) | Self::List { of: scope, .. } => scope.keep = None,
            Self::Wait(wait) => wait.brief = false,
            _ => {}
        }
        effect
    }

    /// The write, if it is one.
    pub fn as_write(&self) -> Option<&Write> {
        match self {
            Self::Write(write) => Some(write),
            _ => None,
        }
    }

    /// The write that it puts to the server, even if only as a dry run. Both take the same rights.
    pub fn submitted(&self) -> Option<&Write> {
        match self {
            Self::Write(write) | Self::DryRun(write) => Some(write),
            _ => None,
        }
    }

    /// The scopes that it names: none, one, or one for each target of a wait. For what permits it, see its
    /// [`profile`](Self::profile).
    pub fn scopes(&self) -> Vec<&Scope> {
        match self {
            Self::DiscoverKind { .. } | Self::DiscoverGroup { .. } | Self::Local(_) => Vec::new(),
            Self::Discover(scope)
            | Self::DiscoverField { of: scope, .. }
            | Self::Get(scope)
            | Self::List { of: scope, .. } => vec![scope],
            Self::Write(write) | Self::DryRun(write) => vec![&write.to],
            Self::Probe(probe) => vec![&probe.of],
            Self::Wait(wait) => wait.targets.iter().map(|target| &target.of).collect(),
        }
    }
}

fn profile_of_read<'a>(verbs: &'static [Verb], scope: &'a Scope) -> Profile<'a> {
    Profile {
        permit: Permit::Rules {
            verbs,
            scopes: vec![scope],
        },
        asks_the_cluster: true,
        changes_the_cluster: false,
        suits_a_helper: true,
        is_repeatable: true,
        secrecy: Secrecy::InObjects,
    }
}

fn verbs_of(write: &Write) -> &'static [Verb] {
    match write.action {
        Action::Create(_) => &[Verb::Create],
        Action::Merge(_) | Action::JsonPatch(_) => &[Verb::Patch],
        // A subresource, or an object that must have a certain uid, cannot come into being.
        Action::Apply(_) if write.uid.is_some() || write.to.subresource.is_some() => &[Verb::Patch],
        Action::Apply(_) => &[Verb::Patch, Verb::Create],
        Action::Delete(_) => &[Verb::Delete],
    }
}

impl Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DiscoverKind { api_version, kind } => write!(f, "discover {api_version} {kind}"),
            Self::DiscoverGroup { group } => write!(f, "discover the group {group:?}"),
            Self::DiscoverField { of, .. } => write!(f, "discover the schema of {of}"),
            Self::Local(local) => local.fmt(f),
            Self::Discover(scope) | Self::Get(scope) | Self::List { of: scope, .. } => {
                write!(f, "{} {scope}", self.verb())
            }
            Self::Write(write) => write!(f, "{} {}", self.verb(), write.to),
            Self::DryRun(write) => write!(f, "{} {}, as a dry run", write.action.verb(), write.to),
            Self::Probe(probe) => probe.fmt(f),
            Self::Wait(wait) => match wait.targets.as_slice() {
                [] => f.write_str("wait for nothing"),
                [only] => write!(f, "wait for {}", only.of),
                [first, rest @ ..] => write!(f, "wait for {} and {} more", first.of, rest.len()),
            },
        }
    }
}
