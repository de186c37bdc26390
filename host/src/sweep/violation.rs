//! A check that a run has failed, and the effect that is to blame.

use crate::sweep::faulty::Setup;
use crate::sweep::run::Run;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Success,
    Stamp,
    Swallowed,
    Rerun,
    SecondRun,
    Forced,
    Race,
    NeverMade,
}

/// The kind of mistake that a check points to. One mistake can fail several checks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mistake {
    IgnoresAFailure,
    CannotBeRepeated,
    ForcesFinalizers,
    WritesOnAStaleRead,
    NeedsTheRelease,
}

pub struct Violation {
    pub check: Check,
    pub what: String,
    pub difference: String,
    pub culprit: Culprit,
}

/// One effect of one run.
pub struct Culprit {
    pub setup: Setup,
    pub at: usize,
}

impl Violation {
    pub fn as_warning(&self) -> String {
        let (what, remedy) = (&self.what, self.check.remedy());
        format!("{what}: {}; to mend it, {remedy}", self.difference.trim())
    }
}

impl Culprit {
    pub fn new(run: &Run, at: usize) -> Self {
        Self {
            setup: run.cluster.setup.clone(),
            at,
        }
    }
}

impl Check {
    pub const ALL: [Self; 8] = [
        Self::Success,
        Self::Stamp,
        Self::Swallowed,
        Self::Rerun,
        Self::SecondRun,
        Self::Forced,
        Self::Race,
        Self::NeverMade,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Stamp => "stamp",
            Self::Swallowed => "swallowed",
            Self::Rerun => "rerun",
            Self::SecondRun => "second-run",
            Self::Forced => "forced",
            Self::Race => "race",
            Self::NeverMade => "never-made",
        }
    }

    pub fn mistake(self) -> Mistake {
        match self {
            Self::Success | Self::Stamp | Self::Swallowed => Mistake::IgnoresAFailure,
            Self::Rerun | Self::SecondRun => Mistake::CannotBeRepeated,
            Self::Forced => Mistake::ForcesFinalizers,
            Self::Race => Mistake::WritesOnAStaleRead,
            Self::NeverMade => Mistake::NeedsTheRelease,
        }
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Success | Self::Stamp | Self::Swallowed => {
                "let this failure fail the task, or retry, or warn of what was left undone (what `attempt` prints by itself does not count)"
            }
            Self::Rerun => {
                "skip what is done already, and remove or mark nothing until the work that depends on it is done; take a password or a key from the object that stands"
            }
            Self::SecondRun => {
                "look for the first run's work and leave it alone; make a time, a password or a key only where there is none (`ensure` in a script)"
            }
            Self::Forced => "remove finalizers only after a wait has expired",
            Self::Race => {
                "let the write hold only for the version that was read, and decide again after a conflict (`update`, or `delete_all` in a script); create what was absent, and do not apply it"
            }
            Self::NeverMade => {
                "let the hook pass over what is missing (`optional: true` in a step, a `get` first in a script)"
            }
        }
    }
}
