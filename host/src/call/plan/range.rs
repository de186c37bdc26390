//! Whether a plan has every migration of a range.

use windlass_contract::task::Failure;

use crate::call::plan::Plan;

impl Plan {
    /// Refuses a range of migrations that has a gap.
    pub fn check_range(&self, version: u32, target: u32) -> Result<(), Failure> {
        let has = |number: &u32| {
            self.tasks
                .iter()
                .any(|(task, _)| task.number() == Some(*number))
        };
        let Some(gap) = (version..target).find(|number| !has(number)) else {
            return Ok(());
        };
        let why = self
            .guest
            .ledger()
            .and_then(|ledger| ledger.external.get(&gap))
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        let first = if gap > version {
            format!("migrate with --to {gap}, ")
        } else {
            String::new()
        };
        let remedy = match self
            .guest
            .migrations()
            .map(|(number, _)| number)
            .filter(|number| *number > gap)
            .min()
        {
            Some(next) => {
                format!(
                    "Take turns: {first}let another runner bring the ledger to {next}, then migrate again"
                )
            }
            None => format!("The highest --to that it can reach is {gap}"),
        };
        let guest = self.guest.name();
        Err(Failure::Usage(format!(
            "the ledger cannot go from {version} to {target}, as guest {guest} has no migration {gap}{why}. {remedy}"
        )))
    }
}
