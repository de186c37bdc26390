//! The `wait` verb, and `timeout`.

use std::fmt::{self, Display};

use windlass_contract::built_in::WORKLOADS;
use windlass_contract::feature;
use windlass_contract::json::is_digits;
use windlass_sdk::prelude::*;

use crate::action::Action;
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

    /// With a misspelt field no object counts, and a wait for none to be there would end at once.
    fn checks_spelling(&self) -> bool {
        matches!(self.until, Until::Absent) && self.target.filter.may_be_misspelt()
    }

    fn check_spelling(&self) -> Result<(), Error> {
        for candidates in self.target.each(self.target.to_be_tested()) {
            for page in candidates.pages() {
                for object in page? {
                    if let Err(slip) = self.target.filter.check_spelling(&object) {
                        return Err(Error::new(Reason::Invalid, slip.to_string()));
                    }
                }
            }
        }
        Ok(())
    }

    fn wait(&self) -> Result<(), Error> {
        if self.checks_spelling() {
            self.check_spelling()?;
        }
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
        .finish()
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
        if self.checks_spelling() {
            self.target.allow(needs, List, self.depth())
        } else {
            needs
        }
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
    let text = if node.raw().is_string() {
        node.text()?
    } else {
        String::new()
    };
    let seconds = [('s', 1), ('m', 60), ('h', 3600)]
        .into_iter()
        .find_map(|(unit, seconds)| {
            let count: u32 = text
                .strip_suffix(unit)
                .filter(|count| is_digits(count))?
                .parse()
                .ok()?;
            (count > 0).then(|| u64::from(count) * seconds)
        });
    seconds
        .map(Bound::seconds)
        .ok_or_else(|| node.refuse("must be a whole number above zero and `s`, `m` or `h`"))
}
