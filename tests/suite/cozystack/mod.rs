//! `examples/cozystack` through real Helm, with each Job under its own account. `charts` and `tenant` are its tools.

pub mod charts;
mod child_chart;
mod hand_over;
mod migrations;
mod new_cluster;
mod rehearsal;
mod tenant;
