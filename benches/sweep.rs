//! How the cost of a sweep grows with its migrations, and with objects that it does not touch.

use std::fs;

use lab::Lab;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::measure::{Cost, Row, medians, windlass};

/// Migrations on one object are the hard case, since each may miss it once it is gone.
pub fn migrations(lab: &Lab) -> Vec<Row> {
    windlass("compile script", &lab.kubeconfig());
    let row = |(what, is_shared)| {
        let [many, few] = [80, 10].map(|count| migrating(count, is_shared));
        let what = format!("a sweep of 80 migrations, {what}");
        compare(lab, what, [many, few], "that of 10", "at most 12 times")
    };
    [("each on its own object", false), ("all on one", true)]
        .map(row)
        .into()
}

pub fn beside_pods(lab: &Lab) -> Vec<Row> {
    windlass("compile steps", &lab.kubeconfig());
    let what = "a sweep beside 1,000 pods that it does not touch".into();
    let sweeps = [1000, 10].map(cleaning_up_beside);
    vec![compare(
        lab,
        what,
        sweeps,
        "that beside 10",
        "at most twice",
    )]
}

fn compare(lab: &Lab, what: String, [large, small]: [Sweep; 2], base: &str, target: &str) -> Row {
    let [large, small] = medians(5, [&|| large.measure(lab), &|| small.measure(lab)]);
    let (cpu, ratio) = (large.cpu_seconds, large.cpu_seconds / small.cpu_seconds);
    [
        what,
        format!("{cpu:.2} s of CPU, {ratio:.1} times {base}"),
        target.into(),
    ]
}

fn migrating(count: u32, is_shared: bool) -> Sweep {
    let name = |number| format!("settings-{}", if is_shared { 1 } else { number });
    let allow = json!([{"resource": "configmaps", "verbs": ["list", "patch"]}]);
    let migrations = (1..=count).map(
        |number| json!({"number": number, "script": format!("{number}.star"), "allow": allow}),
    );
    let values = json!({"ledger": {"name": "version"}, "migrations": Value::from_iter(migrations)});
    let settings = (1..=if is_shared { 1 } else { count }).map(|number| {
        let mut settings = object("v1", "ConfigMap", &name(number), &name(number));
        settings["data"] = json!({"colour": "red"});
        settings
    });
    let sweep = Sweep::new("script", &values, &Vec::from_iter(settings));
    for number in 1..=count {
        let script = format!(
            "def change(settings): settings['data']['key-{number}'] = 'set'\n\
             def main(): kube('configmaps', selector = 'app={}').update_all(change)",
            name(number)
        );
        fs::write(sweep.folder.path().join(format!("{number}.star")), script).unwrap();
    }
    sweep
}

/// The other pods are in the namespace of those that the hook waits for.
fn cleaning_up_beside(others: usize) -> Sweep {
    let steps = json!({"steps": [
        {"patch": {"resource": "deployments.apps", "name": "web", "merge": {"spec": {"replicas": 0}}}},
        {"wait": {"resource": "pods", "selector": "app=web", "until": "absent"}},
        {"delete": {"resource": "persistentvolumeclaims", "selector": "app=web"}},
    ]});
    let mut objects = vec![object("apps/v1", "Deployment", "web", "web")];
    for number in 0..3 {
        let own = |kind| object("v1", kind, &format!("web-{number}"), "web");
        objects.extend(["Pod", "PersistentVolumeClaim"].map(own));
    }
    objects.extend((0..others).map(|it| object("v1", "Pod", &format!("other-{it}"), "other")));
    Sweep::new("steps run", &steps, &objects)
}

fn object(api_version: &str, kind: &str, name: &str, app: &str) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "labels": {"app": app}});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

struct Sweep {
    task: &'static str,
    folder: TempDir,
}

impl Sweep {
    fn new(task: &'static str, values: &Value, objects: &[Value]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("hook.json"), values.to_string()).unwrap();
        let dump = windlass::to_yaml_documents(objects);
        fs::write(folder.path().join("dump.yaml"), dump).unwrap();
        Self { task, folder }
    }

    fn measure(&self, lab: &Lab) -> Cost {
        let (task, folder) = (self.task, self.folder.path().display());
        let arguments = format!(
            "sweep {task} -n shop -f {folder}/hook.json --files {folder} --objects {folder}/dump.yaml --recordings {folder}/findings"
        );
        windlass(&arguments, &lab.kubeconfig())
    }
}
