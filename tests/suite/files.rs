//! The files and flags that kubectl and Helm take.

use serde_json::{Value, json};

use crate::harness::*;

fn delete_all(objects: &str) -> Program {
    steps(json!([{"delete": {"resource": "configmaps", "all": true}}]))
        .words(format!("--objects {objects}"))
}

fn without_type(name: &str) -> Value {
    json!({"metadata": {"name": name, "namespace": "shop"}})
}

#[test]
fn every_form_of_a_list_holds_its_objects() {
    let scratch = Scratch::new();
    let [a, b] = ["a", "b"].map(|name| config_map(name, json!({})));
    let list = |kind, items| json!({"apiVersion": "v1", "kind": kind, "items": items});
    for text in [
        format!("{a}\n{b:#}"),
        json!([a, b]).to_string(),
        list("List", json!([a, list("List", json!([b]))])).to_string(),
        list("ConfigMapList", json!([a, without_type("b")])).to_string(),
        format!("{a}\n---\n{}\n---\n{b}", list("PodList", json!(null))),
    ] {
        delete_all(&scratch.file("dump.json", text))
            .exits(0)
            .says("shop/a")
            .says("shop/b");
    }
    let untyped = list("List", json!([a, without_type("b")]));
    delete_all(&scratch.file("dump.json", untyped.to_string()))
        .exits(2)
        .says("dump.json:1, item 2: this is no Kubernetes object");
}

#[test]
fn what_cluster_info_dumps_is_read() {
    let lab = shop_with(json!({}));
    let scratch = Scratch::new();
    let kubectl = |arguments: &str| client("kubectl", arguments).on(lab.kubeconfig()).exits(0);
    kubectl("create deployment web -n shop --image example.org/web:1");
    for format in ["json", "yaml"] {
        let dump = scratch.path(format);
        kubectl(&format!(
            "cluster-info dump --namespaces shop --output-directory {dump} -o {format}"
        ));
        steps(json!([{"delete": {"resource": "deployments.apps", "all": true}}]))
            .words(format!("--objects {dump}"))
            .exits(0)
            .says("shop/web");
    }
}

#[test]
fn a_folder_must_hold_something_besides_kustomizes_own_files() {
    let scratch = Scratch::new();
    let folder = scratch.path("base");
    scratch.file("base/kustomization.yaml", "resources: [A.YML]");
    scratch.file(
        "base/part/Kustomization.yml",
        "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component}",
    );
    scratch.file("base/a.txt", config_map("a", json!({})).to_string());
    delete_all(&folder)
        .exits(2)
        .says("base: no .yaml, .yml or .json file");

    scratch.file("base/A.YML", config_map("a", json!({})).to_string());
    scratch.file(
        "base/own/kustomization.yaml",
        config_map("b", json!({})).to_string(),
    );
    delete_all(&folder)
        .exits(0)
        .says("shop/a")
        .says("shop/b")
        .hides("warning");
}

#[test]
fn an_empty_dump_gets_a_warning() {
    let scratch = Scratch::new();
    for text in ["", "{apiVersion: v1, kind: List, items: []}"] {
        let dump = scratch.file("dump.yaml", text);
        let message = format!("{dump} holds no object");
        delete_all(&dump)
            .exits(0)
            .says(&format!("warning: {message}"));
        assert_eq!(
            delete_all(&dump).words("-o json").exits(0).events()[0],
            json!({"v": 1, "event": "warning", "message": message})
        );
    }
}

#[test]
fn values_are_what_helm_makes_of_the_same_flags() {
    let scratch = Scratch::new();
    scratch.file(
        "chart/Chart.yaml",
        "{apiVersion: v2, name: c, version: 1.0.0}",
    );
    scratch.file(
        "chart/templates/values.yaml",
        "values: {{ toJson .Values }}",
    );
    scratch.file(
        "values.yaml",
        "list: [\n  1, 0x10\n]\ntext: \"a\nb\"# c\ntagged: !own 1\n",
    );
    scratch.file("key.pem", "\u{feff}one,\r\ntwo\n");
    let flags = r"--set-literal a=1,b=\2 --set-file a=key.pem,c={key.pem,-},d=key.pem --set-string d=x,e=1 --set e=2,f[0]=1,f[0].g=2 --set-json h=2.0 -f values.yaml";
    let given = |program: Program| {
        program
            .words(flags)
            .within(scratch.path(""))
            .input("piped")
            .exits(0)
    };

    let theirs = given(client("helm", "template chart")).stdout;
    given(windlass("render kubernetes node-groups --record run.jsonl"));
    let recording = std::fs::read_to_string(scratch.path("run.jsonl")).unwrap();
    let header = &yaml(&recording)[0];
    assert_eq!(
        header.pointer("/header/input/values"),
        Some(&yaml(&theirs)[0]["values"]),
        "{header}"
    );
}

#[test]
fn a_file_for_a_value_must_be_text_and_is_never_overwritten() {
    let scratch = Scratch::new();
    let with = |file: &str| {
        windlass(format!(
            "render kubernetes node-groups --set-file a.b={file}"
        ))
    };
    with("absent")
        .exits(2)
        .says("--set-file: a.b: absent: No such file");
    with(&scratch.file("binary", b"\xff"))
        .exits(2)
        .says("not UTF-8");
    let text = scratch.file("text", "x");
    with(&text)
        .words(format!("--record {text}"))
        .exits(2)
        .says("would be overwritten");
    with(&text).exits(0);
}

#[test]
fn a_ceiling_has_the_limit_of_a_values_file() {
    let scratch = Scratch::new();
    let with = |bytes| {
        let ceiling = scratch.file("allow.yaml", "#".repeat(bytes));
        windlass(format!("render kubernetes node-groups --allow {ceiling}"))
    };
    with(16 << 20).exits(0);
    with((16 << 20) + 1).exits(2).says("limit of 16 MiB");
}

#[test]
fn a_limit_on_address_space_is_met_or_named() {
    let within = |mib: u32, command: &str| {
        client("sh", "-c")
            .arg(format!("ulimit -v {} && windlass {command}", mib << 10))
            // Each thread takes addresses, and their number would depend on the machine.
            .env("RAYON_NUM_THREADS", "1")
            .env("MALLOC_ARENA_MAX", "1")
    };
    let render = "render kubernetes node-groups";
    within(2000, render).exits(0).says("md0:");
    let ended = within(160, render)
        .run()
        .says("limited to 160 MiB (ulimit -v)");
    assert_ne!(ended.status, Some(0));
}

#[test]
fn the_last_line_of_a_file_of_objects_ends_as_it_does_for_kubectl() {
    let (lab, scratch) = (shop_with(json!({})), Scratch::new());
    let unended = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b, namespace: shop}\ndata:\n  k: |\n    x";
    let file = scratch.file("b.yaml", unended);
    let stored = || lab.get("/api/v1/namespaces/shop/configmaps/b")["data"]["k"].clone();
    let kubectl = |verb| client("kubectl", format!("{verb} -f {file}")).on(lab.kubeconfig());
    kubectl("create").exits(0);
    let by_kubectl = stored();
    kubectl("delete").exits(0);

    steps(json!([{"apply": {"files": ["b.yaml"]}}]))
        .words(format!("--files {}", scratch.path("")))
        .on(lab.kubeconfig())
        .exits(0);
    assert_eq!(stored(), by_kubectl);

    let test = json!({"field": ["data", "k"], "in": [by_kubectl]});
    steps(json!([{"delete": {"resource": "configmaps", "all": true, "where": [test]}}]))
        .words(format!("--objects {file}"))
        .exits(0)
        .says("shop/b");
}
