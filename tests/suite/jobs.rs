//! `windlass rbac` and `windlass job`, and their Jobs on a real apiserver under nothing but their own RBAC.

use std::fmt::Display;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::harness::*;
use crate::kubelet;

const TEARDOWN: &str = "kubernetes pre-delete --release demo -n tenant-a";

/// `windlass job`, with Helm on its PATH.
pub fn job_command(arguments: impl Display) -> Program {
    client("windlass", format!("job {arguments}"))
}

/// `windlass job` for these steps, in the namespace `shop`.
pub fn steps_job(steps: Value) -> Program {
    job_command("steps run -n shop --set-json").arg(json!({"steps": steps}).to_string())
}

fn objects(command: impl Display) -> Vec<Value> {
    yaml(&client("windlass", command).exits(0).stdout)
}

/// The Job's pod, on an example cluster. `edit` may change the Job's objects first.
fn run_job(cluster: &str, call: &str, edit: fn(&mut Value)) -> Ended {
    let (lab, mut job) = (lab::borrow(), objects(format!("job {call}")));
    job.iter_mut().for_each(edit);
    lab.create_all(&yaml_file(format!("tests/clusters/{cluster}.yaml")));
    lab.create_all(&job);
    let _controllers = cluster.starts_with("remov").then(|| lab.collect());
    kubelet::run_pod(&lab, job.last().unwrap())
}

#[test]
fn each_task_succeeds_as_its_generated_service_account() {
    let removal = "--set package=cozystack.cert-manager --set resumeSuspended=true --set liftProtection=true --hook none -n cozy-system";
    for (cluster, call) in [
        ("migrations-42-50", "platform --from 42 --to 50"),
        ("migrations-51-56", "platform --from 51"),
        ("pre-delete", TEARDOWN),
        (
            "talos-reconcile",
            "kubernetes talos-reconcile --release demo -n tenant-a --set group=md0 --hook none",
        ),
        (
            "remove-package",
            &format!("platform remove-package {removal}"),
        ),
        (
            "steps",
            "steps run --release shop -n tenant-a -f tests/clusters/steps.values.yaml",
        ),
    ] {
        run_job(cluster, call, |_| ())
            .exited(0)
            .says("done, with nothing left over");
    }
}

#[test]
fn each_helper_and_dry_run_succeeds_under_its_generated_rbac() {
    for (cluster, command) in [
        (
            "workers",
            "render kubernetes workers --release kubernetes-demo -n tenant-demo -f tests/clusters/workers.values.yaml",
        ),
        (
            "removal-plan",
            "render platform removal-plan --set package=cozystack.cert-manager",
        ),
        ("migrations-42-50", "migrate platform --to 50 --dry-run"),
        ("pre-delete", &format!("run {TEARDOWN} --dry-run")),
    ] {
        let lab = lab::borrow();
        lab.create_all(&yaml_file(format!("tests/clusters/{cluster}.yaml")));
        let (_, call) = command.split_once(' ').unwrap();
        let run = || windlass(format!("{command} --as helper")).on(lab.kubeconfig());
        run().exits(1).says("forbidden");
        grant_to_user(&lab, "helper", objects(format!("rbac {call}")));
        run().exits(0);
    }
}

#[test]
fn without_watch_the_teardown_says_so_and_forces_nothing() {
    let (lab, mut job) = (lab::borrow(), objects(format!("job {TEARDOWN}")));
    let role = job.iter_mut().find(|it| it["kind"] == "Role").unwrap();
    for rule in role["rules"].as_array_mut().unwrap() {
        rule["verbs"]
            .as_array_mut()
            .unwrap()
            .retain(|verb| verb != "watch");
    }
    let mut cluster = yaml_file("tests/clusters/pre-delete.yaml");
    cluster[0]["metadata"]["finalizers"] = json!(["finalizers.fluxcd.io"]);
    lab.create_all(&[cluster.clone(), job.clone()].concat());
    kubelet::run_pod(&lab, job.last().unwrap())
        .exited(0)
        .says("cannot watch")
        .says("left behind: HelmRelease tenant-a/demo-cilium");
    assert!(lab.is_there(&lab.path(&cluster[0])));
}

