//! Tasks that write through the SDK, as a guest's author would.

use windlass_sdk::prelude::*;

const WIDGETS: Objects = Objects::of("widgets.contract.test");
const FIRST_HOST: Field = Field::at("/spec/rules/0/host");

pub fn tasks() -> [Task; 3] {
    [
        Task::hook(
            "doubtful-write",
            "Adds a key to the ConfigMap `a`, and says whether a failure leaves any doubt",
            |input| Ok(Needs::new().allow(&[Patch], &map(input))),
            doubtful_write,
        ),
        Task::hook(
            "three-writes",
            "Patches the ConfigMap `a` twice and deletes it, all from one read",
            |input| Ok(Needs::new().allow(&[Get, Patch, Delete], &map(input))),
            three_writes,
        ),
        Task::hook(
            "set-first-host",
            "Sets a field of a list's item, under a grant for that field alone",
            |_| Ok(Needs::new().allow_update(&WIDGETS, &[FIRST_HOST])),
            |_| WIDGETS.update(|_| Some(FIRST_HOST.set("new"))).strict(),
        ),
    ]
}

fn map(input: &Input) -> Objects {
    Objects::of("configmaps")
        .within(&input.namespace)
        .named("a")
}

fn doubtful_write(input: &Input) -> Result {
    let write = map(input).json_patch(json!([{"op": "add", "path": "/data", "value": {"k": "v"}}]));
    if let Err(error) = write.send() {
        report::info(format!(
            "{:?}, uncertain: {}",
            error.reason, error.uncertain
        ));
    }
    Ok(())
}

fn three_writes(input: &Input) -> Result {
    let map = map(input)
        .get()?
        .ok_or_else(|| Failure::new("there is no ConfigMap"))?;
    let writes = [
        map.patch(Field::at("/data/first").set("1")),
        map.patch(Field::at("/data/second").set("2")),
    ];
    for answer in windlass_sdk::send_all(&writes) {
        answer?;
    }
    map.delete().send()?;
    Ok(())
}
