//! What can be done to a release, and which hooks run then.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::Serialize;

/// What a [`Rehearsal`](crate::Rehearsal) plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Operation {
    /// `helm install`.
    Install,
    /// `helm upgrade`.
    Upgrade,
    /// `helm rollback`, to the chart that is given.
    Rollback,
    /// `helm uninstall`.
    Uninstall,
    /// A sync by Argo CD, which runs the hooks of both an install and an upgrade.
    Sync,
    /// `helm test`.
    Test,
}

impl Operation {
    /// Every operation.
    pub const ALL: &[Self] = &[
        Self::Install,
        Self::Upgrade,
        Self::Rollback,
        Self::Uninstall,
        Self::Sync,
        Self::Test,
    ];

    /// Its word on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Install => "install",
            Self::Upgrade => "upgrade",
            Self::Rollback => "rollback",
            Self::Uninstall => "uninstall",
            Self::Sync => "sync",
            Self::Test => "test",
        }
    }

    /// The phases whose hooks run before the chart's own objects are applied or deleted.
    pub(crate) fn phases_before(self) -> &'static [&'static str] {
        match self {
            Self::Install => &["pre-install"],
            Self::Upgrade => &["pre-upgrade"],
            Self::Rollback => &["pre-rollback"],
            Self::Uninstall => &["pre-delete"],
            Self::Sync => &["pre-install", "pre-upgrade"],
            Self::Test => &["test", "test-success"],
        }
    }

    /// The phases whose hooks run after the chart's own objects are applied or deleted.
    pub(crate) fn phases_after(self) -> &'static [&'static str] {
        match self {
            Self::Install => &["post-install"],
            Self::Upgrade => &["post-upgrade"],
            Self::Rollback => &["post-rollback"],
            Self::Uninstall => &["post-delete"],
            Self::Sync => &["post-install", "post-upgrade"],
            Self::Test => &[],
        }
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Operation {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|known| known.name() == name);
        found.copied().ok_or_else(|| {
            format!("{name:?} is not install, upgrade, rollback, uninstall, sync or test")
        })
    }
}
