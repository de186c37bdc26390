//! What `rehearse` predicts, in memory and as a dry run, is what real Helm then does.

use lab::Lab;
use serde_json::json;

use crate::chart::{Chart, HELMS, Helm};
use crate::harness::*;
use crate::prediction::Release;

pub fn with_release(lab: &Lab, chart: &Chart, helm: Helm, test: impl Fn(&Release)) {
    lab.namespace("shop");
    test(&Release {
        lab,
        name: "demo",
        chart: "./shop",
        helm: &|arguments| chart.helm(helm, arguments).on(lab.kubeconfig()),
    });
}

#[test]
fn a_chart_of_hook_files_goes_through_every_operation_as_predicted() {
    let chart = Chart::new();
    chart.file("values.yaml", "{colour: red, target: settings}");
    chart.file(
        "templates/objects.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n---\n\
         {apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.colour }}, labels: {role: paint}}}",
    );
    let paint = |phases: &str, target: &str| {
        format!(
            "name: paint-{}\nphases: [{phases}]\nsteps:\n\
             - patch: {{resource: configmaps, {target}, merge: {{data: {{colour: {{{{ .Values.colour }}}} }}}}}}",
            phases.len()
        )
    };
    let hooks = [
        paint(
            "post-install, post-upgrade, post-rollback",
            "selector: role=paint",
        ),
        paint("pre-upgrade", "name: {{ .Values.target }}"),
        paint("", "name: a"),
    ];
    chart.file("hooks/paint.yaml", hooks.join("\n---\n"));
    chart.file(
        "hooks/groups.yaml",
        "{phases: [pre-install, pre-upgrade], guest: kubernetes, task: node-groups, into: {configMap: groups}}",
    );
    chart.file(
        "hooks/cleanup.yaml",
        "{phases: [pre-delete], steps: [{delete: {resource: configmaps, name: a}}]}",
    );
    for helm in HELMS {
        with_release(&shop_with(json!({})), &chart, helm, |release| {
            release.install("").exited(0).says("ConfigMap shop/groups");
            release.upgrade("--set colour=blue").exited(0);
            release.upgrade("--set target=missing").exited(1);
            release.rollback(1).exited(0);
            release.uninstall().exited(0).says("ConfigMap shop/groups");
        });
    }
}

#[test]
fn a_lacking_right_and_a_role_that_escalates_fail_as_predicted() {
    let chart = Chart::with_hook(
        "phases: [pre-install, pre-upgrade]\nsteps: [{apply: {files: [role.yaml]}}]\nallow:\n\
         - {resource: roles.rbac.authorization.k8s.io, name: reader, verbs: {{ toJson .Values.role }}}\n\
         - {resource: pods, verbs: {{ toJson .Values.pods }}}",
    );
    chart.file("values.yaml", "{role: [create, patch], pods: [get]}");
    chart.file(
        "role.yaml",
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}",
    );
    with_release(&lab::borrow(), &chart, Helm::Four, |release| {
        release.install("").exited(0).hides("no task asks for");
        release
            .lab
            .delete("/apis/rbac.authorization.k8s.io/v1/namespaces/shop/roles/reader");
        let lacking = release.upgrade("--set role={create}");
        lacking.exited(1).says("lacks rights");
        let escalating = release.upgrade("--set pods={list}");
        escalating.exited(1).says("hands out the right to get pods");
    });
}

#[test]
fn the_post_renderers_example_chart_goes_through_every_operation_as_predicted() {
    let (lab, home) = (lab::borrow(), Scratch::new());
    let helm = |arguments: &str| crate::helm::helm(&lab, &home, format!("{arguments} -n shop"));
    helm("plugin install helm-plugin").exits(0);
    lab.namespace("shop");
    let chart = format!(
        "{} --post-renderer windlass --set deleteData=true,guest={}",
        crate::helm::example_chart(&home),
        *crate::helm::SHOP
    );
    let release = Release {
        lab: &lab,
        name: "demo",
        chart: &chart,
        helm: &helm,
    };
    release.install("--set schema=1").exited(0);

    let labels = json!({"shop.example.org/tenant": "south"});
    let tenant = json!({"metadata": {"labels": labels}, "data": {"quotaGb": "plenty"}});
    lab.create_all(&[
        config_map("south", tenant),
        crate::helm::claim("data-demo-0"),
    ]);
    release.upgrade("").exited(1).says("shop/south");
    let mended = json!({"data": {"quotaGb": "50"}});
    lab.patch("/api/v1/namespaces/shop/configmaps/south", &mended);
    release.upgrade("").exited(0).says("50Gi");
    release.rollback(1).exited(0);
    release.uninstall().exited(0).says("data-demo-0");
}

#[test]
fn scripts_and_their_migrations_go_as_predicted() {
    let chart = crate::recipes::chart_with(&["migrations", "password"]);
    let labels = json!({"shop.example.org/role": "settings"});
    let lab = shop_with(json!({"metadata": {"labels": labels}, "data": {"colour": "red"}}));
    with_release(&lab, &chart, Helm::Four, |release| {
        let installed = release.install("").exited(0);
        installed
            .says("theme: red")
            .says("Secret shop/demo-db")
            .hides("no task asks for");
        release.upgrade("").exited(0).says("nothing to do");
    });
}

#[test]
fn a_dry_run_sweeps_what_the_hook_finds_and_knows_which_namespaces_are_missing() {
    let lab = shop_with(json!({"metadata": {"labels": {"app": "web"}}}));
    let chart = Chart::with_hook(
        "phases: [pre-install]\n\
         steps: [{delete: {resource: configmaps, namespace: {{ .Values.place }}, selector: app=web}}]",
    );
    let rehearse = |place| {
        let rendered = chart.template(format!("--set place={place}")).exits(0);
        let program = windlass("rehearse install --dry-run --sweep").on(lab.kubeconfig());
        program.input(rendered.stdout)
    };
    let before = lab.dump();
    let swept = rehearse("shop").exits(0);
    assert!(lab.dump() == before, "the dry run has written");
    swept.says("deleted ConfigMap shop/a").says("0 findings");
    rehearse("elsewhere")
        .exits(1)
        .says("no namespace elsewhere");
}
