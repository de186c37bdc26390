//! Which fields a write would change, and whether a rule's paths cover them.

use serde_json::Value;

use crate::effect::Action;
use crate::object::{self, Path};

/// The first field that `action` would change outside `allowed`.
pub fn first_outside(action: &Action, allowed: &[String]) -> Option<String> {
    let allowed: Vec<Path> = allowed.iter().map(|pointer| object::parse_pointer(pointer)).collect();
    let outside = |path: &Path| !allowed.iter().any(|allowed| covers(allowed, path));
    touched(action)
        .into_iter()
        .find(outside)
        .map(|path| if path.is_empty() { "/".into() } else { object::pointer(&path) })
}

fn touched(action: &Action) -> Vec<Path> {
    match action {
        Action::Delete(_) => Vec::new(),
        Action::JsonPatch(operations) => object::items(operations).iter().flat_map(touched_by).collect(),
        // A null or a list replaces all that is below it, which is why only leaves inside a path pass.
        Action::Create(body) | Action::Merge(body) | Action::Apply(body) => {
            let names_it = |path: &Path, value: &Value| object::is_identity(path) && value.is_string();
            object::leaves(body)
                .into_iter()
                .filter(|(path, value)| !names_it(path, value))
                .map(|(path, _)| path)
                .collect()
        }
    }
}

/// The source of a copy counts too: it would carry a field that the task may not read into one that it may.
fn touched_by(operation: &Value) -> Vec<Path> {
    let kind = operation["op"].as_str().unwrap_or_default();
    let pointers = ["path", "from"].into_iter().filter(|_| kind != "test").filter_map(|key| operation[key].as_str());
    let paths = pointers.map(object::parse_pointer).map(|mut path| {
        // Adding or removing an item moves the items after it, so it changes the list.
        let is_item = path.last().is_some_and(|key| key == "-" || key.parse::<i64>().is_ok());
        if is_item && kind != "replace" {
            path.pop();
        }
        path
    });
    paths.collect()
}

fn covers(allowed: &[String], path: &[String]) -> bool {
    let Some((last, parents)) = allowed.split_last() else { return false };
    let ends_inside = |key: &String| last.strip_suffix('*').map_or(key == last, |prefix| key.starts_with(prefix));
    path.starts_with(parents) && path.get(parents.len()).is_some_and(ends_inside)
}
