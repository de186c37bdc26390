//! The list of steps, and what a failure of one means for the rest.

use windlass_sdk::prelude::*;

use crate::action::Action;
use crate::apply::Apply;
use crate::delete::Delete;
use crate::fields;
use crate::node::{Node, refuse};
use crate::patch::Merge;
use crate::probe;
use crate::restart::Restart;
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
        const VERBS: &[&str] = &["delete", "patch", "restart", "wait", "apply", "probe"];
        node.expect_keys(&[VERBS, &["onFailure"]])?;
        let action: Box<dyn Action> = match node.one_of(VERBS)? {
            ("delete", body) => Box::new(Delete::parse(&body)?),
            ("patch", body) => Box::new(Merge::parse(&body)?),
            ("restart", body) => Box::new(Restart::parse(&body)?),
            ("wait", body) => Box::new(Await::parse(&body)?),
            ("probe", body) => Box::new(probe::parse(&body)?),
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
        let needs = self.action.needs(needs);
        let Some(target) = self.action.target() else {
            return needs;
        };
        let secrets = target.secret_pointers().into_iter();
        secrets.fold(fields::needs(needs, target), Needs::secret_value)
    }

    pub fn run(&self) -> Result {
        report::step(format!("step {}: {}", self.number, self.action));
        if self
            .action
            .target()
            .is_some_and(|target| target.filter.passes_nothing())
        {
            report::warning(format!(
                "step {}: `in` is empty, so no object passes; is a chart value unset?",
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
    let steps = Step::parse_all(input)?;
    check_schemas_ahead(&steps)?;
    steps.iter().try_for_each(Step::run)
}

/// Each step checks its own fields. This keeps a misspelt one from stopping the list halfway. It ends at a step with
/// no target: an `apply` may bring a CRD that changes a schema, and a `probe` may wait for the operator that does.
fn check_schemas_ahead(steps: &[Step]) -> Result {
    for step in steps {
        let Some(target) = step.action.target() else {
            break;
        };
        if step.number > 1 && step.on_failure == OnFailure::Fail {
            fields::check_schema(target)
                .map_err(|error| Failure::new(format!("step {}: {error}", step.number)))?;
        }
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
