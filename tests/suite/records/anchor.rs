//! The anchor owns a record, and without one only a run that matters is kept.

use serde_json::{Value, json};

use crate::harness::*;
use crate::records::shop::*;

const ANCHOR: &str = "/api/v1/namespaces/shop/configmaps/anchor";

fn delete(name: &str) -> Value {
    json!({"delete": {"resource": "configmaps", "name": name}})
}

#[test]
fn with_no_anchor_a_run_that_touches_only_what_windlass_made_is_not_kept() {
    let (lab, files) = (without_anchor(), Scratch::new());
    let apply = |name, value| {
        files.file(
            value,
            config_map(name, json!({"data": {"k": value}})).to_string(),
        );
        json!({"apply": {"files": [value]}})
    };
    let steps = [
        look(),
        apply("own", "1"),
        apply("own", "2"),
        set("own", "3"),
        delete("own"),
        delete("missing"),
    ];
    for step in steps {
        kept(json!([step]))
            .arg("--files")
            .arg(files.path(""))
            .on(lab.kubeconfig())
            .exits(0)
            .hides("warning");
        assert!(!lab.is_there(RECORD), "{step}");
    }
}

#[test]
fn with_no_anchor_a_run_is_kept_if_it_fails_or_touches_what_is_someone_elses() {
    let lab = without_anchor();
    for (step, status) in [(set("a", "2"), 0), (delete("a"), 0), (set("a", "2"), 1)] {
        kept(json!([step])).on(lab.kubeconfig()).exits(status);
    }
    kept(json!([look()])).on(lab.kubeconfig()).exits(0);
    assert_eq!(statuses(&lab), ["failed", "done", "done"]);
    assert_eq!(lab.get(RECORD)["metadata"]["ownerReferences"], Value::Null);
}

#[test]
fn the_anchor_adopts_a_record_and_takes_its_runs_with_it() {
    let lab = without_anchor();
    let run = |step, status| kept(json!([step])).on(lab.kubeconfig()).exits(status);
    run(set("missing", "2"), 1);
    lab.create_all(&[anchor()]);
    run(look(), 0);
    assert_eq!(statuses(&lab), ["done", "failed"]);
    let metadata = &lab.get(RECORD)["metadata"];
    assert_eq!(
        metadata["ownerReferences"][0]["uid"],
        lab.get(ANCHOR)["metadata"]["uid"]
    );
    assert_eq!(metadata["labels"], Value::Null);

    // No garbage collector runs here, as if the hook were quicker than that.
    lab.delete(ANCHOR);
    run(set("missing", "2"), 1);
    assert_eq!(statuses(&lab), ["failed"]);
    assert_eq!(lab.get(RECORD)["metadata"]["ownerReferences"], Value::Null);
}
