//! Any script of updates and creates, and then its undo, give the first cluster back.

use proptest::prelude::*;
use serde_json::{Value, json};
use windlass::{Call, Cluster, Undo, Values};

use crate::harness::*;

/// A built-in kind, and a custom one that holds any JSON: each with its `apiVersion`, its kind and its list.
const KINDS: [[&str; 4]; 2] = [
    [
        "configmaps",
        "v1",
        "ConfigMap",
        "/api/v1/namespaces/shop/configmaps",
    ],
    [
        "issuers.cert-manager.io",
        "cert-manager.io/v1",
        "Issuer",
        "/apis/cert-manager.io/v1/namespaces/shop/issuers",
    ],
];

const SCRIPT: &str = r#"
def act(objects, verb, name, fields):
    def replace(object):
        for key in ["data", "spec"]:
            object.pop(key, None)
        object["metadata"]["labels"] = fields["metadata"]["labels"]
        object.update({key: value for key, value in fields.items() if key != "metadata"})

    whole = dict(fields, metadata = dict(fields["metadata"], name = name))
    if verb == "update_all":
        objects.update_all(replace)
    elif verb == "apply":
        objects.apply(whole, force = True)
    elif verb == "create":
        objects.create(whole)
    elif verb == "update":
        objects.update(name, replace)
    else:
        objects.patch(name, fields)
"#;

fn texts(with_nulls: bool) -> impl Strategy<Value = Value> {
    let text = prop::option::weighted(if with_nulls { 0.7 } else { 0.999 }, "[xy]");
    prop::collection::btree_map("[abc]", text, 0..3).prop_map(move |mut map| {
        map.retain(|_, value| with_nulls || value.is_some());
        json!(map)
    })
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop::sample::select(vec![
        json!(null),
        json!(0),
        json!(false),
        json!("x"),
        json!([]),
        json!([1, {"a": null}]),
    ]);
    let map = |inner| prop::collection::btree_map("[ab/]", inner, 0..3).prop_map(|map| json!(map));
    map(leaf.prop_recursive(2, 8, 3, map).boxed())
}

/// The index of a kind, and fields for an object of it.
fn any_fields(with_nulls: bool) -> impl Strategy<Value = (usize, Value)> {
    (
        0..KINDS.len(),
        texts(with_nulls),
        texts(with_nulls),
        any_json(),
    )
        .prop_map(|(kind, labels, data, spec)| {
            let (key, value) = [("data", data), ("spec", spec)][kind].clone();
            (kind, json!({"metadata": {"labels": labels}, key: value}))
        })
}

/// The line for a verb, on the object of this name.
fn any_line() -> impl Strategy<Value = (&'static str, String, (usize, Value))> {
    let verb = prop::sample::select(&["patch", "patch", "update", "update_all", "apply"][..]);
    verb.prop_flat_map(|verb| (Just(verb), "[pqr]", any_fields(verb == "patch")))
}

/// All of each object that a client can set.
fn content(lab: &lab::Lab) -> Vec<Value> {
    let mut objects = Vec::new();
    for [.., list] in KINDS {
        for object in items(&lab.get(list)["items"]) {
            let metadata =
                ["name", "uid", "labels", "annotations"].map(|key| &object["metadata"][key]);
            objects.push(json!([metadata, object["data"], object["spec"]]));
        }
    }
    objects
}

#[test]
fn random_updates_and_creates_and_their_undo_give_the_first_cluster_back() {
    crate::script::compile_once();
    let (lab, scratch, loader) = (lab::borrow(), Scratch::new(), loader());
    lab.namespace("shop");
    let guest = loader.bundled("script").unwrap();
    let run = |call: Call| lab::RUNTIME.block_on(call.run(Cluster::live(lab.client())));
    let recording = scratch.path("run.jsonl");
    let allow = KINDS.map(|[resource, ..]| json!({"resource": resource, "verbs": ["*"]}));

    let first = prop::collection::btree_map("[pq]", any_fields(false), 1..3);
    for_some(
        60,
        (first, prop::collection::vec(any_line(), 1..7)),
        |(first, lines)| {
            let mut existing = Vec::new();
            for [.., list] in KINDS {
                lab.call("DELETE", list, &Value::Null);
            }
            for (name, (kind, fields)) in first {
                let mut object = config_map(
                    &name,
                    json!({"apiVersion": KINDS[kind][1], "kind": KINDS[kind][2]}),
                );
                object["metadata"]["labels"] = fields["metadata"]["labels"].clone();
                let key = ["data", "spec"][kind];
                object[key] = fields[key].clone();
                lab.create_all(&[object]);
                existing.push((kind, name));
            }
            let before = content(&lab);

            let mut text = format!("{SCRIPT}\ndef main():\n");
            for (mut verb, name, (kind, fields)) in lines {
                if verb != "update_all" && !existing.contains(&(kind, name.clone())) {
                    verb = if verb == "apply" { verb } else { "create" };
                    existing.push((kind, name.clone()));
                }
                text += &format!(
                    "    act(kube('{}'), '{verb}', '{name}', json.decode('{fields}'))\n",
                    KINDS[kind][0]
                );
            }
            scratch.file("main.star", &text);
            let values = Values::new().merge(json!({"script": "main.star", "allow": allow}))?;
            let call = Call::hook(&guest, "run")
                .namespace("shop")
                .values(values)
                .files(scratch.path(""));
            let ran = run(call.record(&recording))?;
            prop_assert!(ran.is_clean(), "{ran}\n{text}");

            let undo = Undo::read(&recording)?;
            let call = undo.call(&loader)?;
            let undone = run(call.clone())?;
            prop_assert!(undone.is_clean(), "{undone}\n{undo}\n{text}");
            prop_assert_eq!(content(&lab), before, "{}\n{}", undo, text);
            let again = run(call)?;
            prop_assert!(
                again.is_clean() && again.writes == 0,
                "{again}\n{undo}\n{text}"
            );
            Ok(())
        },
    );
}
