//! The `delete` verb.

use std::convert::identity;
use std::fmt::{self, Display};

use windlass_sdk::Propagation;
use windlass_sdk::prelude::*;

use crate::action::Action;
use crate::change::{Change, Outcome};
use crate::fields;
use crate::node::Node;
use crate::target::{Depth, Target};
use crate::wait::timeout;

const CASCADES: &[(&str, Propagation)] = &[
    ("background", Propagation::Background),
    ("foreground", Propagation::Foreground),
    ("orphan", Propagation::Orphan),
];

pub struct Delete {
    target: Target,
    cascade: Propagation,
    /// `None` under `wait: false`.
    wait: Option<Bound>,
}

impl Delete {
    pub fn parse(node: &Node) -> Result<Self> {
        node.expect_keys(&[Target::KEYS, &["cascade", "wait", "timeout"]])?;
        Ok(Self {
            target: Target::parse(node)?,
            cascade: node
                .optional("cascade", |cascade| cascade.choice(CASCADES))?
                .unwrap_or(Propagation::Background),
            wait: node.flag("wait", true)?.then_some(timeout(node)?),
        })
    }

    /// The wait for these addresses and uids to go.
    fn until_gone(&self, bound: Bound, deleted: &[(Objects, String)]) -> Wait {
        if self.target.is_named() {
            let each = deleted
                .iter()
                .map(|(address, uid)| address.clone().metadata_only().gone([uid.as_str()]));
            return Wait::new(bound, each);
        }
        let uids = deleted.iter().map(|(_, uid)| uid.as_str());
        Wait::new(bound, [self.target.reach().metadata_only().gone(uids)])
    }
}

impl Action for Delete {
    fn target(&self) -> Option<&Target> {
        Some(&self.target)
    }

    fn needs(&self, needs: Needs) -> Needs {
        let needs = Change::allow(needs, Delete, &self.target, self.target.depth(), identity);
        match self.wait {
            Some(bound) => self.target.allow_wait(needs, bound, Depth::Metadata),
            None => needs,
        }
    }

    fn run(&self) -> Result<Vec<Error>, Error> {
        if !self.target.may_exist()? {
            return Ok(Vec::new());
        }
        fields::check_schema(&self.target)?.check_objects()?;
        let write = &|address: &Objects| address.delete().propagation(self.cascade);
        // If a target was replaced, it is gone. What a controller made in its place was never asked
        // for.
        let change = Change {
            target: &self.target,
            write,
            tested_patch: None,
            fields: &[],
            follows_replacement: false,
        };
        // Only a read tells the uid that the wait needs.
        let outcomes = if self.wait.is_some() {
            change.read_and_send()
        } else {
            change.send()
        };
        let mut deleted = Vec::new();
        let mut errors = Vec::new();
        for outcome in outcomes {
            match outcome {
                Outcome::Written(object) => deleted.extend(object),
                Outcome::Missing(_) => {}
                Outcome::Failed(error) => errors.push(error),
            }
        }
        // Even after a failure: under `warn`, the next step counts on these being gone.
        if let Some(bound) = self.wait
            && !deleted.is_empty()
            && let Err(error) = self.until_gone(bound, &deleted).finish()
        {
            errors.push(error);
        }
        Ok(errors)
    }
}

impl Display for Delete {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "delete {}", self.target)
    }
}
