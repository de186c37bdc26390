//! Hook files through real Helm, with each Job under its own account.

use std::fs;

use lab::{Fate, Lab, Proxy};
use serde_json::{Value, json};

use crate::chart::{Chart, HELMS, Helm, of_kind};
use crate::harness::*;

fn data(lab: &Lab, name: &str) -> Value {
    lab.get(&format!("/api/v1/namespaces/shop/configmaps/{name}"))["data"].take()
}

/// All in the namespace `shop`, by kind and name, but for Helm's own records.
fn contents(lab: &Lab) -> Vec<String> {
    let in_shop = lab
        .dump()
        .into_values()
        .filter(|object| object["metadata"]["namespace"] == "shop");
    // No garbage collector runs here, to take the records with their anchor.
    in_shop
        .filter(|object| object["metadata"]["ownerReferences"].is_null())
        .map(|object| lab::title(&object))
        .filter(|title| !title.contains("sh.helm.release"))
        .collect()
}

/// The `yaml` blocks of a page of the manual that are hook files.
fn hook_files_in(page: &str) -> Vec<String> {
    let text = fs::read_to_string(root().join("docs").join(page)).unwrap();
    let blocks = text
        .split("```yaml\n")
        .skip(1)
        .map(|block| block.split_once("```").unwrap().0.to_owned());
    blocks
        .filter(|block| block.starts_with("# hooks/"))
        .collect()
}

#[test]
fn the_manuals_first_hook_follows_the_charts_values() {
    for helm in HELMS {
        let (lab, chart) = (
            lab::borrow(),
            Chart::with_hook(&hook_files_in("first-hook.md")[0]),
        );
        chart.file(
            "templates/_helpers.tpl",
            r#"{{ define "shop.fullname" }}{{ .Release.Name }}-shop{{ end }}"#,
        );
        let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        let labels = json!({"app.kubernetes.io/instance": "demo"});
        let claim = config_map(
            "data",
            json!({"kind": "PersistentVolumeClaim", "metadata": {"labels": labels}, "spec": spec}),
        );
        lab.create_all(std::slice::from_ref(&claim));
        for (delete_data, left) in [(false, vec![lab::title(&claim)]), (true, vec![])] {
            chart.succeeds(
                helm,
                &lab,
                format!("install demo ./shop --set deleteData={delete_data}"),
            );
            chart.succeeds(helm, &lab, "uninstall demo");
            assert_eq!(contents(&lab), left, "Helm {helm:?}");
        }
    }
}

#[test]
fn each_step_that_the_manual_gives_for_kubectl_is_valid() {
    let cookbook = fs::read_to_string(root().join("docs/steps.md")).unwrap();
    let cells = cookbook
        .lines()
        .filter_map(|line| line.split_once("| `- ")?.1.split_once('`'));
    let steps: Vec<String> = cells.map(|(step, _)| format!("- {step}\n")).collect();
    assert!(steps.len() > 10);
    let chart = Chart::with_hook(format!("phases: [test]\nsteps:\n{}", steps.concat()));
    chart.file("files/crds.yaml", config_map("a", json!({})).to_string());
    let objects = chart.render("");
    let values = of_kind(&objects, "Secret")["stringData"]["values.json"]
        .as_str()
        .unwrap();
    windlass(format!(
        "rbac steps run --release demo -n shop -f - --files {}",
        chart.path("")
    ))
    .input(values)
    .exits(0);
}

#[test]
fn hooks_of_one_name_in_subcharts_all_run_and_leave_nothing() {
    let chart = Chart::new();
    chart.add_chart("charts/cache/", "cache");
    for folder in ["", "charts/cache/"] {
        let hook = "phases: [pre-delete]\nsteps: [{delete: {resource: configmaps, name: {{ .Chart.Name }} }}]";
        chart.file(&format!("{folder}hooks/cleanup.yaml"), hook);
    }
    for helm in HELMS {
        let lab = lab::borrow();
        lab.create_all(&["shop", "cache", "other"].map(|name| config_map(name, json!({}))));
        chart.succeeds(helm, &lab, "install demo ./shop");
        chart.succeeds(helm, &lab, "uninstall demo");
        assert_eq!(contents(&lab), ["ConfigMap shop/other"], "Helm {helm:?}");
    }
}

