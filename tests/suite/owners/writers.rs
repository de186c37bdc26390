//! Those who write to the ConfigMap `shop/a`: kubectl, Helm, and hooks.

use lab::Lab;
use serde_json::{Value, json};

use crate::harness::*;
use crate::script::Script;

pub const A: &str = "/api/v1/namespaces/shop/configmaps/a";

pub fn data(lab: &Lab) -> Value {
    lab.get(A)["data"].take()
}

pub fn with_data(data: Value) -> Value {
    config_map("a", json!({"data": data}))
}

pub fn kubectl_apply(lab: &Lab, flags: &str, object: &Value) -> Program {
    lab.namespace("shop");
    client("kubectl", format!("apply {flags} -f -"))
        .input(object.to_string())
        .on(lab.kubeconfig())
}

/// Applies as Helm 4 does for this release: server-side, and without force.
pub fn helm_applies(lab: &Lab, release: &str, mut object: Value) -> Program {
    object["metadata"]["annotations"] =
        json!({"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": "shop"});
    kubectl_apply(lab, "--server-side --field-manager helm", &object)
}

/// A script with these lines.
pub fn script(flags: &str, lines: &str) -> impl Fn() -> Program + use<> {
    let (script, flags) = (Script::main(lines), flags.to_owned());
    move || script.command("run script run").words(&flags)
}

/// A script that applies these fields.
pub fn part(flags: &str, fields: Value) -> impl Fn() -> Program + use<> {
    script(
        flags,
        &format!("kube('configmaps').apply({})", config_map("a", fields)),
    )
}

/// An `apply` step with this object in its file.
pub fn file(flags: &str, object: &Value) -> impl Fn() -> Program + use<> {
    let (folder, flags) = (Scratch::new(), flags.to_owned());
    folder.file("a.json", object.to_string());
    move || {
        steps(json!([{"apply": {"files": ["a.json"]}}]))
            .words(format!("{flags} --files {}", folder.path("")))
    }
}

/// Runs a hook on a dump of the ConfigMap, as a dry run, and live. All must end alike, and change the same lines.
#[track_caller]
pub fn everywhere(lab: &Lab, status: i32, hook: impl Fn() -> Program) {
    let lines = || {
        let shown =
            json!({"data": data(lab), "metadata": {"labels": lab.get(A)["metadata"]["labels"]}});
        let text = windlass::to_yaml_documents(&[shown]);
        Vec::from_iter(text.lines().map(str::trim).map(str::to_owned))
    };
    let (scratch, before) = (Scratch::new(), lines());
    let in_memory = hook().arg("--objects").arg(scratch.objects(&[lab.get(A)]));
    let dry_run = hook().arg("--dry-run").on(lab.kubeconfig());
    let predictions = [in_memory.exits(status), dry_run.exits(status)];
    hook().on(lab.kubeconfig()).exits(status).hides("warning");

    let after = lines();
    let is_value = |line: &&String| !line.ends_with(':') && !line.ends_with("null");
    for said in predictions.map(|prediction| prediction.said()) {
        let shows = |sign, line: &str| {
            said.lines()
                .any(|it| it.trim().strip_prefix(sign).map(str::trim) == Some(line))
        };
        for line in before.iter().chain(&after).filter(is_value) {
            assert_eq!(shows('-', line), !after.contains(line), "{line}\n{said}");
            assert_eq!(shows('+', line), !before.contains(line), "{line}\n{said}");
        }
    }
}

/// A Deployment of two replicas.
pub fn web() -> Value {
    let labels = json!({"app": "web"});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"replicas": 2, "selector": {"matchLabels": labels}, "template": pod},
    })
}
