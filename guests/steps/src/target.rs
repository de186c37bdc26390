//! The objects that a `delete`, `patch` or `wait` is about.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use windlass_contract::slips;
use windlass_sdk::Verb;
use windlass_sdk::prelude::*;

use crate::filter::Filter;
use crate::node::Node;
use crate::placeholders;
use crate::syntax::{self, Syntax};

pub struct Target {
    resource: String,
    /// `None` under `clusterWide`.
    namespace: Option<String>,
    pick: Pick,
    pub filter: Filter,
    pub optional: bool,
}

enum Pick {
    Names(Vec<String>),
    /// With neither selector, this is `all`.
    Matching {
        labels: Option<String>,
        fields: Option<String>,
    },
}

impl Target {
    pub const KEYS: &[&str] = &[
        "resource",
        "name",
        "selector",
        "fieldSelector",
        "all",
        "namespace",
        "clusterWide",
        "where",
        "optional",
    ];

    pub fn parse(node: &Node) -> Result<Self> {
        let written = node.required("resource")?;
        let resource = written.text_in(&syntax::RESOURCE)?;
        // Without `optional` the step fails on such a resource. With it, the step would pass having
        // done nothing.
        let optional = node.flag("optional", false)?;
        if optional && let Some(advice) = slips::resource_advice(&resource) {
            return Err(written.refuse(format!(
                "is `{resource}`, which no cluster serves; {advice}"
            )));
        }
        let pick = Pick::parse(node)?;
        let namespace = match (node.get("namespace"), node.flag("clusterWide", false)?) {
            (Some(namespace), true) => return Err(namespace.refuse("cannot go with `clusterWide`")),
            (Some(namespace), false) => Some(namespace.text_in(&syntax::NAMESPACE)?),
            (None, false) => Some(release_namespace(node)?),
            (None, true) => None,
        };
        let filter = node.optional("where", Filter::parse)?.unwrap_or_default();
        Ok(Self {
            resource,
            namespace,
            pick,
            filter,
            optional,
        })
    }

    pub fn resource(&self) -> &str {
        &self.resource
    }

    pub fn is_named(&self) -> bool {
        matches!(self.pick, Pick::Names(_))
    }

    /// Whether it takes a selector or a test to tell that an object is a target.
    pub fn is_chosen_by_content(&self) -> bool {
        let has_selector = match &self.pick {
            Pick::Matching { labels, fields } => labels.is_some() || fields.is_some(),
            Pick::Names(_) => false,
        };
        has_selector || !self.filter.is_empty()
    }

    /// Where the values hold what is compared with a Secret's data.
    pub fn secret_pointers(&self) -> Vec<&str> {
        if self.resource == "secrets" {
            self.filter.pointers_to_data()
        } else {
            Vec::new()
        }
    }

    /// The resource, namespace and label selector: what a grant can say of the target, but for its
    /// names.
    pub fn reach(&self) -> Objects {
        let everywhere = Objects::resource_named(&self.resource);
        let scope = match &self.namespace {
            Some(namespace) if self.optional => everywhere.within_optional(namespace),
            Some(namespace) => everywhere.within(namespace),
            None => everywhere,
        };
        match &self.pick {
            Pick::Matching {
                labels: Some(labels),
                ..
            } => scope.matching(labels),
            _ => scope,
        }
    }

    /// What to read in order to find the targets: the reach, less what the field selector rules
    /// out.
    pub fn candidates(&self, depth: Depth) -> Objects {
        let reach = depth.of(self.reach()).required();
        match &self.pick {
            Pick::Matching {
                fields: Some(fields),
                ..
            } => reach.matching_fields(fields),
            _ => reach,
        }
    }

    /// The candidates, with no more of each than `where` has to see.
    pub fn to_be_tested(&self) -> Objects {
        self.to_be_tested_with(&[])
    }

    /// The same, with the fields at these JSON pointers too.
    pub fn to_be_tested_with(&self, more: &[String]) -> Objects {
        if self.filter.needs_only_metadata() && more.is_empty() {
            return self.candidates(Depth::Metadata);
        }
        let tested = self.filter.pointers_to_fields();
        let fields: Vec<Field> = tested
            .iter()
            .chain(more)
            .map(|pointer| Field::at(pointer))
            .collect();
        self.candidates(Depth::Whole).keeping(&fields)
    }

    /// The objects, once for each of the target's names. Without names, they stay as they are.
    pub fn each(&self, objects: Objects) -> Vec<Objects> {
        match &self.pick {
            Pick::Names(names) => names
                .iter()
                .map(|name| objects.clone().named(name))
                .collect(),
            Pick::Matching { .. } => vec![objects],
        }
    }

    /// How much of each object `where` has to see.
    pub fn depth(&self) -> Depth {
        if self.filter.needs_only_metadata() {
            Depth::Metadata
        } else {
            Depth::Whole
        }
    }

