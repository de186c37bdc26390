//! The example chart and the post-renderer, with real Helm and kustomize.

use std::sync::LazyLock;

use lab::Lab;
use serde_json::{Value, json};

use crate::chart::{Chart, Helm};
use crate::harness::*;
use crate::kubelet::alongside;

pub static SHOP: LazyLock<String> = LazyLock::new(|| built("examples/guest"));

/// A call of the example's helper, which reads only the ConfigMap `demo-layout`.
fn call() -> String {
    format!(
        "apiVersion: windlass.dev/v1\nkind: Helper\nmetadata: {{name: layout, namespace: shop}}\n\
         spec: {{guest: {}, task: layout, release: demo, values: {{shards: 2}}}}\n",
        *SHOP
    )
}

pub fn helm(lab: &Lab, home: &Scratch, arguments: impl std::fmt::Display) -> Program {
    let folders = ["HELM_DATA_HOME", "HELM_CONFIG_HOME", "HELM_CACHE_HOME"];
    folders
        .iter()
        .fold(client("helm", arguments), |helm, name| {
            helm.env(name, home.path(name))
        })
        .on(lab.kubeconfig())
}

fn data(lab: &Lab, name: &str) -> Value {
    lab.get(&format!("/api/v1/namespaces/shop/configmaps/{name}"))["data"].take()
}

pub fn claim(name: &str) -> Value {
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    config_map(name, json!({"kind": "PersistentVolumeClaim", "spec": spec}))
}

/// The path of a copy of `examples/chart`, with its guest and the library.
pub fn example_chart(home: &Scratch) -> String {
    let chart = home.path("chart");
    client("cp", format!("-r examples/chart {chart}")).exits(0);
    std::fs::copy(&*SHOP, home.path("chart/shop.wasm")).unwrap();
    windlass(format!("init {chart}")).exits(0);
    chart
}

#[test]
fn the_example_chart_installs_migrates_and_uninstalls_with_helm_4() {
    let (lab, home) = (lab::borrow(), Scratch::new());
    helm(&lab, &home, "plugin install helm-plugin").exits(0);
    let chart = example_chart(&home);
    let upgrade = |flags: &str| {
        let command = format!(
            "upgrade --install demo {chart} -n shop --create-namespace --post-renderer windlass --set guest={} {flags}",
            *SHOP
        );
        alongside(&lab, helm(&lab, &home, command))
    };

    upgrade("--set schema=1,shards=3").0.exited(0);
    assert_eq!(
        (data(&lab, "demo-layout"), data(&lab, "shop-version")),
        (json!({"shards": "3"}), json!({"version": "1"}))
    );

    let tenant = |name, quota| {
        config_map(
            name,
            json!({"metadata": {"labels": {"shop.example.org/tenant": name}}, "data": {"quotaGb": quota}}),
        )
    };
    lab.create_all(&[
        tenant("north", "5"),
        tenant("south", "plenty"),
        claim("data-demo-0"),
        claim("data-demo2-0"),
    ]);
    let (halted, mut pods) = upgrade("");
    halted.exited(1).says("pre-upgrade hooks failed");
    pods.remove(0).exited(1).says("shop/south");
    assert_eq!(data(&lab, "shop-version")["version"], "1");

    lab.patch(
        "/api/v1/namespaces/shop/configmaps/south",
        &json!({"data": {"quotaGb": "50"}}),
    );
    upgrade("--set shards=1,deleteData=true").0.exited(0);
    assert_eq!(
        (data(&lab, "south"), data(&lab, "shop-version")),
        (json!({"quota": "50Gi"}), json!({"version": "2"}))
    );
    assert_eq!(
        data(&lab, "demo-layout")["shards"],
        "3",
        "the helper has not read the cluster"
    );

    alongside(&lab, helm(&lab, &home, "uninstall demo -n shop"))
        .0
        .exited(0);
    assert_eq!(
        [claim("data-demo-0"), claim("data-demo2-0")].map(|claim| lab.is_there(&lab.path(&claim))),
        [false, true]
    );
    assert_eq!(
        lab.get("/apis/rbac.authorization.k8s.io/v1/namespaces/shop/roles")["items"],
        json!([])
    );
}

