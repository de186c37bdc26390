//! The list of steps, and what a failure of one means for the rest.

use windlass_sdk::prelude::*;

use crate::action::Action;
use crate::apply::Apply;
use crate::delete::Delete;
use crate::node::{Node, refuse};
use crate::patch::Merge;
use crate::restart::Restart;
use crate::target::Target;
use crate::wait::Await;

pub struct Step {
    number: usize,
    action: Box<dyn Action>,
    on_failure: OnFailure,
}

#[derive(Clone, Copy, PartialEq)]
enum OnFailure {
    Fail,
    Warn,
}

impl Step {
    pub fn parse_all(input: &Input) -> Result<Vec<Self>> {
        if let Some(pointer) = input
            .repeated_keys
            .iter()
            .find(|pointer| must_be_unique(pointer))
        {
            return Err(refuse(pointer, "is repeated"));
        }
        let steps = Node::values(input).required("steps")?.items()?;
        steps
            .iter()
            .zip(1..)
            .map(|(step, number)| Self::parse(step, number))
            .collect()
    }

    fn parse(node: &Node, number: usize) -> Result<Self> {
        const VERBS: &[&str] = &["delete", "patch", "restart", "wait", "apply"];
        node.expect_keys(&[VERBS, &["onFailure"]])?;
        let action: Box<dyn Action> = match node.one_of(VERBS)? {
            ("delete", body) => Box::new(Delete::parse(&body)?),
            ("patch", body) => Box::new(Merge::parse(&body)?),
            ("restart", body) => Box::new(Restart::parse(&body)?),
            ("wait", body) => Box::new(Await::parse(&body)?),
            (_, body) => Box::new(Apply::parse(&body)?),
        };
        let policies = [("fail", OnFailure::Fail), ("warn", OnFailure::Warn)];
        let on_failure = node.optional("onFailure", |policy| policy.choice(&policies))?;
        Ok(Self {
            number,
            action,
            on_failure: on_failure.unwrap_or(OnFailure::Fail),
        })
    }

    pub fn needs(&self, needs: Needs) -> Needs {
        let secrets = self
            .action
            .target()
            .map(Target::secret_pointers)
            .unwrap_or_default();
        secrets
            .into_iter()
            .fold(self.action.needs(needs), Needs::secret_value)
    }

    pub fn run(&self) -> Result {
        report::step(format!("step {}: {}", self.number, self.action));
        for doubt in self.action.target().map(Target::doubts).unwrap_or_default() {
            report::warning(format!(
                "step {}: {doubt}; is a chart value unset?",
                self.number
            ));
        }
        let errors = self.action.run().unwrap_or_else(|error| vec![error]);
        let goes_on = self.on_failure == OnFailure::Warn && !errors.iter().any(Error::ends_the_run);
        let tally = Tally::from_iter(errors);
        if !goes_on {
            return tally.strict();
        }
        tally.best_effort();
        Ok(())
    }
}

/// What the whole list needs.
pub fn needs(input: &Input) -> Result<Needs> {
    let mut needs = Needs::new().reads_values(&["steps"]);
    for step in Step::parse_all(input)? {
        needs = step.needs(needs);
    }
    Ok(needs)
}

/// Runs the whole list, until a step fails.
pub fn run(input: &Input) -> Result {
    for step in Step::parse_all(input)? {
        step.run()?;
    }
    Ok(())
}

/// The rest of the values is the chart's business, and the inside of a patch is the object's.
fn must_be_unique(pointer: &str) -> bool {
    match pointer.split('/').collect::<Vec<_>>()[..] {
        ["", "steps", _, "patch", "merge", _, ..] => false,
        ["", "steps", ..] => true,
        _ => false,
    }
}
