//! Keeping a run's record, and listing those of a whole cluster.

use lab::{Fate, Lab, Proxy};
use serde_json::{Value, json};

use crate::measure::{Row, measure, medians, windlass};

const RELEASES: usize = 1000;
const NAMESPACES: usize = 100;

/// The flags with which a Job keeps its run in this namespace. The anchor is made here.
pub fn keeping_in(lab: &Lab, namespace: &str) -> String {
    lab.namespace(namespace);
    let maps = format!("/api/v1/namespaces/{namespace}/configmaps");
    lab.call("POST", &maps, &json!({"metadata": {"name": "anchor"}}));
    format!("-n {namespace} --keep-in record --anchor anchor")
}

/// A hook that marks the ConfigMap `anchor`.
fn small_hook(flags: &str) -> String {
    let step = json!({"patch": {"resource": "configmaps", "name": "anchor", "merge": {"data": {"seen": "true"}}}});
    format!("run steps run --release demo --hook hooks/mark {flags} --set-json steps=[{step}]")
}

pub fn requests(lab: &Lab) -> Vec<Row> {
    let keeping = keeping_in(lab, "small");
    let [with, without] = [keeping.as_str(), "-n small"].map(|flags| {
        let proxy = Proxy::start(lab, |_| Fate::Forward);
        windlass(&small_hook(flags), &proxy.kubeconfig);
        proxy.requests().len()
    });
    vec![[
        "what keeping a record adds to a small hook".into(),
        format!("{} requests, to its own {without}", with - without),
        "at most 5".into(),
    ]]
}

/// Each release has a record of five runs, an anchor, a ledger and one of Helm's own records.
pub fn history(lab: &Lab) -> Vec<Row> {
    let kubeconfig = lab.kubeconfig();
    let hook = small_hook(&keeping_in(lab, "model"));
    for _ in 0..5 {
        windlass(&hook, &kubeconfig);
    }
    let record = lab.get("/api/v1/namespaces/model/secrets/record");
    let namespace = |number| format!("tenant-{}", number % NAMESPACES);
    (0..NAMESPACES).for_each(|number| lab.namespace(&namespace(number)));
    let objects = (0..RELEASES).flat_map(|number| release(number, &namespace(number), &record));
    let mut objects = Vec::from_iter(objects);
    let place =
        |object: &Value| json!([object["kind"], object["metadata"]["namespace"]]).to_string();
    objects.sort_by_cached_key(place);
    for alike in objects.chunk_by(|one, other| place(one) == place(other)) {
        lab.create_many(alike);
    }

    let ours = || windlass("history -A", &kubeconfig);
    let theirs = || measure("kubectl", "get secrets -A", &kubeconfig);
    let [ours, theirs] = medians(9, [&ours, &theirs]);
    vec![[
        "`history -A` over 1,000 releases".into(),
        format!(
            "{ours}, {:.2} of the {theirs} of `kubectl get secrets -A`; {:.0} MiB",
            ours.seconds / theirs.seconds,
            ours.peak_mib
        ),
        "less than 1; at most 64 MiB".into(),
    ]]
}

fn release(number: usize, namespace: &str, record: &Value) -> [Value; 4] {
    let object = |kind, suffix, more: Value| {
        let metadata = json!({"name": format!("r{number}-{suffix}"), "namespace": namespace});
        let mut object = json!({"apiVersion": "v1", "kind": kind, "metadata": metadata});
        json_patch::merge(&mut object, &more);
        object
    };
    let annotated = |annotations: &Value| json!({"annotations": annotations});
    let runs = annotated(&record["metadata"]["annotations"]);
    let owner = annotated(&json!({"windlass.dev/release": format!("r{number}")}));
    let helms =
        json!({"type": "helm.sh/release.v1", "stringData": {"release": "x".repeat(8 << 10)}});
    [
        object(
            "Secret",
            "record",
            json!({"type": record["type"], "metadata": runs, "data": record["data"]}),
        ),
        object("Secret", "helm", helms),
        object("ConfigMap", "anchor", json!({"data": {"hooks": "digest"}})),
        object(
            "ConfigMap",
            "version",
            json!({"metadata": owner, "data": {"version": "3"}}),
        ),
    ]
}
