//! What becomes of a hook's Job: under the real Job controller, after a failure, and in a rollback.

use lab::Lab;
use serde_json::{Value, json};

use crate::chart::{Chart, HELMS, Helm, of_kind};
use crate::harness::*;

const MARK: &str = "steps: [{patch: {resource: configmaps, name: a, merge: {data: {a: b}}}}]\n";

fn pods(lab: &Lab) -> Vec<Value> {
    items(&lab.get("/api/v1/namespaces/shop/pods")["items"]).to_vec()
}

/// Has the Job controller start a hook, and fails its first pod. Returns whether another follows.
fn gets_another_pod(keys: &str, conditions: Value) -> bool {
    let objects = Chart::with_hook(format!("phases: [pre-upgrade]\n{MARK}{keys}")).render("");
    let (lab, job) = (Lab::start(), of_kind(&objects, "Job"));
    lab.create_all(&objects);
    let _controller = lab.control("job-controller");
    let first = lab::until("a pod", || pods(&lab).pop());
    let path = lab.path(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": first["metadata"]}));
    let failed = json!({"status": {"phase": "Failed", "conditions": conditions}});
    lab.patch(&format!("{path}/status"), &failed);
    let follows = lab::until("another pod, or the Job's end", || {
        let has_ended = !lab.get(&lab.path(job))["status"]["conditions"].is_null();
        (has_ended || pods(&lab).len() == 2).then_some(!has_ended)
    });
    assert!(lab.is_there(&path), "the failed pod has the log");
    follows
}

#[test]
fn a_failed_pod_is_followed_by_another_only_with_retries() {
    assert!(gets_another_pod("retries: 1", json!([])));
    assert!(!gets_another_pod("", json!([])));
}

#[test]
fn an_evicted_pod_is_replaced_unless_the_hook_says_no_retries() {
    let evicted = || json!([{"type": "DisruptionTarget", "status": "True"}]);
    assert!(gets_another_pod("", evicted()));
    assert!(!gets_another_pod("retries: 0", evicted()));
}

#[test]
fn helm_can_read_the_log_of_a_failure_and_of_a_test() {
    let objects = Chart::with_hook(format!("phases: [pre-upgrade, test]\n{MARK}")).render("");
    let annotations = |kind| &of_kind(&objects, kind)["metadata"]["annotations"];
    assert_eq!(annotations("Job")["helm.sh/hook"], "pre-upgrade");
    assert_eq!(
        annotations("Job")["helm.sh/hook-output-log-policy"],
        "hook-failed"
    );
    assert_eq!(annotations("Pod")["helm.sh/hook"], "test");
    assert_eq!(
        annotations("Pod")["helm.sh/hook-delete-policy"],
        "before-hook-creation"
    );
    let labels = &of_kind(&objects, "Pod")["metadata"]["labels"];
    let selectable = labels.as_object().unwrap().keys();
    assert_eq!(Vec::from_iter(selectable), ["windlass.dev/job"]);
    // Helm asks for the log of a pod by the name of each hook of the test, whatever its kind.
    for kind in ["ServiceAccount", "Secret", "Role", "RoleBinding"] {
        let name = |kind| &of_kind(&objects, kind)["metadata"]["name"];
        assert_eq!(name(kind), name("Pod"));
    }
    lab::borrow().create_all(&objects);
}

#[test]
fn flux_is_not_asked_for_a_log_since_that_crashes_it() {
    let chart = Chart::with_hook(format!("phases: [pre-upgrade, test]\n{MARK}"));
    let library = "templates/_windlass.tpl";
    let as_in_flux = std::fs::read_to_string(chart.path(library))
        .unwrap()
        .replace("(index . 1).Capabilities.HelmVersion.Version", r#""v4.1""#);
    chart.template("").exits(0).says("hook-output-log-policy");
    chart.file(library, as_in_flux);
    chart.template("").exits(0).hides("hook-output-log-policy");
}

/// The accounts, rights and inputs of hooks that are in the cluster.
fn support(lab: &Lab) -> Vec<String> {
    let objects = lab.dump().into_values();
    objects
        .filter(|it| {
            it["metadata"]["labels"]["windlass.dev/job"].is_string() && it["kind"] != "Job"
        })
        .filter(|it| it["kind"] != "Secret" || it["type"] == "Opaque")
        .map(|it| lab::title(&it))
        .collect()
}

#[test]
fn no_right_of_a_failed_hook_outlives_the_uninstall() {
    let chart = Chart::with_hook(
        "phases: [pre-install]\nsteps: [{patch: {resource: namespaces, clusterWide: true, name: absent, merge: {metadata: {labels: {a: b}}}}}]",
    );
    for helm in HELMS {
        let lab = lab::borrow();
        chart.deploy(helm, &lab, "install demo ./shop").0.exited(1);
        assert_eq!(support(&lab).is_empty(), matches!(helm, Helm::Four));
        chart.succeeds(helm, &lab, "uninstall demo");
        assert_eq!(support(&lab), [""; 0], "Helm {helm:?}");
    }
}

#[test]
fn a_job_with_no_phase_strands_nothing_and_lets_a_failed_upgrade_roll_back() {
    let chart = Chart::with_hook(
        "phases: []\nsteps: [{patch: {resource: configmaps, name: wall, merge: {data: {colour: {{ .Values.colour }} }}}}]",
    );
    chart.file(
        "hooks/check.yaml",
        format!("{{{{ with .Values.failIn }}}}\nphases: [{{{{ . }}}}]\n{MARK}{{{{ end }}}}"),
    );
    for helm in HELMS {
        let (lab, wall) = (lab::borrow(), config_map("wall", json!({})));
        lab.create_all(std::slice::from_ref(&wall));
        let colour = || lab.get(&lab.path(&wall))["data"]["colour"].take();
        let fails_in = |phase| {
            let upgrade = format!("upgrade demo ./shop --set colour=blue,failIn={phase}");
            chart.deploy(helm, &lab, upgrade).0.exited(1);
        };
        chart.succeeds(helm, &lab, "install demo ./shop --set colour=red");
        fails_in("pre-upgrade");
        chart.succeeds(helm, &lab, "rollback demo 1");
        assert_eq!(colour(), "red");

        fails_in("post-upgrade");
        chart.succeeds(
            helm,
            &lab,
            "upgrade demo ./shop --set colour=green,failIn=post-delete",
        );
        chart.deploy(helm, &lab, "uninstall demo").0.exited(1);
        assert_eq!(colour(), "green");
        let is_of_main = |title: &String| title.contains("demo-main");
        assert!(!support(&lab).iter().any(is_of_main), "Helm {helm:?}");
    }
}

#[test]
fn no_job_goes_before_its_verdict_is_read_and_none_comes_back_as_drift() {
    let job = |keys: &str| {
        let objects = Chart::with_hook(format!("{MARK}{keys}")).render("");
        let job = of_kind(&objects, "Job");
        let annotations = &job["metadata"]["annotations"];
        json!([
            job["spec"]["ttlSecondsAfterFinished"],
            annotations["helm.toolkit.fluxcd.io/driftDetection"],
            annotations["argocd.argoproj.io/hook"]
        ])
    };
    assert_eq!(
        job("phases: [pre-upgrade]\nttl: 1s"),
        json!([300, null, null])
    );
    assert_eq!(
        job("phases: []\nttl: 10m"),
        json!([600, "disabled", "Sync"])
    );
    assert_eq!(job("phases: []"), json!([null, null, null]));
}
