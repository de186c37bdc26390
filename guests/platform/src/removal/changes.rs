//! The writes that start a removal, one at a time so that the first failure is the last write.

use windlass_sdk::prelude::*;

use super::PROTECTION;
use super::inventory::Item;
use super::plan::Plan;
use crate::SUSPEND;

/// The changes that this run has made and not undone, oldest first.
#[derive(Default)]
pub struct Changes(Vec<(Change, Item)>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Resume,
    Unprotect,
    Delete,
}

impl Changes {
    pub fn make(&mut self, plan: &Plan) -> Result {
        let suspended = plan.releases.iter().filter(|release| release.suspended).map(|release| &release.item);
        let package = plan.package.as_ref().filter(|package| !package.is_terminating()).map(Item::from);
        let unowned = plan.releases.iter().filter(|release| release.needs_deleting).map(|release| &release.item);

        // Resuming comes first, because a resumed release may apply its labels again.
        self.step("resume releases", Change::Resume, suspended)?;
        self.step("lift protection", Change::Unprotect, &plan.losses.protected)?;
        self.step("delete", Change::Delete, package.iter().chain(unowned))
    }

    pub fn report_remaining(&self) {
        for (change, item) in &self.0 {
            report::problem(format!("this change remains: {item} was {}", change.done()));
        }
    }

    fn step<'a>(&mut self, name: &str, change: Change, items: impl IntoIterator<Item = &'a Item>) -> Result {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            report::step(name);
        }
        items.try_for_each(|item| match change.write(item).send() {
            Ok(_) => {
                self.0.push((change, item.clone()));
                Ok(())
            }
            Err(error) if error.is_absent() && change == Change::Delete => Ok(()),
            Err(error) if is_refusal(&error) => {
                self.undo();
                Err(Failure::new(format!("{item} could not be {}: {error}", change.done())))
            }
            // The removal may be under way, and a label or suspension put back would hang it or skip the uninstall.
            Err(error) => Err(Failure::new(format!("{item} may or may not have been {}: {error}", change.done()))),
        })
    }

    /// Goes back as far as it can, so that a package that stays also stays protected. Past a deletion there is no
    /// way back.
    fn undo(&mut self) {
        let reversals: Option<Vec<Write>> = self.0.iter().map(|(change, item)| change.reversal(item)).collect();
        for (index, reversal) in reversals.unwrap_or_default().iter().enumerate().rev() {
            if reversal.send().optional().map_err(report::problem).is_ok() {
                self.0.remove(index);
            }
        }
    }
}

impl Change {
    fn write(self, item: &Item) -> Write {
        let write = match self {
            Self::Resume => item.address.patch(SUSPEND.set(false)),
            Self::Unprotect => item.address.patch(PROTECTION.remove()),
            Self::Delete => item.address.delete(),
        };
        write.if_uid(&item.uid)
    }

    fn reversal(self, item: &Item) -> Option<Write> {
        let patch = match self {
            Self::Resume => SUSPEND.set(true),
            Self::Unprotect => PROTECTION.set("true"),
            Self::Delete => return None,
        };
        Some(item.address.patch(patch).if_uid(&item.uid))
    }

    fn done(self) -> &'static str {
        match self {
            Self::Resume => "resumed",
            Self::Unprotect => "stripped of its protection",
            Self::Delete => "deleted",
        }
    }
}

/// Whether the write is known not to have happened.
fn is_refusal(error: &Error) -> bool {
    error.is_absent() || matches!(error.reason, Reason::Forbidden | Reason::Denied | Reason::Conflict | Reason::Invalid)
}
