//! The store refuses the writes that a real apiserver refuses, and gives a new object the status that the server does.

use serde_json::{Value, json};

use crate::harness::*;

/// An effect, and the reason that it is to end with.
type Step = (Value, String);

#[test]
fn the_store_takes_and_refuses_what_the_server_does() {
    let script = yaml_file("tests/contract/validity.yaml").remove(0);
    let mut steps = Vec::new();
    for (resource, cases) in script["cases"].as_object().unwrap() {
        for (number, case) in items(cases).iter().enumerate() {
            steps.extend(steps_of(resource, number, case));
        }
    }
    let batches: Vec<_> = steps.iter().map(|(effect, _)| [effect]).collect();
    let (scratch, lab) = (Scratch::new(), lab::borrow());
    let objects = items(&script["objects"]);
    lab.create_all(objects);
    lab::until("the schema to be published", || {
        let (_, document) = lab.call("GET", "/openapi/v3/apis/strict.test/v1", &Value::Null);
        document["components"]["schemas"]
            .get("test.strict.v1.Dial")
            .map(drop)
    });

    let run = || scratch.raw(None, json!(batches));
    let on_lab = || run().arg(scratch.no_ceiling()).on(lab.kubeconfig());
    let in_memory = run().words(format!("--objects {}", scratch.objects(objects)));
    let [in_memory, dry, live] =
        [in_memory, on_lab().arg("--dry-run"), on_lab()].map(|run| run.exits(0));

    let mut wrong = Vec::new();
    let real = live.answers();
    for (what, ended) in [("live", live), ("in memory", in_memory), ("dry", dry)] {
        let (answers, reasons) = (ended.answers(), ended.reasons());
        assert_eq!(answers.len(), steps.len());
        for (index, (effect, expected)) in steps.iter().enumerate() {
            let answer = &answers[index];
            if reasons[index] != *expected || assigned(answer) != assigned(&real[index]) {
                wrong.push(format!("{what}: {effect} gives {answer}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_crd_remembers_its_stored_versions_as_on_the_server() {
    let version = |name: &str, storage: bool| {
        let schema = json!({"openAPIV3Schema": {"type": "object"}});
        json!({"name": name, "served": true, "storage": storage, "schema": schema})
    };
    let crd = json!({"resource": "customresourcedefinitions.apiextensions.k8s.io", "name": "tins.stored.test"});
    let spec = json!({
        "group": "stored.test",
        "scope": "Cluster",
        "names": {"plural": "tins", "kind": "Tin"},
        "versions": [version("v1", true)],
    });
    let serve = |versions| {
        write(
            crd.clone(),
            json!({"merge": {"spec": {"versions": versions}}}),
        )
    };
    let established = json!({"of": crd, "until": {"present": [{"condition": "Established"}]}});
    let batches = json!([
        [write(crd.clone(), json!({"create": {"spec": spec}}))],
        [{"wait": {"targets": [established], "timeoutMs": 30_000}}],
        [serve(json!([version("v1", false), version("v2", true)]))],
        [serve(json!([version("v2", true)]))],
        [{"get": crd}],
    ]);
    let (scratch, lab) = (Scratch::new(), lab::borrow());
    let run = || scratch.raw(None, batches.clone());
    let dump = scratch.objects(&[config_map("a", json!({}))]);
    let live = run().arg(scratch.no_ceiling()).on(lab.kubeconfig());
    for run in [run().words(format!("--objects {dump}")), live] {
        let ended = run.exits(0);
        assert_eq!(ended.reasons(), ["ok", "ok", "ok", "Invalid", "ok"]);
        let status = &ended.answers()[4]["ok"]["status"];
        assert_eq!(status["storedVersions"], json!(["v1", "v2"]));
        assert_eq!(status["acceptedNames"]["kind"], "Tin");
    }
}

fn steps_of(resource: &str, number: usize, case: &Value) -> Vec<Step> {
    let (reason, case) = case.as_object().unwrap().iter().next().unwrap();
    let name = case
        .get("name")
        .cloned()
        .unwrap_or(json!(format!("case-{number}")));
    let to = json!({"resource": resource, "namespace": "shop", "name": name});
    let mut writes = vec![write(to.clone(), json!({"create": case["create"]}))];
    if let Some(status) = case.get("status") {
        let mut to = to.clone();
        to["subresource"] = "status".into();
        writes.push(write(to, json!({"merge": {"status": status}})));
    }
    if let Some(patch) = case.get("merge") {
        writes.push(write(to.clone(), json!({"merge": patch})));
    }
    let mut steps: Vec<Step> = writes.into_iter().map(|it| (it, "ok".into())).collect();
    steps.last_mut().unwrap().1.clone_from(reason);
    if reason == "ok" {
        steps.push((json!({"get": to}), "ok".into()));
    }
    steps
}

/// The status of the object in an answer, and whether it has a time of creation.
fn assigned(answer: &Value) -> (&Value, bool) {
    let object = &answer["ok"];
    (
        &object["status"],
        object["metadata"]["creationTimestamp"].is_string(),
    )
}
