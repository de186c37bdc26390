//! What it costs to keep many Secrets out of a run's log.

use std::fs;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lab::Lab;
use serde_json::{Value, json};

use crate::measure::{Row, medians, windlass};

const SCRIPT: &str = "\
def drop_old_label(secret): secret['metadata'].get('labels', {}).pop('old', None)
def main(): kube('secrets').update_all(drop_old_label)";

pub fn tls(lab: &Lab) -> Vec<Row> {
    let kubeconfig = lab.kubeconfig();
    fs::write(lab.folder().join("tls.star"), SCRIPT).unwrap();
    windlass("compile script", &kubeconfig);
    let sets = [("tls-many", 0..20_000), ("tls-few", 0..2000)];
    for (namespace, numbers) in sets.clone() {
        create(lab, namespace, numbers);
    }

    let allow = json!([{"resource": "secrets", "verbs": ["list", "patch"]}]);
    let run = |namespace: &str| {
        let files = lab.folder().display();
        let values = format!("--set script=tls.star --set-json allow={allow}");
        let call = format!("run script run -n {namespace} {values} --files {files}");
        windlass(&call, &kubeconfig)
    };
    let [many, few] = medians(3, [&|| run("tls-many"), &|| run("tls-few")]);
    for (namespace, _) in sets {
        lab.delete(&format!("/api/v1/namespaces/{namespace}/secrets"));
    }
    let figure = format!(
        "{:.0} MiB; {:.2} s of CPU, {:.1} times that of 2,000",
        many.peak_mib,
        many.cpu_seconds,
        many.cpu_seconds / few.cpu_seconds
    );
    vec![[
        "a script's `update_all` of 20,000 TLS Secrets".into(),
        figure,
        "at most 64 MiB, and 12 times".into(),
    ]]
}

/// Secrets of the size of a certificate with an RSA key of 2,048 bits.
fn create(lab: &Lab, namespace: &str, numbers: Range<usize>) {
    let secret = |number| -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "type": "kubernetes.io/tls",
            "metadata": {"name": format!("site-{number}"), "namespace": namespace},
            "stringData": {"tls.crt": pem("CERTIFICATE", 900), "tls.key": pem("PRIVATE KEY", 1200)},
        })
    };
    lab.namespace(namespace);
    lab.create_many(&Vec::from_iter(numbers.map(secret)));
}

fn pem(label: &str, bytes: usize) -> String {
    let bytes = Vec::from_iter(std::iter::repeat_with(|| fastrand::u8(..)).take(bytes));
    let lines = Vec::from_iter(bytes.chunks(48).map(|line| BASE64_STANDARD.encode(line)));
    let body = lines.join("\n");
    format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n")
}
