//! `windlass add`, and its recipes: by their own tests, and where those cannot tell, through real Helm.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lab::Lab;
use serde_json::{Value, json};

use crate::chart::{Chart, Helm, of_kind};
use crate::harness::*;
use crate::kubelet::run_pod;
use crate::script::compile_once;

pub fn chart_with(recipes: &[&str]) -> Chart {
    compile_once();
    let chart = Chart::new();
    for recipe in recipes {
        windlass(format!("add {recipe} {}", chart.path(""))).exits(0);
    }
    chart
}

fn passes_its_tests_in_a_new_chart(recipe: &str) {
    compile_once();
    let scratch = Scratch::new();
    let run =
        |program, arguments: &str| client(program, arguments).within(scratch.path("")).exits(0);
    run("helm", "create shop");
    run("windlass", &format!("add {recipe} shop")).says("To adapt them");
    run("helm", "lint --strict shop");
    run("windlass", "test shop --sweep");
    run("windlass", "test shop --real");
}

macro_rules! recipes {
    ($($test:ident),*) => {
        $(#[test]
        fn $test() {
            passes_its_tests_in_a_new_chart(&stringify!($test).replace('_', "-"));
        })*

        #[test]
        fn the_list_names_each_recipe_that_is_tested() {
            let list = windlass("add --list").exits(0).stdout;
            let listed = list.lines().map(|line| line.split(' ').next().unwrap());
            assert_eq!(Vec::from_iter(listed), [$(stringify!($test).replace('_', "-")),*]);
        }
    };
}

recipes!(
    backends,
    crds,
    finalizer,
    grow_claims,
    migrations,
    password,
    probe,
    storage_version,
    upgrade_check,
    webhook_certificate
);

#[test]
fn add_overwrites_nothing_and_then_writes_nothing() {
    let chart = Chart::new();
    let mine = chart.file("scripts/password.star", "# mine");
    let add = |recipe| windlass(format!("add {recipe} {}", chart.path("")));
    add("password")
        .exits(2)
        .says("scripts/password.star is there already");
    assert_eq!(fs::read_to_string(&mine).unwrap(), "# mine");
    assert!(!fs::exists(chart.path("hooks")).unwrap());
    add("pasword").exits(2).says("password");
    add("finalizer").exits(0).hides("_windlass.tpl");
}

#[test]
fn compressed_crds_are_applied_and_served() {
    for compressor in ["gzip", "xz"] {
        let (lab, chart) = (lab::borrow(), chart_with(&["crds"]));
        client(compressor, chart.path("files/crds/queues.yaml")).exits(0);
        chart.succeeds(Helm::Four, &lab, "install demo ./shop");
        let queues = lab.get("/apis/shop.example.org/v1/queues");
        assert_eq!(queues["kind"], "QueueList");
    }
}

#[test]
fn a_claim_template_grows_and_goes_back_in_a_rollback() {
    let (lab, chart) = (lab::borrow(), chart_with(&["grow-claims"]));
    let _collector = lab.collect();
    let dump = fs::read_to_string(chart.path("hook-tests/grow-claims.dump")).unwrap();
    let mut objects = yaml(&dump.replace(
        "metadata: {name: data-",
        "metadata: {namespace: shop, name: data-",
    ));
    let set = windlass::to_yaml_documents(&[objects.remove(1)]);
    chart.file(
        "templates/db.yaml",
        set.replace("1Gi", "{{ .Values.size }}"),
    );
    lab.create_all(&objects);
    let sizes = || {
        let set = lab.get("/apis/apps/v1/namespaces/shop/statefulsets/demo-db");
        let claims = [
            &set["spec"]["volumeClaimTemplates"][1],
            &lab.get(&lab.path(&objects[1])),
        ];
        claims.map(|claim| claim["spec"]["resources"]["requests"]["storage"].clone())
    };
    chart.succeeds(Helm::Four, &lab, "install demo ./shop --set size=1Gi");
    chart.succeeds(Helm::Four, &lab, "upgrade demo ./shop --set size=10Gi");
    assert_eq!(sizes(), ["10Gi", "10Gi"]);
    chart.succeeds(Helm::Four, &lab, "rollback demo 1");
    assert_eq!(sizes(), ["1Gi", "10Gi"]);
}

/// One object of each kind that can call the Service, with the pointer to its `caBundle`.
fn callers() -> [(Value, &'static str); 4] {
    let link = json!({"service": {"name": "demo", "namespace": "shop"}});
    let webhooks = |kind| {
        let webhook = json!({"name": "shop.example.org", "admissionReviewVersions": ["v1"], "sideEffects": "None", "clientConfig": link});
        json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "demo"}, "webhooks": [webhook]})
    };
    let api = json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.tills.example.org"},
        "spec": {"group": "tills.example.org", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1, "service": link["service"]}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "queues.shop.example.org"},
        "spec": {"group": "shop.example.org", "scope": "Namespaced", "names": {"plural": "queues", "kind": "Queue"}, "versions": [version],
            "conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": link}}}});
    let in_webhook = "/webhooks/0/clientConfig/caBundle";
    [
        (webhooks("ValidatingWebhookConfiguration"), in_webhook),
        (webhooks("MutatingWebhookConfiguration"), in_webhook),
        (crd, "/spec/conversion/webhook/clientConfig/caBundle"),
        (api, "/spec/caBundle"),
    ]
}

