//! The `wait` verb, and `timeout`.

use std::fmt::{self, Display};

use windlass_contract::built_in::WORKLOADS;
use windlass_contract::{duration, feature};
use windlass_sdk::prelude::*;

use crate::action::Action;
use crate::fields;
use crate::node::Node;
use crate::target::{Depth, Target};

pub struct Await {
    target: Target,
    until: Until,
    bound: Bound,
}

enum Until {
    Absent,
    Present,
    Condition(String),
    RolledOut,
}

impl Await {
    pub fn parse(node: &Node) -> Result<Self> {
        node.expect_keys(&[Target::KEYS, &["until", "timeout"]])?;
        let target = Target::parse(node)?;
        let written = node.required("until")?;
        let until = Until::parse(&written)?;
        if matches!(until, Until::RolledOut) && !WORKLOADS.contains(&target.resource()) {
            return Err(written.refuse(format!(
                "can be `rolledOut` only for {}",
                WORKLOADS.join(", ")
            )));
        }
        Ok(Self {
            target,
            until,
            bound: timeout(node)?,
        })
    }

    fn depth(&self) -> Depth {
        match self.until {
            Until::Absent | Until::Present => self.target.depth(),
            Until::Condition(_) | Until::RolledOut => Depth::Whole,
        }
    }

    /// A field that no schema describes may be set only while the wait lasts, so it is looked for before and after.
    /// That matters only if its absence helps to meet the wait.
    fn wait(&self) -> Result<(), Error> {
        let wants_objects = !matches!(self.until, Until::Absent);
        let mut unproven = fields::check_schema(&self.target)?.where_missing_passes(wants_objects);
        // What is awaited to arrive may be of a kind that has yet to.
        unproven.strike_those_found().optional()?;

        let until = |objects: &Objects| match &self.until {
            Until::Absent => objects.absent(),
            Until::Present => objects.present([]),
            Until::Condition(kind) => objects.present([Test::condition(kind)]),
            Until::RolledOut => objects.present([Test::rolled_out()]),
        };
        let each = self.target.each(self.target.candidates(self.depth()));
        Wait::new(
            self.bound,
            each.iter()
                .map(|objects| until(objects).only(self.target.filter.for_host())),
        )
        .brief()
        .finish()?;
        unproven.check_objects()
    }
}

impl Action for Await {
    fn target(&self) -> Option<&Target> {
        Some(&self.target)
    }

    fn needs(&self, needs: Needs) -> Needs {
        let mut needs = self.target.allow_wait(needs, self.bound, self.depth());
        needs = needs.requires(feature::BRIEF_WAITS);
        if matches!(self.until, Until::RolledOut) {
            needs = needs.requires(feature::ROLLED_OUT);
        }
        if !self.target.filter.is_empty() && !self.target.is_named() {
            needs = self.target.allow(needs, List, self.depth());
        }
        needs
    }

    fn run(&self) -> Result<Vec<Error>, Error> {
        match self.until {
            Until::Absent if !self.target.may_exist()? => {}
            Until::Present | Until::Condition(_) if !self.target.is_served()? => {
                let waited = self.wait();
                // The resource's scope can be checked only now that it may have arrived.
                return Ok([waited.err(), self.target.is_served().err()]
                    .into_iter()
                    .flatten()
                    .collect());
            }
            _ => self.wait()?,
        }
        Ok(Vec::new())
    }
}

impl Display for Await {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = match &self.until {
            Until::Absent => "absent",
            Until::Present => "present",
            Until::Condition(kind) => kind,
            Until::RolledOut => "rolled out",
        };
        write!(f, "wait for {} to be {state}", self.target)
    }
}

impl Until {
    fn parse(node: &Node) -> Result<Self> {
        const EXPECTED: &str = "`absent`, `present`, `rolledOut` or `{condition: TYPE}`";
        match node.raw() {
            Value::Object(_) => {
                node.expect_keys(&[&["condition"]])?;
                node.required("condition")?.text().map(Self::Condition)
            }
            Value::String(_) => match node.text()?.as_str() {
                "absent" => Ok(Self::Absent),
                "present" => Ok(Self::Present),
                "rolledOut" => Ok(Self::RolledOut),
                _ => Err(node.refuse(format!("must be {EXPECTED}"))),
            },
            _ => Err(node.must_be(EXPECTED)),
        }
    }
}

/// The bound that a verb's `timeout` sets, or else the caller's.
pub fn timeout(verb: &Node) -> Result<Bound> {
    let Some(node) = verb.get("timeout") else {
        return Ok(Bound::CALLERS);
    };
    let bound = duration::parse_bound(node.raw().as_str().unwrap_or_default());
    bound.map(Bound::from).map_err(|error| node.refuse(error))
}
