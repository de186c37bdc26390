//! Reading a large dump.

use std::fs;

use lab::Lab;
use serde_json::{Value, json};

use crate::measure::{Row, measure, medians, windlass};

const OBJECTS: usize = 10_000;
const LARGE_MIB: usize = 50;

pub fn formats(lab: &Lab) -> Vec<Row> {
    let folder = tempfile::tempdir().unwrap();
    let items: Vec<Value> = (0..OBJECTS).map(deployment).collect();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
    let reading = |name: &str, text: String| {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        format!("render kubernetes node-groups --objects {}", path.display())
    };
    let json = reading("dump.json", as_kubectl_prints(&list));
    let yaml = reading("dump.yaml", windlass::to_yaml_documents(&[list]));

    let kubeconfig = lab.kubeconfig();
    windlass("compile kubernetes", &kubeconfig);
    let [json, yaml] = medians(
        5,
        [&|| windlass(&json, &kubeconfig), &|| {
            windlass(&yaml, &kubeconfig)
        }],
    );
    vec![[
        "a dump of 10,000 objects as JSON".into(),
        format!(
            "{:.0} MiB and {json}, against {:.0} MiB and {yaml} as YAML",
            json.peak_mib, yaml.peak_mib
        ),
        "no more memory than as YAML".into(),
    ]]
}

/// An uninstall whose hook searches all the pods, which are copies of one that the server has filled in.
pub fn of_pods(lab: &Lab) -> Vec<Row> {
    let (kubeconfig, folder) = (lab.kubeconfig(), tempfile::tempdir().unwrap());
    let place = folder.path().display();
    fs::write(format!("{place}/dump.yaml"), pods_as_kubectl_prints(lab)).unwrap();
    let binary = env!("CARGO_BIN_EXE_windlass");
    let steps = json!([{"delete": {"resource": "pods", "selector": "app=demo"}}]);
    let job = lab::tool(binary)
        .args("job steps run --release demo -n large --hook pre-delete --set-json".split(' '))
        .arg(format!("steps={steps}"))
        .output();
    fs::write(format!("{place}/chart.yaml"), job.unwrap().stdout).unwrap();
    let script = format!(
        "exec {binary} rehearse uninstall --objects {place}/dump.yaml < {place}/chart.yaml"
    );
    fs::write(format!("{place}/rehearse.sh"), script).unwrap();

    windlass("compile steps", &kubeconfig);
    let rehearse = || measure("sh", &format!("{place}/rehearse.sh"), &kubeconfig);
    let [cost] = medians(3, [&rehearse]);
    let times = cost.peak_mib / LARGE_MIB as f64;
    vec![[
        format!("a dump of {LARGE_MIB} MiB of pods"),
        format!(
            "{:.0} MiB, {times:.1} times its size; {cost}",
            cost.peak_mib
        ),
        "taken, in at most 5 times its size".into(),
    ]]
}

fn pods_as_kubectl_prints(lab: &Lab) -> String {
    let metadata = json!({"name": "web-0", "namespace": "large", "labels": {"app": "web"}});
    let env = json!([{"name": "MODE", "value": "live"}, {"name": "TIER", "value": "web"}]);
    let ports = json!([{"containerPort": 80}]);
    let container =
        json!({"name": "web", "image": "example.org/web:1", "env": env, "ports": ports});
    let spec = json!({"containers": [container]});
    lab.create_all(&[
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}),
    ]);
    let mut pod = lab.get("/api/v1/namespaces/large/pods/web-0");
    json_patch::merge(
        &mut pod,
        &json!({"metadata": {"uid": null, "managedFields": null}}),
    );

    let item = windlass::to_yaml_documents(&[json!([pod])]).replace("---\n", "");
    let numbers = 0..(LARGE_MIB << 20) / item.len();
    let items: String = numbers
        .map(|it| item.replace("web-0", &format!("web-{it}")))
        .collect();
    format!("apiVersion: v1\nitems:\n{items}kind: List\n")
}

fn deployment(number: usize) -> Value {
    let labels = json!({"app": format!("web-{number}")});
    let container = json!({"name": "web", "image": "example.org/web:1"});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": format!("web-{number}"), "namespace": "shop", "labels": labels},
        "spec": {
            "replicas": 2,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    })
}

/// With four spaces to a level.
fn as_kubectl_prints(value: &Value) -> String {
    let mut text = Vec::new();
    let style = serde_json::ser::PrettyFormatter::with_indent(b"    ");
    let mut printer = serde_json::Serializer::with_formatter(&mut text, style);
    serde::Serialize::serialize(value, &mut printer).unwrap();
    String::from_utf8(text).unwrap()
}