#[test]
fn a_job_without_its_role_fails() {
    run_job("pre-delete", TEARDOWN, |object| {
        if object["kind"] == "Role" {
            object["rules"] = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]);
        }
    })
    .exited(1)
    .says("forbidden");
}

#[test]
fn watch_appears_only_where_a_wait_exists() {
    windlass("rbac platform --from 45 --to 50")
        .exits(0)
        .hides("watch")
        .hides("*")
        .says("windlass-cozystack-version");
    windlass("rbac platform --from 44 --to 45")
        .exits(0)
        .says("watch");
}

#[test]
fn a_job_for_a_range_with_a_gap_is_refused() {
    job_command("platform --from 42 --to 56")
        .exits(2)
        .says("no migration 50");
    job_command("platform --from 51 --to 56").exits(0);
}

#[test]
fn a_pod_passes_the_restricted_standard() {
    let (lab, job) = (
        lab::borrow(),
        objects(format!("job {TEARDOWN}")).pop().unwrap(),
    );
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    lab.create_all(&[
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "strict", "labels": labels}}),
    ]);
    let mut pod = json!({"metadata": {"name": "a"}, "spec": job["spec"]["template"]["spec"]});
    assert_eq!(
        lab.call("POST", "/api/v1/namespaces/strict/pods?dryRun=All", &pod)
            .0,
        201
    );
    pod["spec"]["containers"][0]["securityContext"] = Value::Null;
    assert_eq!(
        lab.call("POST", "/api/v1/namespaces/strict/pods?dryRun=All", &pod)
            .0,
        403
    );
}

#[test]
fn bounds_that_cannot_work_are_refused() {
    let job = |flags| job_command(format!("{TEARDOWN} {flags}"));
    job("--deadline 240s").exits(2).says("waits may take 4m");
    job("--deadline 241s").exits(0).says("241s");
    job("--deadline 6m").exits(2).says("--hook-timeout");
    job("--deadline 6m --hook-timeout 10m")
        .exits(0)
        .says("360s");
    job("--hook-timeout 2m").exits(2);
    job("").exits(0).says("activeDeadlineSeconds: 300");
}

#[test]
fn values_stay_out_of_the_pod_spec_and_text_stays_text() {
    let (lab, scratch) = (lab::borrow(), Scratch::new());
    for (kind, field) in [("Secret", "stringData"), ("ConfigMap", "data")] {
        let text = "hunter2 $(HOME) $$ {{ x }} {{{ <no value>";
        let step = json!({"patch": {"resource": format!("{}s", kind.to_lowercase()), "name": "a", "merge": {field: {"k": text}}}});
        let job = objects(format!(
            "job steps run --release {} -n shop -f {}",
            field.to_lowercase(),
            scratch.file("values.json", json!({"steps": [step]}).to_string())
        ));
        assert!(!job.last().unwrap().to_string().contains("hunter2"));
        let target = config_map("a", json!({"kind": kind}));
        lab.create_all(&[vec![target.clone()], job.clone()].concat());
        kubelet::run_pod(&lab, job.last().unwrap())
            .exited(0)
            .hides("hunter2");
        let stored = match kind {
            "Secret" => BASE64_STANDARD.encode(text),
            _ => text.to_owned(),
        };
        assert_eq!(lab.get(&lab.path(&target))["data"]["k"], stored);
    }
}

#[test]
fn a_kind_is_resolved_from_its_crd_and_never_guessed() {
    let (scratch, contract) = (Scratch::new(), yaml_file("tests/contract/objects.yaml"));
    let crd = scratch.file("crd.json", contract[0].to_string());
    scratch.file("files/widget.json", contract[1].to_string());
    let call = format!(
        "steps run -n shop --files {} --set steps[0].apply.files[0]=widget.json",
        scratch.path("files")
    );
    windlass(format!("rbac {call}"))
        .exits(2)
        .says("Widget.contract.test is not built in");

    let (lab, job) = (
        lab::borrow(),
        objects(format!("job {call} --objects {crd}")),
    );
    lab.create_all(&[&contract[..1], &job].concat());
    kubelet::run_pod(&lab, job.last().unwrap())
        .exited(0)
        .says("apply Widget shop/w");
}