#[test]
fn hooks_run_by_weight_and_one_that_fails_stops_the_release() {
    let (lab, chart) = (shop_with(json!({})), Chart::new());
    for (name, weight, target) in [
        ("a", 20, "a"),
        ("b", -5, "a"),
        ("c", 3, "a"),
        ("d", 10, "needed"),
    ] {
        let patch = json!({"resource": "configmaps", "name": target, "merge": {"data": {"last": name, name: "ran"}}});
        let hook =
            json!({"phases": ["pre-install"], "weight": weight, "steps": [{"patch": patch}]});
        chart.file(&format!("hooks/{name}.yaml"), hook.to_string());
    }
    let (helm, mut pods) = chart.deploy(Helm::Four, &lab, "install demo ./shop");
    helm.exited(1);
    pods.pop().unwrap().exited(1).says("not found");
    assert_eq!(
        data(&lab, "a"),
        json!({"b": "ran", "c": "ran", "last": "c"})
    );

    lab.create_all(&[config_map("needed", json!({}))]);
    chart.succeeds(Helm::Four, &lab, "install demo ./shop --replace");
    assert_eq!(data(&lab, "a")["last"], "a");
}

#[test]
fn a_hook_spares_its_own_objects_and_those_of_the_next() {
    let (lab, chart) = (shop_with(json!({"kind": "ServiceAccount"})), Chart::new());
    let resources = [
        "jobs.batch",
        "serviceaccounts",
        "rolebindings.rbac.authorization.k8s.io",
    ];
    let steps = resources
        .map(|resource| json!({"delete": {"resource": resource, "all": true, "timeout": "20s"}}));
    for name in ["first", "second"] {
        chart.file(
            &format!("hooks/{name}.yaml"),
            json!({"phases": ["pre-install"], "steps": steps}).to_string(),
        );
    }
    let (helm, pods) = chart.deploy(Helm::Four, &lab, "install demo ./shop");
    helm.exited(0);
    let mut pods = pods.into_iter().map(|pod| pod.exited(0));
    pods.next()
        .unwrap()
        .says("delete ServiceAccount shop/a")
        .hides("shop/demo-");
    pods.next().unwrap().hides("shop/demo-second");

    let by_name = |name: &str| {
        crate::harness::steps(
            json!([{"delete": {"resource": "secrets", "name": name, "wait": false}}]),
        )
        .words("--job own")
    };
    by_name("own")
        .on(lab.kubeconfig())
        .exits(1)
        .says("never changes its own");
    by_name("other").on(lab.kubeconfig()).exits(0);
}

#[test]
fn a_jobs_pod_waits_for_its_role_binding() {
    let lab = shop_with(json!({}));
    let delete = json!([{"delete": {"resource": "configmaps", "name": "a", "wait": false}}]);
    let proxy = Proxy::start(&lab, |_| Fate::Forward);
    let run = || {
        steps(delete.clone())
            .words("--as late")
            .on(&proxy.kubeconfig)
    };
    run().exits(1).says("forbidden");
    let running = run().words("--job own").start();
    lab::until("a refusal", || {
        (proxy.count("delete", "configmaps") > 1).then_some(())
    });
    grant_to_user(
        &lab,
        "late",
        yaml(&steps_command("rbac", delete.clone()).exits(0).stdout),
    );
    running.wait().exited(0).says("delete ConfigMap shop/a");
}

#[test]
fn compressed_files_are_applied_and_an_optional_namespace_may_be_missing() {
    let hook = "
phases: [pre-install]
steps:
- apply: {files: [files/a.yaml.gz, files/b.yaml.xz]}
- delete: {resource: configmaps, namespace: missing, name: old, optional: true}
allow: [{resource: configmaps, name: [a, b], verbs: [create, patch]}]
";
    let (lab, chart) = (lab::borrow(), Chart::with_hook(hook));
    for (name, compressor) in [("a", "gzip"), ("b", "xz")] {
        let file = chart.file(
            &format!("files/{name}.yaml"),
            config_map(name, json!({"data": {"from": compressor}})).to_string(),
        );
        client(compressor, file).exits(0);
    }
    chart.succeeds(Helm::Three, &lab, "install demo ./shop");
    assert_eq!(
        [data(&lab, "a"), data(&lab, "b")],
        [json!({"from": "gzip"}), json!({"from": "xz"})]
    );
}

