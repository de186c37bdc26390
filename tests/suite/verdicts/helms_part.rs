//! What Helm itself does between the hooks. Real Helm decides.

use serde_json::json;

use super::{hooks_of, rehearse, tidy};
use crate::chart::{Chart, Helm};
use crate::harness::*;
use crate::rehearsal_and_helm::with_release;

const SETTINGS: &str = "/api/v1/namespaces/shop/configmaps/settings";
const TILL: &str = "{apiVersion: verdicts.test/v1, kind: Till, metadata: {name: front}}";
const TILLS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tills.verdicts.test}
spec:
  group: verdicts.test
  scope: Namespaced
  names: {plural: tills, kind: Till}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

fn with_settings() -> Chart {
    let chart = Chart::with_hook(tidy("post-install, post-upgrade"));
    chart.file(
        "templates/maps.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}\n---\n\
         {apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.other | default \"old\" }}}}",
    );
    chart
}

#[test]
fn another_managers_field_stops_helm_4_and_not_a_release_of_helm_3() {
    for (helm, status) in [(Helm::Four, 1), (Helm::Three, 0)] {
        with_release(&lab::borrow(), &with_settings(), helm, |release| {
            release.install("").exited(0);
            let pruning = release.upgrade("--set other=new").exited(0);
            assert_eq!(
                pruning.events().pop().unwrap()["pruned"],
                json!(["ConfigMap shop/old"])
            );
            release
                .lab
                .patch(SETTINGS, &json!({"data": {"colour": "blue"}}));
            release.upgrade("--set other=new").exited(status);
        });
    }
}

#[test]
fn an_object_that_is_not_the_releases_is_not_taken_over() {
    with_release(&lab::borrow(), &with_settings(), Helm::Four, |release| {
        release.install("").exited(0);
        release.lab.create_all(&[config_map("theirs", json!({}))]);
        let rendered = (release.helm)("template demo ./shop --set other=theirs").exits(0);
        let dry_run = windlass("rehearse upgrade --dry-run").on(release.lab.kubeconfig());
        dry_run
            .input(rendered.stdout)
            .exits(1)
            .says("--take-ownership");
        (release.helm)("upgrade demo ./shop --set other=theirs")
            .exits(1)
            .says("cannot be imported");
    });
}

#[test]
fn a_kind_must_be_served_before_the_first_hook() {
    let scratch = Scratch::new();
    let dump = scratch.objects(&[config_map("a", json!({}))]);
    let applying = "phases: [pre-install]\nsteps: [{apply: {files: [files/tills.yaml]}}]\nallow:\n\
        - {resource: customresourcedefinitions.apiextensions.k8s.io, clusterWide: true, verbs: [create, patch]}";
    for (folder, operation, status) in [
        ("crds", "install".to_owned(), 0),
        ("templates", "install".to_owned(), 1),
        ("files", "install".to_owned(), 1),
        ("crds", "upgrade".to_owned(), 0),
        ("crds", format!("upgrade --objects {dump}"), 1),
        ("templates", "sync".to_owned(), 0),
        ("files", "sync".to_owned(), 1),
    ] {
        let chart = Chart::new();
        chart.file("templates/till.yaml", TILL);
        chart.file(&format!("{folder}/tills.yaml"), TILLS);
        if folder == "files" {
            chart.file("hooks/crds.yaml", applying);
        }
        let ended = rehearse(&chart, operation, "--include-crds").exits(status);
        assert_eq!(
            ended.said().contains("does not serve Till.verdicts.test"),
            status == 1
        );
    }
}

#[test]
fn what_an_uninstall_has_deleted_is_gone_for_the_hooks_after_it() {
    let work = "{apiVersion: v1, kind: Namespace, metadata: {name: work}}";
    for (object, target, cause) in [
        (
            TILLS,
            "resource: tills.verdicts.test",
            "does not serve tills.verdicts.test",
        ),
        (
            work,
            "resource: configmaps, namespace: work",
            "no namespace work",
        ),
    ] {
        let chart = Chart::with_hook(format!(
            "phases: [{{{{ .Values.phase }}}}]\nsteps: [{{patch: {{{target}, selector: a=b, merge: {{metadata: {{finalizers: null}}}}}}}}]"
        ));
        chart.file("templates/object.yaml", object);
        let lab = lab::borrow();
        lab.create_all(&yaml(object));
        for flags in ["", "--dry-run"] {
            let with = |phase| {
                let flags = format!("uninstall {flags}");
                rehearse(&chart, flags, format!("--set phase={phase}")).on(lab.kubeconfig())
            };
            with("pre-delete").exits(0);
            with("post-delete").exits(1).says(cause);
        }
    }
}

#[test]
fn a_hook_may_have_an_ordinary_twin_and_is_told_if_it_replaces_that() {
    let chart = Chart::with_hook(tidy("post-install"));
    chart.file(
        "templates/accounts.yaml",
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop, annotations: {helm.sh/hook: {{ .Values.phase }}, helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded'}}}\n---\n\
         {apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}}",
    );
    with_release(&lab::borrow(), &chart, Helm::Four, |release| {
        release
            .install("--set phase=pre-install")
            .exited(0)
            .hides("replaces");
        let late = release.upgrade("--set phase=post-upgrade").exited(0);
        late.says("replaces the release's own object");
    });
}

#[test]
fn an_upgrade_after_a_failed_install_runs_the_install_hooks() {
    let chart = Chart::new();
    let needy = "phases: [pre-install]\nsteps: [{patch: {resource: configmaps, name: a, merge: {data: {k: v}}}}]";
    chart.file("hooks/first.yaml", needy);
    chart.file("hooks/later.yaml", tidy("pre-upgrade"));
    with_release(&lab::borrow(), &chart, Helm::Four, |release| {
        // A render without `lookup` knows nothing of the failure.
        let blind = || {
            let rehearsal = rehearse(&chart, "upgrade --dry-run -o json", "--is-upgrade");
            hooks_of(&rehearsal.on(release.lab.kubeconfig()).exits(0))
        };
        release.install("").exited(1);
        release.lab.create_all(&[config_map("a", json!({}))]);
        assert_eq!(blind(), ["pre-install first.yaml"]);
        assert_eq!(
            hooks_of(&release.upgrade("").exited(0)),
            ["pre-install first.yaml"]
        );
        assert_eq!(blind(), ["pre-upgrade later.yaml"]);
    });
}

#[test]
fn a_ledger_is_taken_to_be_advanced_only_after_a_job_that_is_not_windlasss() {
    let chart = Chart::with_hook(
        "phases: [pre-upgrade]\nweight: 2\nnamespace: cozy-system\nguest: platform\nfrom: 47\nto: 48\n\
         allow: [{resource: '*', clusterWide: true, verbs: ['*']}]",
    );
    chart.file(
        "templates/runner.yaml",
        "{apiVersion: batch/v1, kind: Job, metadata: {name: runner, annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: '{{ .Values.weight }}'}}}",
    );
    let scratch = Scratch::new();
    let ledger = config_map(
        "cozystack-version",
        json!({"metadata": {"namespace": "cozy-system"}, "data": {"version": "46"}}),
    );
    let upgrade = format!("upgrade --objects {}", scratch.objects(&[ledger]));
    let with = |weight| {
        rehearse(
            &chart,
            &upgrade,
            format!("--is-upgrade --set weight={weight}"),
        )
    };
    with(0)
        .exits(0)
        .says("assumed: Job shop/runner has taken the ledger from 46 to 47");
    with(3).exits(1).says("this run starts at 47");
}
