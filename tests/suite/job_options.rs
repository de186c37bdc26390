//! The hook file that `windlass job` makes of its flags, and the Job that Helm makes of that.

use serde_json::{Value, json};

use crate::chart::{Chart, Helm, assert_apart, of_kind};
use crate::harness::*;
use crate::jobs::{job_command, steps_job};
use crate::kubelet::run_pod;
use crate::script::compile_once;

fn delete(name: &str) -> Value {
    json!([{"delete": {"resource": "configmaps", "name": name}}])
}

#[track_caller]
fn job(steps: Value, flags: impl std::fmt::Display) -> Vec<Value> {
    yaml(&steps_job(steps).words(flags).exits(0).stdout)
}

fn job_name(objects: &[Value]) -> &Value {
    &of_kind(objects, "Job")["metadata"]["name"]
}

/// The `job` command for a step that applies these objects.
fn applying(scratch: &Scratch, objects: &[Value]) -> Program {
    scratch.file("files/all.yaml", windlass::to_yaml_documents(objects));
    steps_job(json!([{"apply": {"files": ["all.yaml"]}}]))
        .words(format!("--files {}", scratch.path("files")))
}

#[test]
fn jobs_that_differ_have_names_that_differ() {
    let release = format!("--release {}", "r".repeat(53));
    assert_apart(&[job(delete("a"), &release), job(delete("b"), &release)].concat());
    let migrations = |range: &str| yaml(&job_command(format!("platform {range}")).exits(0).stdout);
    assert_apart(
        &[
            migrations("--from 42 --to 50"),
            migrations("--from 51 --to 56"),
        ]
        .concat(),
    );

    let name = |flags: &str| job_name(&job(delete("a"), flags)).clone();
    assert_eq!(name("--image a:1"), name("--image a:2"));
    assert_ne!(
        name("--image a:1 --hook none"),
        name("--image a:2 --hook none")
    );
}

#[test]
fn flags_set_the_name_the_weight_and_the_pod() {
    let scratch = Scratch::new();
    let pod = scratch.file(
        "pod.yaml",
        "spec: {nodeSelector: {pool: system}, containers: [{env: [{name: A, value: b}]}]}",
    );
    let objects = job(
        delete("a"),
        format!("--release demo --name tidy --weight -3 --pod {pod}"),
    );
    let name = job_name(&objects).as_str().unwrap();
    assert!(name.starts_with("demo-tidy-"), "{name}");
    let weights: Vec<&Value> = objects
        .iter()
        .map(|object| &object["metadata"]["annotations"]["helm.sh/hook-weight"])
        .collect();
    assert_eq!(weights, ["-4", "-4", "-4", "-4", "-3"]);
    let spec = &of_kind(&objects, "Job")["spec"]["template"]["spec"];
    assert_eq!(spec["nodeSelector"]["pool"], "system");
    assert_eq!(
        [
            &spec["containers"][0]["env"][0]["name"],
            &spec["containers"][0]["command"][0]
        ],
        ["A", "windlass"]
    );
    assert!(!spec.to_string().contains("runAsUser"));

    let refused = |flags: String| steps_job(delete("a")).words(flags).exits(2);
    refused("--hook sometime".into()).says("`phases`");
    refused("--image a,b".into()).says("--image");
    refused(format!(
        "--pod {}",
        scratch.file("bare.yaml", "nodeSelector: {}")
    ))
    .says("metadata, spec");
}

#[test]
fn a_hook_file_as_the_values_keeps_its_keys_under_the_flags() {
    let scratch = Scratch::new();
    let hook =
        json!({"phases": ["post-install"], "retries": 2, "timeout": "1m", "steps": delete("a")});
    let file = scratch.file("hook.yaml", hook.to_string());
    let job = |flags: &str| job_command(format!("steps run -n shop -f {file} {flags}")).exits(0);
    job("")
        .says("hook: post-install\n")
        .says("backoffLimit: 2")
        .says("activeDeadlineSeconds: 60");
    job("--hook test").says("hook: test\n");
}

#[test]
fn the_printed_hook_file_serves_any_release_as_job_would() {
    let teardown = "kubernetes pre-delete";
    let chart = Chart::with_hook(
        job_command(format!("{teardown} --hook-file"))
            .exits(0)
            .stdout,
    );
    let from_chart = yaml(
        &chart
            .helm(Helm::Three, "template 123 ./shop")
            .exits(0)
            .stdout,
    );
    let from_job = yaml(
        &job_command(format!("{teardown} --release 123 -n shop"))
            .exits(0)
            .stdout,
    );
    // The two hooks have other names, and so have their records.
    let [rules, of_job] = [from_chart, from_job].map(|objects| {
        let role = of_kind(&objects, "Role");
        let name = role["metadata"]["name"].as_str().unwrap();
        role["rules"].to_string().replace(name, "HOOK")
    });
    assert_eq!(rules, of_job);
    assert!(rules.contains("123-datastore-config"));

    job_command(teardown).exits(2).says("needs --release");
}