#[test]
fn a_call_for_a_job_is_refused_with_its_hook_file_and_helm_4_tells_the_user() {
    let chart = Chart::new();
    chart.file(
        "templates/plain.yaml",
        config_map("plain", json!({})).to_string(),
    );
    let plugin = format!("plugin install {}/helm-plugin", root().display());
    chart.helm(Helm::Four, plugin).exits(0);
    let rendered = |kind: &str, spec: Value| {
        let metadata = json!({"name": "a", "namespace": "shop"});
        let call = json!({"apiVersion": "windlass.dev/v1", "kind": kind, "metadata": metadata, "spec": spec});
        chart.file("templates/call.yaml", windlass::to_yaml_documents(&[call]));
        chart.template("--post-renderer windlass")
    };
    let hook = json!({"guest": "steps", "task": "run", "hooks": ["post-install"], "values": {"k": "hunter2"}});
    rendered("Hook", hook)
        .exits(1)
        .says("a hook file takes the place of a Hook call")
        .says("post-install")
        .hides("hunter2");
    rendered("Migrate", json!({"guest": "platform", "to": 50}))
        .exits(1)
        .says("to: 50");
    let helper = json!({"guest": "kubernetes", "task": "workers", "release": "demo", "image": "a:1",
        "values": {"nodeGroups": {"a": {"minReplicas": 0, "maxReplicas": 1, "diskSize": "1Gi", "instanceType": ""}}}});
    rendered("Helper", helper).exits(0);
}

#[test]
fn all_but_the_calls_passes_through_byte_for_byte() {
    let (before, after) = (
        "\u{feff}# a comment\r\na:   'windlass.dev/v1'\r\n---\nb: |\n  ---\n...\n",
        "--- # odd\n{{ not yaml\n...\n---\nc: 010",
    );
    assert_eq!(
        windlass("post-render")
            .input(format!("{before}{after}"))
            .exits(0)
            .stdout,
        format!("{before}{after}")
    );
    let scratch = Scratch::new();
    let cluster = scratch.objects(&[config_map("other", json!({}))]);
    let post_render = || windlass(format!("post-render --objects {cluster}"));
    let output = post_render()
        .input(format!("{before}{}{after}", call()))
        .exits(0)
        .stdout;
    let expanded = output.strip_prefix(before).unwrap().strip_suffix(after);
    assert_eq!(
        yaml(expanded.unwrap()),
        [config_map("demo-layout", json!({"data": {"shards": "2"}}))]
    );

    let failed = post_render()
        .input(format!("{before}---\n{}", call().replace("task:", "tsak:")))
        .exits(2)
        .says("line 7")
        .says("tsak");
    assert_eq!(failed.stdout, "");
}

#[test]
fn kustomize_calls_a_helper_through_a_resource_list() {
    let (lab, folder) = (lab::borrow(), Scratch::new());
    let function = folder.file(
        "windlass-function",
        "#!/bin/sh\nexec windlass post-render\n",
    );
    client("chmod", format!("+x {function}")).exits(0);
    let call = json!({
        "apiVersion": "windlass.dev/v1", "kind": "Helper",
        "metadata": {"name": "layout", "namespace": "shop", "annotations": {"config.kubernetes.io/function": "exec: {path: ./windlass-function}"}},
        "spec": {"guest": *SHOP, "task": "layout", "release": "demo", "values": {"shards": 2}},
    });
    folder.file("call.yaml", call.to_string());
    folder.file("plain.yaml", config_map("plain", json!({})).to_string());
    for field in ["generators", "transformers"] {
        folder.file(
            "kustomization.yaml",
            format!("resources: [plain.yaml]\n{field}: [call.yaml]\n"),
        );
        let built = client(
            "kustomize",
            format!(
                "build --enable-alpha-plugins --enable-exec {}",
                folder.path("")
            ),
        )
        .on(lab.kubeconfig())
        .exits(0);
        assert_eq!(
            yaml(&built.stdout),
            [
                config_map("demo-layout", json!({"data": {"shards": "2"}})),
                config_map("plain", json!({}))
            ]
        );
    }
}
