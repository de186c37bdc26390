//! A `where` on a field that does not exist neither passes every object nor meets a wait.

use serde_json::{Value, json};

use crate::harness::*;

fn custom(kind: &str, name: &str, spec: Value) -> Value {
    config_map(
        name,
        json!({"apiVersion": "contract.test/v1", "kind": kind, "spec": spec}),
    )
}

/// The CRD of Gizmos has a schema, and that of Widgets allows anything.
fn objects() -> Vec<Value> {
    let claim = json!({
        "kind": "PersistentVolumeClaim",
        "metadata": {"labels": {"year": "2024"}},
        "spec": {"storageClassName": "a", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    });
    vec![
        yaml_file("tests/contract/gizmos.yaml").remove(0),
        yaml_file("tests/contract/objects.yaml").remove(0),
        config_map("first", json!({})),
        config_map("kept", claim),
        custom("Gizmo", "kept", json!({"parts": [{"name": "a"}]})),
        custom("Widget", "kept", json!({"inner": {"mode": "a"}})),
    ]
}

fn step(verb: &str, resource: &str, test: Value) -> Value {
    let mut step = json!({verb: {"resource": resource, "all": true, "where": [test]}});
    if verb == "wait" {
        step[verb]["until"] = "absent".into();
        step[verb]["timeout"] = "100ms".into();
    }
    step
}

#[test]
fn a_misspelt_field_fails_alike_on_a_cluster_in_a_dry_run_and_in_memory() {
    let (lab, scratch) = (lab::borrow(), Scratch::new());
    lab.create_all(&objects());
    lab::until("the schema to be published", || {
        let (_, document) = lab.call("GET", "/openapi/v3/apis/contract.test/v1", &Value::Null);
        document.to_string().contains("colour").then_some(())
    });
    let dump = scratch.objects(&objects());
    let everywhere = |step: Value| {
        let run = || steps(json!([step]));
        [
            run().on(lab.kubeconfig()),
            run().on(lab.kubeconfig()).arg("--dry-run"),
            run().arg("--objects").arg(&dump),
        ]
    };
    for (resource, slip, right, complaint) in [
        (
            "persistentvolumeclaims",
            json!(["spec", "storageClasName"]),
            json!(["spec", "storageClassName"]),
            "the schema of persistentvolumeclaims lacks; [spec] has accessModes, ",
        ),
        (
            "gizmos.contract.test",
            json!(["spec", "parts", 0, "nmae"]),
            json!(["spec", "parts", 0, "name"]),
            "[spec, parts, 0] has colour, name, size",
        ),
        (
            "widgets.contract.test",
            json!(["spec", "inner.mode"]),
            json!(["spec", "inner", "mode"]),
            "no object in scope has; write `[spec, inner, mode]`",
        ),
    ] {
        let delete = |field| step("delete", resource, json!({"field": field, "notIn": ["a"]}));
        let wait = |field| step("wait", resource, json!({"field": field, "in": ["a"]}));
        for run in [delete(&slip), wait(&slip)]
            .into_iter()
            .flat_map(everywhere)
        {
            run.exits(1).says(complaint).hides("deleted");
        }
        for run in everywhere(delete(&right)) {
            run.exits(0).hides("deleted");
        }
        for run in everywhere(wait(&right)) {
            run.exits(1).says("expired");
        }
    }
}

fn in_memory(list: Value) -> Ended {
    let scratch = Scratch::new();
    let dump = scratch.objects(&objects());
    steps(list).arg("--objects").arg(dump).run()
}

#[test]
fn a_field_that_the_schema_lacks_fails_before_the_first_step() {
    let with = |key: &str| {
        let test = json!({"field": ["spec", key], "in": ["b"]});
        in_memory(json!([
            {"delete": {"resource": "configmaps", "name": "first"}},
            step("delete", "persistentvolumeclaims", test),
        ]))
    };
    with("volumeName").exited(0).says("ConfigMap shop/first");
    with("volume")
        .exited(1)
        .says("step 2: `where` tests [spec, volume]")
        .hides("ConfigMap shop/first");
}

#[test]
fn a_field_that_may_be_missing_and_a_scope_with_no_object_are_no_slips() {
    for field in [
        json!(["spec", "volumeName"]),
        json!(["metadata", "labels", "a"]),
    ] {
        let test = json!({"field": field, "notIn": ["b"]});
        in_memory(json!([step("delete", "persistentvolumeclaims", test)]))
            .exited(0)
            .says("deleted PersistentVolumeClaim shop/kept");
    }
    let test = json!({"field": ["spec", "anything"], "notIn": ["b"]});
    let mut elsewhere = step("delete", "widgets.contract.test", test);
    elsewhere["delete"]["namespace"] = "other".into();
    in_memory(json!([elsewhere])).exited(0);
}

#[test]
fn a_value_to_keep_that_is_of_the_wrong_type_fails() {
    let keeping = |year: Value| {
        let test = json!({"field": ["metadata", "labels", "year"], "notIn": [year]});
        in_memory(json!([step("delete", "persistentvolumeclaims", test)])).hides("deleted")
    };
    keeping(json!("2024")).exited(0);
    keeping(json!(2024)).exited(1).says("is of type string");

    let with_no_schema = |kept: Value| {
        let test = json!({"field": ["spec", "inner", "mode"], "notIn": kept});
        in_memory(json!([step("delete", "widgets.contract.test", test)])).hides("deleted")
    };
    with_no_schema(json!([1, "a"])).exited(0);
    with_no_schema(json!([1]))
        .exited(1)
        .says("is of type string");
}
