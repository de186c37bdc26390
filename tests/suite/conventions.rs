//! A chart's labels, namespace, account and pod settings, on the objects of its hooks.

use serde_json::{Value, json};

use crate::chart::{Chart, HELMS, Helm, of_kind};
use crate::harness::*;

const TIDY: &str =
    "phases: [pre-delete]\nsteps: [{delete: {resource: configmaps, name: leader}}]\n";

fn pod(objects: &[Value]) -> &Value {
    &of_kind(objects, "Job")["spec"]["template"]
}

fn with_values(chart: &Chart, values: Value) -> Program {
    chart.template("-f -").input(values.to_string())
}

fn rendered(chart: &Chart, values: Value) -> Vec<Value> {
    yaml(&with_values(chart, values).exits(0).stdout)
}

#[test]
fn labels_come_in_layers_and_stay_off_the_pods() {
    let own = "labels: {e: hook, gone: null, d: {{ .Values.unset }} }\nannotations: {count: 3}";
    let chart = Chart::with_hook(format!("{TIDY}{own}"));
    chart.file(
        "hooks/_defaults.yaml",
        "labels: {d: defaults, e: defaults, gone: defaults}",
    );
    let objects = rendered(
        &chart,
        json!({
            "commonLabels": {"a": "common", "b": "common", "t": "{{ .Release.Name }}"},
            "commonAnnotations": {"helm.sh/resource-policy": "keep", "note": "common"},
            "global": {"windlass": {"labels": {"b": "global", "c": "global"}}},
            "windlass": {"labels": {"c": "own", "d": "own"}},
        }),
    );
    let name = &of_kind(&objects, "Job")["metadata"]["name"];
    let expected = json!({
        "a": "common", "b": "global", "c": "own", "d": "defaults", "e": "hook", "windlass.dev/job": name,
        "app.kubernetes.io/name": "shop", "app.kubernetes.io/instance": "demo",
        "app.kubernetes.io/managed-by": "Helm", "helm.sh/chart": "shop-1.0.0",
    });
    for kind in ["ServiceAccount", "Role", "RoleBinding", "Secret", "Job"] {
        let metadata = &of_kind(&objects, kind)["metadata"];
        assert_eq!(metadata["labels"], expected, "{kind}");
        let annotations = &metadata["annotations"];
        assert_eq!(
            [&annotations["count"], &annotations["note"]],
            ["3", "common"]
        );
        assert!(annotations["helm.sh/resource-policy"].is_null());
    }
    assert_eq!(
        of_kind(&objects, "ConfigMap")["metadata"]["labels"]["e"],
        "defaults"
    );
    assert_eq!(
        pod(&objects)["metadata"],
        json!({"labels": {"windlass.dev/job": name}})
    );
}

#[test]
fn no_label_or_annotation_moves_a_hook_or_hands_out_its_rights() {
    let chart = Chart::with_hook(TIDY);
    for (part, key) in [
        ("labels", "rbac.authorization.k8s.io/aggregate-to-edit"),
        ("labels", "windlass.dev/job"),
        ("annotations", "helm.sh/hook-delete-policy"),
        ("annotations", "argocd.argoproj.io/hook"),
    ] {
        with_values(&chart, json!({"windlass": {part: {key: "true"}}}))
            .exits(1)
            .says(&format!("`windlass.{part}` cannot have the key {key}"));
    }
    with_values(&chart, json!({"windlass": {"annotations": {"note": "a"}}})).exits(0);
}

#[test]
fn only_a_hooks_own_sync_wave_takes_the_place_of_its_weight() {
    const WAVE: &str = "argocd.argoproj.io/sync-wave";
    for (own, wave) in [
        ("", Value::Null),
        (&*format!("annotations: {{{WAVE}: '2'}}"), json!("2")),
    ] {
        let chart = Chart::with_hook(format!("{TIDY}{own}"));
        let objects = rendered(&chart, json!({"commonAnnotations": {WAVE: "1"}}));
        assert_eq!(
            of_kind(&objects, "Job")["metadata"]["annotations"][WAVE],
            wave
        );
    }
}

