//! The guest for Cozystack's `kubernetes` chart, whose behaviour it follows.

use windlass_sdk::prelude::*;

fn guest() -> Guest {
    Guest::new("kubernetes").task(Task::helper(
        "node-groups",
        "Prints the effective node groups",
        |_| Ok(Needs::new()),
        node_groups,
    ))
}

fn node_groups(input: &Input) -> Result<Output> {
    let declared = &input.values["nodeGroups"];
    let none = declared.is_null() || *declared == json!({});
    let built_in = || json!({cozystack_node_group::NAME: cozystack_node_group::built_in()});
    Ok(Output::value(if none { built_in() } else { declared.clone() }))
}

windlass_sdk::export!(guest);
