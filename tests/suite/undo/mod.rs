//! `windlass undo`.

mod any_script;
mod ledgers;
mod objects;
mod owners;
mod recorded;
mod strangers;
