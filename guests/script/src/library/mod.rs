//! Every name that a script can use without defining it.

mod control;
mod encodings;
mod host;
mod probe;
mod quantity;
mod ran;
pub mod text;
mod tls;
mod yaml;

use std::sync::LazyLock;

use serde_json::{Map, Value};
use starlark::environment::{Globals, GlobalsBuilder, LibraryExtension};
use windlass_sdk::Input;

use crate::kube;

/// The names that are the same in every run. They are slow to make, so `prepare` has that done when the guest is built.
pub static FUNCTIONS: LazyLock<Globals> = LazyLock::new(|| {
    let extensions = [
        LibraryExtension::Json,
        LibraryExtension::SetType,
        LibraryExtension::StructType,
    ];
    GlobalsBuilder::extended_by(&extensions)
        .with(kube::methods::globals)
        .with(control::globals)
        .with(encodings::globals)
        .with(host::globals)
        .with(ran::globals)
        .with(probe::globals)
        .with(quantity::globals)
        .with(text::globals)
        .with_namespace("base64", encodings::base64)
        .with_namespace("random", host::random)
        .with_namespace("time", host::time)
        .with_namespace("tls", tls::tls)
        .with_namespace("yaml", yaml::yaml)
        .build()
});

pub fn globals(input: &Input, values: &Map<String, Value>) -> Globals {
    let mut builder = GlobalsBuilder::new();
    for (name, function) in FUNCTIONS.iter() {
        builder.set(name, function);
    }
    builder.set("release", input.release.as_str());
    builder.set("namespace", input.namespace.as_str());
    builder.set("values", values);
    builder.set("dry_run", input.dry_run);
    builder.build()
}
