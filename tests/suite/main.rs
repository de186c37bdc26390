//! The one integration-test binary. `harness` and `kubelet` are its tools, and every other module is a subject.

mod bad_input;
mod cache;
mod cases;
mod contract;
mod embedding;
mod habits;
mod harness;
mod helm;
mod jobs;
mod kubelet;
mod migrations;
mod own_guest;
mod recordings;
mod removal;
mod requests;
mod sandbox;
mod sweep;
mod waits;