#[test]
fn steps_and_scripts_get_their_own_form_of_hook_file_and_it_takes_no_helm() {
    let without_helm = |flags| {
        steps_command("job", delete("a"))
            .words(flags)
            .env("PATH", "")
    };
    assert_eq!(
        yaml(&without_helm("--hook-file").exits(0).stdout),
        [json!({"phases": ["pre-delete"], "weight": 10, "timeout": "5m", "steps": delete("a")})]
    );
    without_helm("").exits(2).says("helm on PATH");

    compile_once();
    let scratch = Scratch::new();
    scratch.file("a.star", "def main():\n    pass\n");
    let allow = json!([{"resource": "pods", "verbs": ["get"]}]);
    let migrations = json!([{"number": 1, "script": "a.star", "allow": allow}]);
    for (task, name, values) in [
        (
            "run",
            "script-run-",
            json!({"script": "a.star", "allow": allow}),
        ),
        (
            "",
            "migrate-a-",
            json!({"ledger": {"name": "a"}, "migrations": migrations}),
        ),
        (
            "--from 1",
            "migrate-a-",
            json!({"ledger": {"name": "a"}, "migrations": migrations}),
        ),
    ] {
        scratch.file("values.json", values.to_string());
        let job = format!("script {task} -n shop -f values.json --files .");
        let job = job_command(job).within(scratch.path("")).exits(0);
        job.says("files/a.star").says("- pods").says(name);
    }
}

#[test]
fn what_a_hook_file_cannot_say_is_refused_with_what_takes_its_place() {
    for (flags, instead) in [
        ("--template", "--hook-file"),
        ("--dry-run", "rehearse --dry-run"),
        ("--wait-timeout 1m", "--hook-timeout"),
        ("--concurrency 1", "--hook-timeout"),
    ] {
        steps_job(delete("a")).words(flags).exits(2).says(instead);
    }
    let removal = "platform remove-package --set package=a --hook-file";
    job_command(removal).exits(2).says("--hook");
    job_command(removal)
        .words("--hook none")
        .exits(0)
        .says("phases: []");
    job_command("kubernetes node-groups")
        .exits(2)
        .says("`into`");
}

#[test]
fn a_file_whose_path_means_something_to_helm_is_refused() {
    let scratch = Scratch::new();
    for (path, status) in [
        ("values.yaml", 2),
        ("hooks/a.yaml", 2),
        ("./crds/a.yaml", 0),
    ] {
        scratch.file(path, config_map("a", json!({})).to_string());
        steps_job(json!([{"apply": {"files": [path]}}]))
            .words(format!("--files {}", scratch.path("")))
            .exits(status);
    }
}

#[test]
fn large_input_is_compressed_and_what_stays_large_is_warned_of_or_refused() {
    let (lab, scratch) = (lab::borrow(), Scratch::new());
    let maps = |texts: Vec<String>| -> Vec<Value> {
        let numbered = texts.into_iter().enumerate();
        numbered
            .map(|(number, text)| config_map(&format!("m{number}"), json!({"data": {"k": text}})))
            .collect()
    };
    let objects = yaml(
        &applying(&scratch, &maps(vec!["again ".repeat(100_000); 2]))
            .exits(0)
            .hides("warning")
            .stdout,
    );
    lab.create_all(&objects);
    run_pod(&lab, of_kind(&objects, "Job"))
        .exited(0)
        .says("apply ConfigMap shop/m1");

    // Each of these letters takes at least half a byte, however it is compressed.
    let mut random = fastrand::Rng::with_seed(47);
    let mut noise = |kib: usize| {
        maps(vec![
            (0..kib * 1024).map(|_| random.alphanumeric()).collect(),
        ])
    };
    applying(&scratch, &noise(300))
        .exits(0)
        .says("--server-side");
    applying(&scratch, &noise(1500))
        .exits(2)
        .says("a Secret holds");
}

#[test]
fn applying_a_role_is_warned_of_and_a_new_namespace_needs_no_role_in_it() {
    let (lab, scratch) = (lab::borrow(), Scratch::new());
    let role = config_map(
        "reader",
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role"}),
    );
    applying(&scratch, &[role]).exits(0).says("`escalate`");

    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "new"}});
    let content = config_map("a", json!({"metadata": {"namespace": "new"}}));
    let objects = yaml(
        &applying(&scratch, &[namespace, content])
            .exits(0)
            .hides("warning")
            .stdout,
    );
    assert!(
        objects
            .iter()
            .all(|object| object["metadata"]["namespace"] != "new")
    );
    for rule in items(&of_kind(&objects, "ClusterRole")["rules"]) {
        assert!(rule["resourceNames"].is_array(), "{rule}");
    }
    lab.create_all(&objects);
    run_pod(&lab, of_kind(&objects, "Job"))
        .exited(0)
        .says("apply ConfigMap new/a");
}