#[test]
fn every_key_of_the_defaults_may_be_unset_or_set_aside() {
    let plain = Chart::with_hook(TIDY).render("");
    for (key, value) in [
        ("labels", "{a: b}"),
        ("pod", "{spec: {nodeName: a}}"),
        ("resources", "{limits: {memory: 1Gi}}"),
        ("timeout", "1m"),
        ("retries", "3"),
        ("ttl", "1h"),
    ] {
        let job = |own: &str, default: &str| {
            let chart = Chart::with_hook(format!("{TIDY}{own}"));
            chart.file("hooks/_defaults.yaml", format!("{key}: {default}"));
            of_kind(&chart.render(""), "Job").clone()
        };
        assert_ne!(&job("", value), of_kind(&plain, "Job"), "{key}");
        for left_out in [
            job("", "{{ toJson .Values.unset }}"),
            job(&format!("{key}: null"), value),
        ] {
            assert_eq!(&left_out, of_kind(&plain, "Job"), "{key}");
        }
    }
}

#[test]
fn the_charts_default_registry_is_no_mirror_of_the_image_that_init_names() {
    let chart = Chart::with_hook(TIDY);
    chart.file(
        "values.yaml",
        "global: {image: {registry: upstream.example.org}}",
    );
    windlass(format!(
        "init {} --image own.example.org/windlass:1",
        chart.path("")
    ))
    .exits(0);
    let image = |flags| pod(&chart.render(flags))["spec"]["containers"][0]["image"].clone();
    assert_eq!(image(""), "own.example.org/windlass:1");
    assert_eq!(
        image("--set global.image.registry=mirror.example.org"),
        "mirror.example.org/windlass:1"
    );
}

#[test]
fn a_hook_file_may_give_its_pull_secrets_as_names() {
    let chart = Chart::with_hook(format!("{TIDY}pod: {{spec: {{imagePullSecrets: [own]}}}}"));
    let objects = rendered(&chart, json!({"global": {"imagePullSecrets": ["shared"]}}));
    assert_eq!(
        pod(&objects)["spec"]["imagePullSecrets"],
        json!([{"name": "shared"}, {"name": "own"}])
    );
}

#[test]
fn an_unset_or_empty_key_counts_as_left_out_and_a_typed_null_sets_the_default_aside() {
    let keys = "namespace: {{ toJson .Values.place }}\nserviceAccount: {{ .Values.account | quote }}\nlabels: {{ toJson .Values.labels }}";
    let chart = Chart::with_hook(format!("{TIDY}{keys}"));
    let placed = |values| {
        let objects = rendered(&chart, values);
        let has_rbac = objects.iter().any(|object| object["kind"] == "Role");
        let account = &pod(&objects)["spec"]["serviceAccountName"];
        let namespace = &of_kind(&objects, "Job")["metadata"]["namespace"];
        json!([namespace, (!has_rbac).then_some(account)])
    };
    assert_eq!(placed(json!({})), json!(["shop", null]));
    assert_eq!(
        placed(json!({"place": "a", "account": "b"})),
        json!(["a", "b"])
    );
    chart.file("hooks/_defaults.yaml", "{namespace: c, serviceAccount: d}");
    assert_eq!(
        placed(json!({"place": "", "account": ""})),
        json!(["c", "d"])
    );
    chart.file("hooks/main.yaml", format!("{TIDY}serviceAccount: null"));
    assert_eq!(placed(json!({})), json!(["c", null]));

    chart.file("hooks/_defaults.yaml", "steps: []");
    chart
        .template("")
        .exits(1)
        .says("shop/hooks/_defaults.yaml")
        .says("`steps`");
}

