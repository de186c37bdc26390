//! Whether a task went on past a failed write as if nothing had happened.

use windlass_contract::error::Reason;
use windlass_contract::write::{Action, Write};
use windlass_core::store::key::Key;

use crate::sweep::seen::{Seen, fields_set};

/// Whether the effect at this index is a write that failed, and that nothing later makes up for.
pub fn is_swallowed(effects: &[Seen], at: usize) -> bool {
    let seen = &effects[at];
    let (Some(write), Some(error)) = (seen.tasks_write(), &seen.error) else {
        return false;
    };
    let is_conflict = error.reason == Reason::Conflict;
    // "It exists already" is to a creation what "not found" is to a deletion.
    if error.reason.is_absence() || (is_conflict && matches!(write.action, Action::Create(_))) {
        return false;
    }
    let key = Key::at(&write.to);
    let a_look_settles_it = is_conflict || error.uncertain;
    !effects[at + 1..]
        .iter()
        .any(|later| match later.tasks_write() {
            Some(again) => later.writes_to(&key) && is_retry(write, again),
            None => a_look_settles_it && later.looks_at(&key),
        })
}

/// The first write of a run that was swallowed.
pub fn first(effects: &[Seen]) -> Option<usize> {
    (0..effects.len()).find(|at| is_swallowed(effects, *at))
}

/// Whether a later write to the same object tries to do what the failed one did.
fn is_retry(failed: &Write, later: &Write) -> bool {
    let deletes = |write: &Write| matches!(write.action, Action::Delete(_));
    if deletes(failed) || deletes(later) {
        return deletes(failed) && deletes(later);
    }
    let wanted = fields_set(failed);
    wanted.is_empty() || fields_set(later).iter().any(|set| wanted.contains(set))
}