#[test]
fn the_authority_of_certgen_is_still_trusted_once_the_recipe_has_taken_over() {
    let chart = chart_with(&["webhook-certificate"]);
    let dump = fs::read_to_string(chart.path("hook-tests/webhook-certificate-ended.dump"));
    let theirs = yaml(&dump.unwrap())[0]["data"]["ca.crt"].clone();
    let decoded = |encoded: &Value| {
        String::from_utf8(BASE64_STANDARD.decode(encoded.as_str().unwrap()).unwrap()).unwrap()
    };
    let (lab, [(caller, pointer), ..]) = (lab::borrow(), callers());
    let data = json!({"ca": theirs, "cert": theirs, "key": ""});
    let secret = config_map("demo-tls", json!({"kind": "Secret", "data": data}));
    lab.create_all(&[secret, caller.clone()]);
    chart.succeeds(Helm::Four, &lab, "install demo ./shop");
    let bundle = decoded(lab.get(&lab.path(&caller)).pointer(pointer).unwrap());
    assert_eq!(bundle.matches("BEGIN").count(), 2, "{bundle}");
    assert!(bundle.ends_with(&decoded(&theirs)), "{bundle}");
}

#[test]
fn the_recipes_pass_their_tests_together_in_one_chart() {
    let chart = chart_with(&["crds", "webhook-certificate", "password"]);
    client("windlass", format!("test {}", chart.path(""))).exits(0);
}

#[test]
fn the_nightly_job_renews_a_certificate_near_its_end_and_every_caller_trusts_both() {
    // An APIService that does not answer would trouble the next test's discovery.
    let (lab, chart) = (Lab::start(), chart_with(&["webhook-certificate"]));
    let hook = fs::read_to_string(chart.path("hooks/webhook-certificate.yaml")).unwrap();
    let hook = hook
        .replacen("(list)", r#"(list "v1.tills.example.org")"#, 1)
        .replacen("(list)", r#"(list "queues.shop.example.org")"#, 1);
    chart.file(
        "hooks/webhook-certificate.yaml",
        hook.replace("days: 3650", "days: 40"),
    );
    lab.create_all(&callers().map(|(caller, _)| caller));
    chart.succeeds(Helm::Four, &lab, "install demo ./shop");

    let scratch = Scratch::new();
    let decoded = |text: &Value| BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
    let served =
        || decoded(&lab.get("/api/v1/namespaces/shop/secrets/demo-tls")["data"]["tls.crt"]);
    let all_trust = |cert: &[u8]| {
        for (caller, pointer) in callers() {
            let bundle = decoded(lab.get(&lab.path(&caller)).pointer(pointer).unwrap());
            let bundle = scratch.file("bundle.crt", bundle);
            let verify = format!("verify -CAfile {bundle} -verify_hostname demo.shop.svc");
            client("openssl", verify).input(cert).exits(0);
        }
    };
    let first = served();
    all_trust(&first);

    let cron_jobs = lab.get("/apis/batch/v1/namespaces/shop/cronjobs");
    let mut job = cron_jobs["items"][0]["spec"]["jobTemplate"].clone();
    job["metadata"]["namespace"] = "shop".into();
    run_pod(&lab, &job).exited(0);
    assert_eq!(served(), first);

    // The same Job, as it would see the certificate eleven days later.
    let volume = &job["spec"]["template"]["spec"]["volumes"][0];
    let input = format!(
        "/api/v1/namespaces/shop/secrets/{}",
        volume["secret"]["secretName"].as_str().unwrap()
    );
    let values = String::from_utf8(decoded(&lab.get(&input)["data"]["values.json"])).unwrap();
    let later = values
        .replace(r#""days":40"#, r#""days":90"#)
        .replace(r#"Before":30"#, r#"Before":41"#);
    lab.patch(&input, &json!({"stringData": {"values.json": later}}));
    run_pod(&lab, &job).exited(0).says("renewed");
    assert_ne!(served(), first);
    all_trust(&first);
    all_trust(&served());
}

#[test]
fn a_schedule_alone_makes_only_a_cron_job_with_standing_rights() {
    let chart = Chart::with_hook(
        "schedule: {{ toJson .Values.when }}\nsteps: [{delete: {resource: configmaps, name: a}}]",
    );
    let objects = chart.render("--set when=@daily");
    let kinds = Vec::from_iter(objects.iter().map(|it| it["kind"].as_str().unwrap()));
    assert_eq!(
        kinds,
        [
            "ServiceAccount",
            "Secret",
            "ConfigMap",
            "Role",
            "RoleBinding",
            "CronJob"
        ]
    );
    assert_eq!(of_kind(&objects, "CronJob")["spec"]["schedule"], "@daily");
    lab::borrow().create_all(&objects);
    chart
        .template("--set when=daily")
        .exits(1)
        .says("`schedule` must be five fields");
    chart.template("").exits(1).says("`phases` is missing");
}