#[test]
fn a_helpers_result_follows_upgrades_and_rollbacks_and_goes_with_the_release() {
    let chart = Chart::with_hook(&hook_files_in("flux-and-argo.md")[0]);
    for helm in HELMS {
        let lab = lab::borrow();
        let groups = || {
            let result = yaml(data(&lab, "demo-groups")["values.yaml"].as_str().unwrap()).remove(0);
            result["value"]
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<Vec<_>>()
        };
        chart.succeeds(helm, &lab, "install demo ./shop");
        assert_eq!(groups(), ["md0"]);
        let labels =
            lab.get("/api/v1/namespaces/shop/configmaps/demo-groups")["metadata"]["labels"].take();
        assert_eq!(labels, json!({"reconcile.fluxcd.io/watch": "Enabled"}));
        chart.succeeds(
            helm,
            &lab,
            "upgrade demo ./shop --set nodeGroups.big.minReplicas=1",
        );
        assert_eq!(groups(), ["big"]);
        chart
            .deploy(
                helm,
                &lab,
                "upgrade demo ./shop --set nodeGroups.a.kind=Secret,nodeGroups.a.data=refused",
            )
            .0
            .exited(1);
        assert_eq!(
            groups(),
            ["big"],
            "a helper that fails leaves the last result"
        );
        chart.succeeds(helm, &lab, "rollback demo 1");
        assert_eq!(groups(), ["md0"]);
        chart.succeeds(helm, &lab, "uninstall demo");
        assert!(
            !lab.is_there("/api/v1/namespaces/shop/configmaps/demo-groups"),
            "Helm {helm:?}"
        );
    }
}

#[test]
fn a_result_that_holds_a_secret_goes_only_into_a_secret() {
    let scratch = Scratch::new();
    let secret = json!({"kind": "Secret", "stringData": {"password": "hunter2-hunter2"}});
    let render = |into: &str| {
        windlass(format!(
            "render kubernetes node-groups --objects {} --into {into} --set-json",
            scratch.objects(&[])
        ))
        .arg(json!({"nodeGroups": {"a": secret}}).to_string())
    };
    render("configmap/result")
        .exits(1)
        .says("would reveal")
        .hides("hunter2");
    render("secret/result")
        .exits(0)
        .says("created Secret default/result")
        .hides("hunter2");
}

#[test]
fn a_guest_from_the_chart_is_held_to_the_hook_files_rules() {
    let lab = shop_with(json!({}));
    let everything = json!({"grant": [{"verbs": ["patch"], "resource": "*"}]});
    let batches = json!([
        [write(
            map("a"),
            json!({"merge": {"data": {"allowed": "1"}}})
        )],
        [write(map("a"), json!({"merge": {"data": {"other": "1"}}}))]
    ]);
    let chart = Chart::with_hook(windlass::to_yaml_documents(&[json!({
        "phases": ["pre-install"],
        "guest": "test.wasm.gz",
        "task": "raw",
        "values": {"needs": everything, "batches": batches},
        "allow": [{"resource": "configmaps", "name": "a", "verbs": ["patch"], "fields": ["/data/allowed"]}],
    })]));
    client(
        "gzip",
        chart.file("test.wasm", fs::read(&*TEST_GUEST).unwrap()),
    )
    .exits(0);
    let (helm, mut pods) = chart.deploy(Helm::Four, &lab, "install demo ./shop");
    helm.exited(0);
    pods.remove(0).says("the hook file's `allow`: denied");
    assert_eq!(data(&lab, "a"), json!({"allowed": "1"}));
}

#[test]
fn a_range_of_migrations_refuses_a_ledger_below_it() {
    let scratch = Scratch::new();
    let migrate = |from: u32| {
        windlass(format!(
            "migrate platform --from {from} --to 49 --objects {}",
            scratch.objects(&unmigrated(1))
        ))
    };
    migrate(48)
        .exits(2)
        .says("the ledger is at 47, and this run starts at 48");
    migrate(47).exits(0);
}
