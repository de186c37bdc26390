//! What the verbs have in common.

use std::fmt::Display;

use windlass_sdk::prelude::*;

use crate::target::Target;

/// What a step does. It prints as the step's name, which holds no patch and no object's data.
pub trait Action: Display {
    /// The objects that it is about, unless it takes them from files, or is a probe.
    fn target(&self) -> Option<&Target> {
        None
    }

    /// Adds the least that it needs.
    fn needs(&self, needs: Needs) -> Needs;

    /// Tries every object, and returns what went wrong with each. The error is for a step that
    /// could not begin.
    fn run(&self) -> Result<Vec<Error>, Error>;
}