    pub fn allow(&self, needs: Needs, verb: Verb, depth: Depth) -> Needs {
        self.each(depth.of(self.reach()))
            .iter()
            .fold(needs, |needs, objects| needs.allow(&[verb], objects))
    }

    pub fn allow_wait(&self, needs: Needs, bound: Bound, depth: Depth) -> Needs {
        let needs = if self.is_named() {
            self.allow(needs, Get, depth)
        } else {
            needs
        };
        self.allow(needs, Watch, depth).wait(bound)
    }

    /// Whether the cluster serves the resource. It is an error if it does so in a scope that the
    /// step does not fit.
    pub fn is_served(&self) -> Result<bool, Error> {
        let Some(api) = Objects::resource_named(&self.resource).discover()? else {
            return Ok(false);
        };
        let misfit = match (api.namespaced, &self.namespace) {
            (false, Some(_)) => "is cluster-scoped, so the step needs `clusterWide: true`",
            (true, None) if self.is_named() => {
                "is namespaced, so `name` cannot go with `clusterWide`"
            }
            _ => return Ok(true),
        };
        Err(Error::new(
            Reason::Invalid,
            format!("{} {misfit}", self.resource),
        ))
    }

    /// Whether there can be any objects. A resource that is not served is an error unless
    /// `optional`, so that a misspelt one does not pass for a finished clean-up.
    pub fn may_exist(&self) -> Result<bool, Error> {
        if self.is_served()? {
            return Ok(true);
        }
        let message = format!("the cluster does not serve {}", self.resource);
        if !self.optional {
            let advice = slips::resource_advice(&self.resource).unwrap_or_else(|| {
                "give `plural.group`, and `optional: true` if it may be missing".to_owned()
            });
            let message = format!("{message}; {advice}");
            return Err(Error::new(Reason::NotInstalled, message));
        }
        report::info(message);
        Ok(false)
    }
}

impl Pick {
    fn parse(node: &Node) -> Result<Self> {
        let names = node.optional("name", names)?;
        let labels = node.optional("selector", |labels| {
            selector(labels, &syntax::LABEL_SELECTOR)
        })?;
        let fields = node.optional("fieldSelector", |fields| {
            selector(fields, &syntax::FIELD_SELECTOR)
        })?;
        match (
            names,
            labels.is_some() || fields.is_some(),
            node.flag("all", false)?,
        ) {
            (Some(names), false, false) => Ok(Self::Names(names)),
            (None, true, false) | (None, false, true) => Ok(Self::Matching { labels, fields }),
            _ => Err(node.refuse(
                "must have exactly one of `name`, `selector` or `fieldSelector`, and `all: true`",
            )),
        }
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resource = &self.resource;
        match &self.pick {
            Pick::Names(names) => write!(f, "{resource} {}", names.join(", "))?,
            Pick::Matching {
                labels: None,
                fields: None,
            } if self.filter.is_empty() => write!(f, "all {resource}")?,
            Pick::Matching { labels, fields } => {
                f.write_str(resource)?;
                for selector in labels.iter().chain(fields) {
                    write!(f, " with {selector}")?;
                }
            }
        }
        if let Some(namespace) = &self.namespace {
            write!(f, " in {namespace}")?;
        }
        if !self.filter.is_empty() {
            f.write_str(" (filtered by `where`)")?;
        }
        Ok(())
    }
}

/// How much of an object a request is about. Metadata is enough for most reads, and keeps a
/// Secret's data at home.
#[derive(Clone, Copy)]
pub enum Depth {
    Metadata,
    Whole,
}

impl Depth {
    fn of(self, objects: Objects) -> Objects {
        match self {
            Self::Metadata => objects.metadata_only(),
            Self::Whole => objects,
        }
    }
}

/// The namespace of whatever names none.
pub fn release_namespace(node: &Node) -> Result<String> {
    let namespace = &node.input().namespace;
    syntax::NAMESPACE
        .check(namespace)
        .map_err(|complaint| node.refuse(format!("relies on -n, which {complaint}")))?;
    Ok(namespace.clone())
}

fn names(node: &Node) -> Result<Vec<String>> {
    let name = |node: &Node| node.text_in(&syntax::NAME);
    let mut names = if node.raw().is_array() {
        node.each(name)?
    } else {
        vec![name(node)?]
    };
    // Two concurrent writes to one object would conflict with each other.
    let mut seen = BTreeSet::new();
    names.retain(|name| seen.insert(name.clone()));
    Ok(names)
}

fn selector(node: &Node, syntax: &Syntax) -> Result<String> {
    if node
        .raw()
        .as_str()
        .is_some_and(|written| !placeholders::stay_words(written, node.input()))
    {
        return Err(
            node.refuse("can take only letters, digits, `-`, `_` and `.` from --release and -n")
        );
    }
    node.text_in(syntax)
}
