//! What a call's tasks say that they need, for a person to read.

use serde::Serialize;
use windlass_contract::rule::Rule;
use windlass_core::error::Error;

use crate::call::builder::Call;

/// What a task says that it needs, for a person to read.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Needs {
    /// The task's name, or the migration's number.
    pub task: String,
    /// Its rules, a line each.
    pub grant: Vec<String>,
    /// The sum of its waits' bounds.
    pub wait_seconds: u64,
}

impl Call {
    /// What each task of the call needs, given its input. No cluster is asked.
    pub fn needs(&self) -> Result<Vec<Needs>, Error> {
        let plan = self.plan()?;
        let needs =
            plan.described_from(self.first_migration)?
                .into_iter()
                .map(|(task, description)| Needs {
                    task: task.name.clone(),
                    grant: description.grant.iter().map(Rule::to_string).collect(),
                    wait_seconds: self.bounds.waits(&description.waits_ms).as_secs(),
                });
        Ok(needs.collect())
    }
}
