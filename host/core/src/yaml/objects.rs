//! Kubernetes objects in files and folders.

use std::path::Path;

use serde_json::{Value, json};
use windlass_contract::limits;
use windlass_contract::object::{ObjectExt, unlisted, with_last_line_ended};

use crate::error::Error;
use crate::text;

use super::budget::Budget;
use super::document::{Document, Keeping};
use super::parse::documents_kept;

/// The bytes of a text that would take too much memory if it were parsed whole.
const LARGE: usize = 1 << 20;

/// The objects in a file of at most `limit` bytes, or in such files below a folder, with each list taken apart. Each
/// comes with its place.
pub fn objects_at(path: &Path, limit: usize) -> Result<Vec<(String, Value)>, Error> {
    let mut objects = Vec::new();
    each_object_at(path, limit, |place, object| objects.push((place, object)))?;
    Ok(objects)
}

/// As [`objects_at`], but hands over one object at a time, and keeps the others of a large file packed meanwhile.
pub fn each_object_at(
    path: &Path,
    limit: usize,
    mut take: impl FnMut(String, Value),
) -> Result<(), Error> {
    let mut has_read = false;
    for file in text::files_at(path, &["yaml", "yml", "json"])? {
        for document in documents_in(&file, limit)? {
            if file != path && is_for_kustomize(&file, &document.value) {
                continue;
            }
            has_read = true;
            let place = format!("{}:{}", file.display(), document.line);
            let mut items = objects_of(document).peekable();
            let mut number = 0;
            while let Some(item) = items.next() {
                number += 1;
                let place = if number > 1 || items.peek().is_some() {
                    format!("{place}, item {number}")
                } else {
                    place.clone()
                };
                if !item.is_object() {
                    return Err(Error::input(place, "this is no Kubernetes object"));
                }
                take(place, item);
            }
        }
    }
    if path.is_dir() && !has_read {
        return Err(Error::file(
            path,
            "no .yaml, .yml or .json file in this folder holds an object",
        ));
    }
    Ok(())
}

fn documents_in(file: &Path, limit: usize) -> Result<Vec<Document>, Error> {
    let text = with_last_line_ended(text::read_file(file, limit)?);
    let keeping = if text.len() > LARGE {
        Keeping::Packed
    } else {
        Keeping::Whole
    };
    let mut budget = Budget::new(limits::YAML_MEMORY);
    documents_kept(&text, file.display(), &mut budget, keeping)
}

fn objects_of(document: Document) -> Box<dyn Iterator<Item = Value>> {
    let Document {
        mut value, items, ..
    } = document;
    let was_packed = !items.is_empty();
    let items = items.into_iter().map(|item| item.unpack());
    if was_packed && value.is_array() {
        return Box::new(items.flat_map(unlisted));
    }
    // A later key `items` may have replaced the list.
    if was_packed && value["items"] == json!([]) {
        if value.kind().ends_with("List") {
            let alone = move |item| {
                let mut list = json!({"apiVersion": value.api_version(), "kind": value.kind()});
                list["items"] = Value::Array(vec![item]);
                unlisted(list)
            };
            return Box::new(items.flat_map(alone));
        }
        value["items"] = items.collect();
    }
    Box::new(unlisted(value).into_iter())
}

/// Flux's `Kustomization`, which is an object, is often kept under the same file name.
fn is_for_kustomize(file: &Path, document: &Value) -> bool {
    let is_so_named = file
        .file_stem()
        .is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"));
    let has_no_type = document.api_version().is_empty();
    document
        .api_version()
        .starts_with("kustomize.config.k8s.io/")
        || (is_so_named && has_no_type)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn objects(text: &str, keeping: Keeping, budget: usize) -> Result<Vec<Value>, Error> {
        let documents = documents_kept(text, "f", &mut Budget::new(budget), keeping)?;
        Ok(documents.into_iter().flat_map(objects_of).collect())
    }

    #[test]
    fn packed_objects_are_read_as_whole_ones_are() {
        for text in [
            "items: [{kind: A}, {kind: List, items: [{kind: B}]}]\nkind: List",
            "apiVersion: v1\nitems: [&a {n: 1.5}, {<<: *a, m: 2}]\nkind: PodList",
            "kind: A\n---\nkind: List\nitems: []\n---\n- kind: B\n- [{kind: C}]",
            "kind: Cart\nitems: [a, {b: [c]}]",
            "kind: Cart\nitems: &all [a]\ncopy: *all",
            "kind: Cart\nitems: [a]\nitems: b",
            "kind: List\nitems: [{kind: A}]\nitems: [{kind: B}]",
            r#"{"items": [{"kind": "A"}], "kind": "List"} [{"kind": "B"}] {"kind": "C"}"#,
        ] {
            let [packed, whole] =
                [Keeping::Packed, Keeping::Whole].map(|it| objects(text, it, 1 << 20).unwrap());
            assert!(!whole.is_empty());
            assert_eq!(packed, whole, "{text}");
        }
    }

    #[test]
    fn packed_objects_count_against_the_limit_as_their_text() {
        let object = "{kind: A, metadata: {name: a}}\n";
        let list = format!("kind: List\nitems:\n{}", format!("- {object}").repeat(100));
        for text in [list, format!("---\n{object}").repeat(100)] {
            assert_eq!(objects(&text, Keeping::Packed, 50_000).unwrap().len(), 100);
            assert!(objects(&text, Keeping::Whole, 50_000).is_err());
            assert!(objects(&text, Keeping::Packed, 10_000).is_err());
        }
    }
}
