//! A hook means the same under Flux and Argo CD as under Helm. These tests play what those two were seen to do.

use std::thread;

use lab::Lab;
use serde_json::{Value, json};

use crate::chart::{Chart, HELMS, Helm, of_kind};
use crate::harness::*;
use crate::kubelet::{report, run_pod};

const DELETE_DATA: &str = "steps: [{delete: {resource: configmaps, name: data}}]\n";
const DATA: &str = "/api/v1/namespaces/shop/configmaps/data";

fn put(lab: &Lab, name: &str) {
    lab.create_all(&[config_map(name, json!({}))]);
}

/// A cluster with the accounts, rights and inputs of all hooks, and the chart's Jobs and its anchor, which are not in it.
fn staged(chart: &Chart) -> (lab::Borrowed, Vec<Value>, Value) {
    let (lab, objects) = (lab::borrow(), chart.render(""));
    let anchor = of_kind(&objects, "ConfigMap").clone();
    let (jobs, mut rest): (Vec<Value>, Vec<Value>) =
        objects.into_iter().partition(|it| it["kind"] == "Job");
    rest.retain(|it| *it != anchor);
    lab.create_all(&rest);
    (lab, jobs, anchor)
}

#[test]
fn a_pre_install_hook_works_only_until_the_release_stands() {
    let (lab, jobs, anchor) = staged(&Chart::with_hook(format!(
        "phases: [pre-install]\n{DELETE_DATA}"
    )));
    put(&lab, "data");
    run_pod(&lab, &jobs[0]).exited(0);
    assert!(!lab.is_there(DATA));

    lab.create_all(&[anchor]);
    put(&lab, "data");
    run_pod(&lab, &jobs[0]).exited(0).says("has been installed");
    assert!(lab.is_there(DATA));
}

#[test]
fn a_post_install_hook_works_until_it_has_succeeded_once() {
    let (lab, jobs, anchor) = staged(&Chart::with_hook(
        "phases: [post-install]\nsteps: [{patch: {resource: configmaps, name: data, merge: {data: {seeded: 'yes'}}}}]",
    ));
    lab.create_all(&[anchor]);
    run_pod(&lab, &jobs[0]).exited(1);
    put(&lab, "data");
    run_pod(&lab, &jobs[0]).exited(0);
    assert_eq!(lab.get(DATA)["data"]["seeded"], "yes");

    lab.patch(DATA, &json!({"data": {"seeded": "by a user"}}));
    run_pod(&lab, &jobs[0]).exited(0).says("has been installed");
    assert_eq!(lab.get(DATA)["data"]["seeded"], "by a user");
}

#[test]
fn a_hook_with_the_upgrade_phase_too_works_each_time() {
    let (lab, jobs, anchor) = staged(&Chart::with_hook(format!(
        "phases: [pre-install, pre-upgrade]\n{DELETE_DATA}"
    )));
    lab.create_all(&[anchor]);
    put(&lab, "data");
    run_pod(&lab, &jobs[0]).exited(0);
    assert!(!lab.is_there(DATA));
}

#[test]
fn of_delete_jobs_that_start_together_the_heavier_waits_for_the_lighters_success() {
    let chart = Chart::with_hook(format!("phases: [pre-delete]\nweight: 5\n{DELETE_DATA}"));
    chart.file(
        "hooks/backup.yaml",
        "{phases: [pre-upgrade, pre-delete], steps: []}",
    );
    for succeeds in [false, true] {
        let (lab, jobs, _) = staged(&chart);
        let [_, backup, cleanup] = &jobs[..] else {
            panic!("{jobs:#?}")
        };
        put(&lab, "data");
        let ended = thread::scope(|scope| {
            let waiting = scope.spawn(|| run_pod(&lab, cleanup));
            lab.create_all(std::slice::from_ref(backup));
            run_pod(&lab, backup).exited(0);
            assert!(lab.is_there(DATA));
            report(&lab, &lab.get(&lab.path(backup)), succeeds);
            waiting.join().unwrap()
        });
        assert_eq!(lab.is_there(DATA), !succeeds);
        if succeeds {
            ended.exited(0);
        } else {
            ended.exited(1).says("a lighter one has not succeeded");
        }
    }
}

#[test]
fn a_job_that_cannot_tell_its_turn_does_nothing_and_names_the_rule() {
    let chart = Chart::with_hook(format!(
        "phases: [post-install]\nserviceAccount: given\n{DELETE_DATA}"
    ));
    let (lab, jobs, anchor) = staged(&chart);
    let name = anchor["metadata"]["name"].as_str().unwrap();
    let rules = |verbs| json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": verbs}]);
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role",
        "metadata": {"name": "given", "namespace": "shop"}, "rules": rules(json!(["get", "list", "watch", "delete"]))});
    lab.create_all(&[
        anchor.clone(),
        config_map("given", json!({"kind": "ServiceAccount"})),
    ]);
    grant_to_user(&lab, "system:serviceaccount:shop:given", vec![role.clone()]);
    put(&lab, "data");
    run_pod(&lab, &jobs[0])
        .exited(1)
        .says("cannot tell whether it is its turn")
        .says(name)
        .says("patch");
    assert!(lab.is_there(DATA));

    lab.patch(&lab.path(&role), &json!({"rules": rules(json!(["*"]))}));
    run_pod(&lab, &jobs[0]).exited(0);
    assert!(!lab.is_there(DATA));
}

