//! `--real`: a test's cluster as etcd and kube-apiserver, with only the node and the controllers stood in for.

mod baseline;
mod controllers;
pub mod node;
pub mod site;
