//! Fifty tests of a chart, each an install and an uninstall.

use std::fs;

use lab::Lab;
use tempfile::TempDir;

use crate::measure::{Row, measure, medians, windlass};

const TESTS: usize = 50;

pub fn in_memory(lab: &Lab) -> Vec<Row> {
    let (kubeconfig, folder) = (lab.kubeconfig(), chart(lab));
    let place = folder.path().display();
    // Only the install renders, so this is the least that a test takes of Helm.
    let renders = format!(
        "for n in $(seq {TESTS}); do helm template demo {place}/shop --set app=app-$n || exit; done"
    );
    fs::write(folder.path().join("render.sh"), renders).unwrap();
    let [tests, helm] = medians(
        3,
        [
            &|| windlass(&format!("test {place}/shop"), &kubeconfig),
            &|| measure("sh", &format!("{place}/render.sh"), &kubeconfig),
        ],
    );
    vec![[
        format!("{TESTS} tests of two steps, in memory"),
        format!(
            "{tests} beside {helm}: {:.2} times as long, and {:.2} times the CPU",
            tests.seconds / helm.seconds,
            tests.cpu_seconds / helm.cpu_seconds
        ),
        "at most 1.5 times their `helm template` calls alone".into(),
    ]]
}

pub fn real(lab: &Lab) -> Vec<Row> {
    let folder = chart(lab);
    let cost = windlass(
        &format!("test {}/shop --real", folder.path().display()),
        &lab.kubeconfig(),
    );
    vec![[
        format!("{TESTS} tests of two steps, with `--real`"),
        cost.to_string(),
        "under 2 minutes on two cores".into(),
    ]]
}

/// A folder with the chart `shop`, whose hook deletes the ConfigMaps of the app that the values name.
fn chart(lab: &Lab) -> TempDir {
    let tests = (1..=TESTS).map(|n| {
        format!(
            "---
about: An uninstall deletes the state of app-{n}, and no other.
values: {{app: app-{n}}}
cluster:
- {{apiVersion: v1, kind: ConfigMap, metadata: {{name: ours, labels: {{app: app-{n}}}}}}}
- {{apiVersion: v1, kind: ConfigMap, metadata: {{name: theirs, labels: {{app: other}}}}}}
play:
- do: install
- do: uninstall
  expect:
    absent: [{{kind: ConfigMap, name: ours}}]
    objects: [{{kind: ConfigMap, metadata: {{name: theirs}}}}]
"
        )
    });
    let folder = tempfile::tempdir().unwrap();
    let chart = folder.path().join("shop");
    for (path, text) in [
        ("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
        (
            "templates/state.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: state}",
        ),
        (
            "hooks/tidy.yaml",
            "phases: [pre-delete]\nsteps: [{delete: {resource: configmaps, selector: app={{ .Values.app }} }}]",
        ),
        ("hook-tests/tidy.yaml", &tests.collect::<String>()),
    ] {
        let path = chart.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    windlass("compile steps", &lab.kubeconfig());
    windlass(&format!("init {}", chart.display()), &lab.kubeconfig());
    folder
}