/// A chart with a hook for each phase, which prints the phase and needs the ConfigMap of that name.
fn with_each_phase() -> Chart {
    let chart = Chart::new();
    chart.file(
        "main.star",
        "def main():\n    if not kube('configmaps').get(values['phase']):\n        fail('not yet')\n    print('ran', values['phase'])\n",
    );
    for phase in PHASES {
        let allow = json!([{"resource": "configmaps", "verbs": ["get"]}]);
        let hook = json!({"phases": [phase], "script": "main.star", "values": {"phase": phase}, "allow": allow});
        chart.file(
            &format!("hooks/{phase}.yaml"),
            windlass::to_yaml_documents(&[hook]),
        );
    }
    chart
}

const PHASES: [&str; 4] = ["pre-install", "post-install", "pre-upgrade", "post-upgrade"];

/// Whether Helm succeeded, and the phases whose hooks did their work.
fn played((helm, pods): (Ended, Vec<Ended>)) -> (bool, Vec<&'static str>) {
    let ran = |phase: &&str| {
        pods.iter()
            .any(|pod| pod.said().contains(&format!("ran {phase}")))
    };
    (
        helm.status == Some(0),
        PHASES.into_iter().filter(ran).collect(),
    )
}

#[test]
fn until_a_revision_is_deployed_an_upgrade_runs_the_install_hooks() {
    let chart = with_each_phase();
    for helm in HELMS {
        let lab = lab::borrow();
        let deploy = || played(chart.deploy(helm, &lab, "upgrade --install demo ./shop"));
        put(&lab, "pre-upgrade");
        assert_eq!(deploy(), (false, vec![]));
        put(&lab, "pre-install");
        assert_eq!(deploy(), (false, vec!["pre-install"]));
        put(&lab, "post-install");
        assert_eq!(deploy(), (true, vec!["post-install"]));
        assert_eq!(deploy(), (false, vec!["pre-upgrade"]));
        put(&lab, "post-upgrade");
        assert_eq!(deploy(), (true, vec!["pre-upgrade", "post-upgrade"]));
    }
}

/// The hook files that an upgrade would run first, if Helm's records were in another namespace.
fn run_before_an_upgrade(chart: &Chart, lab: &Lab) -> Vec<Value> {
    let render = "template demo ./shop --is-upgrade --dry-run=server";
    let rendered = chart.helm(Helm::Four, render).on(lab.kubeconfig()).exits(0);
    let objects = yaml(&rendered.stdout);
    let before = objects.iter().filter(|it| {
        let phases = it["metadata"]["annotations"]["helm.sh/hook"].as_str();
        it["kind"] == "Job" && phases.is_some_and(|phases| phases.contains("pre-upgrade"))
    });
    Vec::from_iter(before.map(|it| it["metadata"]["annotations"]["windlass.dev/source"].clone()))
}

#[test]
fn where_helms_records_are_elsewhere_the_failed_job_tells_a_retry() {
    let (chart, lab) = (with_each_phase(), lab::borrow());
    assert_eq!(
        run_before_an_upgrade(&chart, &lab),
        ["shop/hooks/pre-upgrade.yaml"]
    );
    chart
        .deploy(Helm::Four, &lab, "install demo ./shop")
        .0
        .exited(1);
    assert_eq!(
        run_before_an_upgrade(&chart, &lab),
        ["shop/hooks/pre-install.yaml"]
    );
}

#[test]
fn where_helms_records_are_elsewhere_a_post_install_hook_that_never_ran_tells_a_retry() {
    let chart = with_each_phase();
    for (port, first) in [(80, "pre-upgrade"), (-1, "pre-install")] {
        let lab = lab::borrow();
        PHASES.into_iter().for_each(|phase| put(&lab, phase));
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": port}]}});
        chart.file(
            "templates/web.yaml",
            windlass::to_yaml_documents(&[service]),
        );
        let (ended, _) = chart.deploy(Helm::Four, &lab, "install demo ./shop");
        ended.exited(i32::from(port < 0));
        assert_eq!(
            run_before_an_upgrade(&chart, &lab),
            [format!("shop/hooks/{first}.yaml")]
        );
    }
}

#[test]
fn the_anchor_changes_with_a_hooks_text_and_never_with_its_values() {
    let hook = "{phases: [pre-upgrade], script: main.star, values: {password: {{ toJson .Values.password }} }}";
    let chart = Chart::with_hook(hook);
    let anchor = |flags: &str| of_kind(&chart.render(flags), "ConfigMap").clone();
    chart.file("main.star", "def main():\n    pass\n");
    let first = anchor("--set password=one");
    assert_eq!(anchor("--set password=two"), first);
    chart.file("main.star", "def main():\n    print(1)\n");
    let second = anchor("");
    assert_ne!(second, first);
    chart.file("hooks/main.yaml", hook.replace("password:", "token:"));
    assert_ne!(anchor(""), second);
}

#[test]
fn the_anchor_outlasts_an_upgrade_in_which_no_hook_renders() {
    let chart = Chart::with_hook(format!(
        "{{{{ if .Values.on }}}}\nphases: [pre-delete]\n{DELETE_DATA}{{{{ end }}}}"
    ));
    chart.template("").exits(0).hides("kind:");
    let (lab, objects) = (lab::borrow(), chart.render("--set on=true"));
    chart.succeeds(Helm::Four, &lab, "install demo ./shop --set on=true");
    chart.succeeds(Helm::Four, &lab, "upgrade demo ./shop --set on=false");
    assert!(lab.is_there(&lab.path(of_kind(&objects, "ConfigMap"))));
}
