//! Where in a task an effect comes from.

use windlass_core::error::Error;

use crate::sweep::baseline::Baseline;
use crate::sweep::fault::{Break, Fault};
use crate::sweep::run::line_in;
use crate::sweep::violation::Culprit;

#[derive(Default, PartialEq, Eq)]
pub struct Place {
    /// The migration, the step and the script's line, as far as there are any.
    pub words: Option<String>,
    pub resource: String,
}

impl Place {
    /// A script tells its line only when it fails, so the effect is made to fail.
    pub fn of(baseline: &Baseline, culprit: &Culprit) -> Result<Self, Error> {
        let mut setup = culprit.setup.clone();
        setup.breaks.retain(|earlier| earlier.at < culprit.at);
        let refused = baseline.run(setup.breaking(Break {
            at: culprit.at,
            fault: Fault::Forbidden,
        }))?;
        let Some(seen) = refused.cluster.seen.get(culprit.at) else {
            return Ok(Self::default());
        };
        let refusal = Fault::Forbidden.error().message;
        let outcome = &refused.outcome;
        let told = outcome.warnings.iter().chain(&outcome.failure);
        let line = told
            .filter(|message| message.contains(&refusal))
            .find_map(|message| line_in(message));
        let words: Vec<String> = [
            seen.migration.map(|number| format!("migration {number}")),
            seen.step.as_ref().map(|name| format!("step \"{name}\"")),
            line.map(str::to_owned),
        ]
        .into_iter()
        .flatten()
        .collect();
        Ok(Self {
            words: (!words.is_empty()).then(|| words.join(", ")),
            resource: seen.resource().to_owned(),
        })
    }
}
