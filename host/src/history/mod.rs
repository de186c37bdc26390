//! Reading the records in a cluster.

pub mod ledgers;
pub mod listing;
pub mod run;
