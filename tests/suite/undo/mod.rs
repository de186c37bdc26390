//! `windlass undo`.

mod any_script;
mod ledgers;
mod objects;
mod recorded;
mod strangers;
