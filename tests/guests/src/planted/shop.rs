//! What the planted tasks share. Their objects are in `cluster.yaml`.

use windlass_sdk::prelude::*;

pub const DONE: Field = Field::annotation("done");
pub const COLOUR: Field = Field::at("/data/colour");
pub const FINALIZERS: Field = Field::at("/metadata/finalizers");

pub fn hook(name: &'static str, bug: &'static str, run: fn(&Input) -> Result) -> Task {
    Task::hook(name, bug, needs, run)
}

pub fn needs(input: &Input) -> Result<Needs> {
    Ok(Needs::new()
        .allow(&[Get, List, Watch, Create, Patch, Delete], &maps(input))
        .wait(Bound::seconds(1)))
}

pub fn maps(input: &Input) -> Objects {
    Objects::of("configmaps").within(&input.namespace)
}

pub fn is_mended(input: &Input) -> bool {
    input.values["mended"] == true
}

/// Sends a write, of which the object may be gone.
pub fn send(write: Write) -> Result {
    send_each([write]).strict()
}

/// Sends writes at once, and never decides again after a conflict.
pub fn send_each(writes: impl IntoIterator<Item = Write>) -> Tally {
    let writes: Vec<Write> = writes.into_iter().collect();
    let answers = windlass_sdk::send_all(&writes).into_iter();
    answers
        .filter_map(|answer| answer.optional().err())
        .collect()
}

/// Creates a ConfigMap, unless there is one.
pub fn ensure(map: &Objects, data: Value) -> Result {
    match map.create(json!({"data": data})).send() {
        Err(error) if error.reason != Reason::Conflict => Err(error.into()),
        _ => Ok(()),
    }
}
