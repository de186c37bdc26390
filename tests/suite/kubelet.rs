//! There is no kubelet in the lab, so this plays one: it runs a Job's command as the Job's service account.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lab::Lab;
use serde_json::{Value, json};

use crate::harness::*;

/// Runs the pod of a Job that is in the cluster. A mount becomes a folder, which the arguments are made to name.
pub fn run_pod(lab: &Lab, job: &Value) -> Ended {
    let namespace = text(&job["metadata"]["namespace"]);
    let pod = &job["spec"]["template"]["spec"];
    let container = &pod["containers"][0];
    assert_eq!(container["command"], json!(["windlass"]));

    let scratch = Scratch::new();
    for volume in items(&pod["volumes"]) {
        if let Some(source) = volume.get("secret") {
            mount_secret(lab, namespace, source, &scratch);
        }
    }
    let account = text(&pod["serviceAccountName"]);
    let mut program = windlass("")
        .within("/")
        .on(lab.kubeconfig_of(namespace, account));
    for argument in items(&container["args"]) {
        let argument = text(argument).replace("/etc/windlass/", &scratch.path(""));
        program = program.arg(argument.replace("$$", "$"));
    }
    wait_for_rbac(lab, namespace, account);
    program.run()
}

/// Runs a program such as Helm, and every Job that it makes. Returns how it and each of them ended.
pub fn alongside(lab: &Lab, program: Program) -> (Ended, Vec<Ended>) {
    let (mut running, mut pods) = (program.start(), Vec::new());
    lab::until("the program to end", || {
        // This is asked first, since Helm does not wait for a Job that is no hook.
        let status = running.child.try_wait().unwrap();
        for job in items(&lab.get("/apis/batch/v1/jobs")["items"]) {
            if job["status"]["conditions"].is_null() {
                let ended = run_pod(lab, job);
                report(lab, job, ended.status == Some(0));
                pods.push(ended);
            }
        }
        status
    });
    (running.wait(), pods)
}

fn mount_secret(lab: &Lab, namespace: &str, source: &Value, folder: &Scratch) {
    let name = text(&source["secretName"]);
    let secret = lab.get(&format!("/api/v1/namespaces/{namespace}/secrets/{name}"));
    for item in items(&source["items"]) {
        let encoded = text(&secret["data"][text(&item["key"])]);
        folder.file(
            text(&item["path"]),
            BASE64_STANDARD.decode(encoded).unwrap(),
        );
    }
}

/// Ends a Job as the Job controller would.
pub fn report(lab: &Lab, job: &Value, succeeded: bool) {
    let time = &job["metadata"]["creationTimestamp"];
    let condition = |kind| json!({"type": kind, "status": "True", "reason": "Test", "lastTransitionTime": time});
    let status = if succeeded {
        let conditions = ["SuccessCriteriaMet", "Complete"].map(condition);
        json!({"startTime": time, "completionTime": time, "succeeded": 1, "conditions": conditions})
    } else {
        let conditions = ["FailureTarget", "Failed"].map(condition);
        json!({"startTime": time, "failed": 1, "conditions": conditions})
    };
    let path =
        lab.path(&json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": job["metadata"]}));
    lab.patch(&format!("{path}/status"), &json!({"status": status}));
}

/// The authorizer learns of Roles through a cache. A pod takes longer to start than that; this does not.
fn wait_for_rbac(lab: &Lab, namespace: &str, account: &str) {
    let user = format!("system:serviceaccount:{namespace}:{account}");
    for plural in ["rolebindings", "clusterrolebindings"] {
        let bindings = lab.get(&format!("/apis/rbac.authorization.k8s.io/v1/{plural}"));
        for binding in items(&bindings["items"]) {
            let subject = &binding["subjects"][0];
            if subject["namespace"] == namespace && subject["name"] == account {
                wait_until_allowed(lab, &user, first_right(lab, binding));
            }
        }
    }
}

/// The first thing that a binding allows, as a SubjectAccessReview names it.
fn first_right(lab: &Lab, binding: &Value) -> Value {
    let namespace = &binding["metadata"]["namespace"];
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": binding["roleRef"]["kind"],
        "metadata": {"name": binding["roleRef"]["name"], "namespace": namespace},
    });
    let rule = lab.get(&lab.path(&role))["rules"][0].take();
    json!({
        "namespace": namespace,
        "verb": rule["verbs"][0],
        "group": rule["apiGroups"][0],
        "resource": rule["resources"][0],
        "name": rule["resourceNames"][0],
    })
}

fn wait_until_allowed(lab: &Lab, user: &str, right: Value) {
    let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    let review = json!({"spec": {"user": user, "resourceAttributes": right}});
    lab::until("the authorizer", || {
        let (_, reviewed) = lab.call("POST", path, &review);
        (reviewed["status"]["allowed"] == true).then_some(())
    });
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
