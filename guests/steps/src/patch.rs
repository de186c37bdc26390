//! The `patch` verb.

use std::convert::identity;
use std::fmt::{self, Display};

use windlass_contract::json::{leaves, pointer};
use windlass_contract::{built_in, feature};
use windlass_sdk::prelude::*;

use crate::action::Action;
use crate::change::{Change, Outcome};
use crate::fields;
use crate::node::Node;
use crate::target::{Depth, Target};

/// Narrows an object's address to the part of it that is patched.
type Subresource = fn(Objects) -> Objects;

const SUBRESOURCES: &[(&str, Subresource)] =
    &[("status", Objects::status), ("scale", Objects::scale)];

pub struct Merge {
    pub target: Target,
    subresource: Subresource,
    fields: Value,
    /// Pointers to those of the fields whose old values are read, beyond the metadata.
    read_first: Vec<String>,
    /// Whether the server may be an aggregated one, which can ignore a stale version in a merge
    /// patch.
    needs_tests: bool,
    /// Where the values hold data for a Secret.
    secret_pointers: Vec<String>,
}

impl Merge {
    pub fn parse(node: &Node) -> Result<Self> {
        node.expect_keys(&[Target::KEYS, &["merge", "subresource"]])?;
        let target = Target::parse(node)?;
        let merge = node.required("merge")?;
        if !merge.raw().is_object() {
            return Err(merge.must_be("a map"));
        }
        let secret_keys: &[&str] = if target.resource() == "secrets" {
            &["data", "stringData"]
        } else {
            &[]
        };
        let secret_pointers = secret_keys
            .iter()
            .filter_map(|key| Some(merge.get(key)?.pointer().to_owned()))
            .collect();
        let subresource = node
            .optional("subresource", |name| name.choice(SUBRESOURCES))?
            .unwrap_or(identity);
        let needs_tests = target.is_chosen_by_content()
            && node.get("subresource").is_none()
            && !built_in::contains(target.resource());
        let fields = merge.verbatim()?;
        Ok(Self {
            read_first: read_first(&target, &fields),
            target,
            subresource,
            fields,
            needs_tests,
            secret_pointers,
        })
    }

    /// A patch of a built-in resource, whose fields have this `shape`. Their values are given to [`send`](Self::send).
    pub fn of(target: Target, shape: &Value) -> Self {
        Self {
            read_first: read_first(&target, shape),
            target,
            subresource: identity,
            fields: Value::Null,
            needs_tests: false,
            secret_pointers: Vec::new(),
        }
    }

    /// Merges these fields into each target, and returns what went wrong with each.
    pub fn send(&self, fields: &Value) -> Result<Vec<Error>, Error> {
        if !self.target.may_exist()? {
            return Ok(Vec::new());
        }
        fields::check_schema(&self.target)?.check_objects()?;
        let write = &|address: &Objects| (self.subresource)(address.clone()).patch(fields.clone());
        let tested_patch = self.needs_tests.then_some(fields);
        let change = Change {
            target: &self.target,
            write,
            tested_patch,
            fields: &self.read_first,
            follows_replacement: true,
        };
        Ok(change
            .send()
            .into_iter()
            .filter_map(|outcome| self.failure(outcome))
            .collect())
    }

    fn failure(&self, outcome: Outcome) -> Option<Error> {
        match outcome {
            Outcome::Missing(address) if self.target.is_named() && !self.target.optional => {
                let message = format!(
                    "cannot patch {address}: not found; add `optional: true` if it may be missing"
                );
                Some(Error::new(Reason::NotFound, message))
            }
            Outcome::Written(_) | Outcome::Missing(_) => None,
            Outcome::Failed(error) => Some(error),
        }
    }
}

/// No recording would hold a Secret's old data, so that stays at home.
fn read_first(target: &Target, fields: &Value) -> Vec<String> {
    let paths = leaves(fields).into_iter().map(|(path, _)| path);
    paths
        .filter(|path| path[0] != "metadata" && target.resource() != "secrets")
        .map(|path| pointer(&path))
        .collect()
}

impl Action for Merge {
    fn target(&self) -> Option<&Target> {
        Some(&self.target)
    }

    fn needs(&self, mut needs: Needs) -> Needs {
        if !self.read_first.is_empty() {
            needs = needs.requires(feature::KEEP);
        }
        let depth = if self.needs_tests || !self.read_first.is_empty() {
            Depth::Whole
        } else {
            self.target.depth()
        };
        let needs = Change::allow(needs, Patch, &self.target, depth, self.subresource);
        self.secret_pointers.iter().fold(needs, Needs::secret_value)
    }

    fn run(&self) -> Result<Vec<Error>, Error> {
        self.send(&self.fields)
    }
}

impl Display for Merge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "patch {}", self.target)
    }
}