#[test]
fn a_hook_follows_the_charts_pod_settings_unless_it_has_its_own() {
    let chart = Chart::with_hook(TIDY);
    let mut values = json!({
        "imagePullSecrets": [{"name": "login"}], "tolerations": [{"operator": "Exists"}], "nodeSelector": {"pool": "a"},
        "global": {"image": {"registry": "mirror.example.org"}, "imagePullSecrets": "shared"},
    });
    let settings = |values: &Value| {
        let objects = rendered(&chart, values.clone());
        let spec = &pod(&objects)["spec"];
        let image = spec["containers"][0]["image"].as_str().unwrap();
        let registry = image.split_once('/').map(|(registry, _)| registry);
        json!([
            spec["imagePullSecrets"],
            spec["tolerations"],
            spec["nodeSelector"],
            registry
        ])
    };
    assert_eq!(
        settings(&values),
        json!([[{"name": "shared"}, {"name": "login"}], [{"operator": "Exists"}], {"pool": "a"}, "mirror.example.org"])
    );
    let spec =
        json!({"imagePullSecrets": ["own"], "tolerations": [], "nodeSelector": {"disk": "fast"}});
    values["global"]["windlass"] =
        json!({"image": {"registry": "own.example.org"}, "pod": {"spec": spec}});
    assert_eq!(
        settings(&values),
        json!([[{"name": "shared"}, {"name": "own"}], [], {"disk": "fast"}, "own.example.org"])
    );

    windlass(format!("init {} --settings _hooks", chart.path(""))).exits(0);
    values["commonLabels"] = json!({"tenant": "chosen"});
    assert_eq!(settings(&values), json!([null, null, null, null]));
    with_values(&chart, values).exits(0).hides("chosen");
}

#[test]
fn a_value_of_the_charts_own_in_another_shape_never_breaks_the_render() {
    let chart = Chart::with_hook(TIDY);
    let plain = rendered(&chart, json!({}));
    for odd in [
        json!("a: {{ b }}"),
        json!(7),
        json!(true),
        json!([[1]]),
        json!({"a": {"b": [1]}}),
    ] {
        let global = json!({"image": odd, "imagePullSecrets": odd, "imageRegistry": [odd], "windlass": [odd]});
        let values = json!({"global": global, "imagePullSecrets": odd, "tolerations": odd, "nodeSelector": odd,
            "commonLabels": odd, "commonAnnotations": odd, "nameOverride": [odd]});
        assert_eq!(rendered(&chart, values), plain, "{odd}");
    }
    assert_eq!(rendered(&chart, json!({"global": "text"})), plain);
    let template = "{{ .Values.other }}";
    let global = json!({"image": {"registry": template}, "imageRegistry": template});
    let templates = json!({"global": global, "tolerations": [{"key": template}]});
    assert_eq!(rendered(&chart, templates), plain);
}

#[test]
fn a_hook_works_in_its_own_namespace_and_still_knows_its_releases_objects() {
    let chart = Chart::with_hook(
        "phases: [post-upgrade]\nnamespace: work\nscript: main.star\n\
         allow: [{resource: configmaps, name: [kept, scaled], verbs: [get, create, patch]}]",
    );
    chart.file(
        "main.star",
        "def main():\n    kube('configmaps').ensure('kept', lambda: {})\n    kube('configmaps').patch('scaled', {'data': {'by': 'hook'}})\n",
    );
    let in_work = |name| {
        config_map(
            name,
            json!({"metadata": {"namespace": "work"}, "data": {"by": "chart"}}),
        )
    };
    chart.file("templates/scaled.yaml", in_work("scaled").to_string());
    let kept = format!(
        "{{{{ if .Release.IsInstall }}}}\n{}\n{{{{ end }}}}",
        in_work("kept")
    );
    chart.file("templates/kept.yaml", kept);
    for helm in HELMS {
        let lab = lab::borrow();
        lab.namespace("work");
        for command in ["install", "upgrade", "upgrade"] {
            chart.succeeds(helm, &lab, format!("{command} demo ./shop"));
        }
        let by = |name| lab.get(&lab.path(&in_work(name)))["data"]["by"].take();
        assert_eq!([by("kept"), by("scaled")], ["chart", "hook"]);
    }
}

#[test]
fn a_helper_under_the_charts_own_account_can_be_uninstalled() {
    let chart = Chart::with_hook(
        "{phases: [post-install, post-upgrade], serviceAccount: shop, script: main.star, into: {configMap: result}}",
    );
    chart.file("main.star", "def main():\n    return {'a': 1}\n");
    chart.file(
        "templates/account.yaml",
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}}\n---\n\
         {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: shop}, \
         subjects: [{kind: ServiceAccount, name: shop, namespace: shop}], \
         roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}",
    );
    let (lab, result) = (lab::borrow(), "/api/v1/namespaces/shop/configmaps/result");
    chart.succeeds(Helm::Four, &lab, "install demo ./shop");
    assert!(lab.is_there(result));
    chart.succeeds(Helm::Four, &lab, "uninstall demo");
    assert!(!lab.is_there(result));
}
