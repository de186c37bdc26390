//! What users wrote and stored with a release still works. `tests/released` holds it, and is never
//! regenerated.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::chart::{Chart, Helm};
use crate::harness::*;
use crate::script::compile_once;

/// The release that brought hook files and scripts. It too calls itself 0.1.0, so its commit names it.
const WITH_HOOK_FILES: &str = "tests/released/9d673a1";

/// The first release.
pub fn release() -> PathBuf {
    root().join("tests/released/0.1.0")
}

fn with_hook_files(path: &str) -> PathBuf {
    root().join(WITH_HOOK_FILES).join(path)
}

/// Copies a folder of that release over a chart.
fn copy_into(chart: &Chart, folder: &str) {
    client("cp", "-r")
        .arg(with_hook_files(folder).join("."))
        .arg(chart.path(""))
        .exits(0);
}

#[test]
fn the_released_files_are_unchanged() {
    for folder in [release(), with_hook_files("")] {
        client("sha256sum", "--check --quiet SHA256SUMS")
            .within(folder)
            .exits(0);
    }
}

#[test]
fn the_released_recordings_replay_with_the_released_guests() {
    let guests = ["kubernetes", "platform", "steps"]
        .map(|name| format!("--guest guests/{name}.wasm"))
        .join(" ");
    windlass(format!("test recordings {guests}"))
        .within(release())
        .exits(0)
        .says("9 passed, 0 failed");
}

#[test]
fn the_released_example_guest_builds_with_this_sdk_and_migrates() {
    let scratch = Scratch::new();
    let objects = scratch.objects(&[
        config_map("shop-version", json!({"data": {"version": "1"}})),
        config_map("a", json!({"metadata": {"labels": {"shop.example.org/tenant": "a"}}, "data": {"quotaGb": "5"}})),
    ]);
    let guest = built(&format!("{WITH_HOOK_FILES}/example-guest"));
    windlass(format!("migrate {guest} -n shop --objects {objects}"))
        .exits(0)
        .says("+   quota: 5Gi");
}

#[test]
fn the_released_installer_builds_with_this_library_and_installs() {
    let lab = lab::borrow();
    lab.create_all(&[unmigrated(1), yaml_file("tests/clusters/workers.yaml")].concat());
    Program::new(Command::new(
        Path::new(BINARY).with_file_name("examples/installer-as-released"),
    ))
    .words("48 kubernetes-demo tenant-demo tests/clusters/workers.values.yaml")
    .on(lab.kubeconfig())
    .exits(0)
    .says("ledger at 48")
    .says("applied MachineDeployment");
}

#[test]
fn the_released_script_recordings_replay_with_the_released_script_guest_and_with_this_one() {
    compile_once();
    for flags in [" --guest guests/script.wasm", ""] {
        windlass(format!("test recordings{flags}"))
            .within(with_hook_files(""))
            .exits(0)
            .says("4 passed, 0 failed");
    }
    // Only the layout of what `yaml.encode` wrote may differ.
    let recorded = fs::read_to_string(with_hook_files("recordings/script-render.jsonl")).unwrap();
    let other = recorded.replace("orders.shop.svc:8080", "orders.shop.svc:80");
    let scratch = Scratch::new();
    windlass(format!("test {}", scratch.file("other.jsonl", other))).exits(3);
}

#[test]
fn a_recording_of_the_released_guests_replays_though_steps_read_more_and_ensure_marks() {
    let labels = json!({"labels": {"app.kubernetes.io/instance": "demo"}});
    let script =
        crate::script::Script::main("print(kube('configmaps').ensure('b', lambda: {})['data'])")
            .object(config_map(
                "b",
                json!({"metadata": labels, "data": {"k": "1"}}),
            ));
    let patch =
        json!([{"patch": {"resource": "configmaps", "all": true, "merge": {"data": {"k": "2"}}}}]);
    let script = script.with(json!({"steps": patch}));
    let recording = script.folder.path("run.jsonl");
    for (name, guest) in [
        ("script", with_hook_files("guests/script.wasm")),
        ("steps", release().join("guests/steps.wasm")),
    ] {
        let guest = guest.display().to_string();
        script
            .in_memory(&format!("run {guest} run --record {recording}"))
            .exits(0);
        let recorded = fs::read_to_string(&recording).unwrap();
        let test = || windlass(format!("test {recording} --guest {name}"));
        test().exits(3);
        fs::write(
            &recording,
            recorded.replace(env!("CARGO_PKG_VERSION"), "0.1.0"),
        )
        .unwrap();
        test().exits(0);
    }
}

#[test]
fn a_replay_still_compares_the_jobs_that_a_released_helper_asked_for() {
    let scratch = Scratch::new();
    let recorded = fs::read_to_string(release().join("recordings/workers.jsonl")).unwrap();
    let with_other_jobs = recorded.replace(r#""job":"talos-reconcile""#, r#""job":"another""#);
    for (recording, status) in [(recorded, 0), (with_other_jobs, 3)] {
        let path = scratch.file("workers.jsonl", recording);
        windlass(format!("test {path} --guest guests/kubernetes.wasm"))
            .within(release())
            .exits(status);
    }
}

#[test]
fn a_released_helpers_jobs_replay_with_this_guest_too_and_are_otherwise_refused() {
    windlass("test recordings/workers.jsonl")
        .within(release())
        .exits(0);

    let render = |flags: String| {
        let guest = release().join("guests/kubernetes.wasm");
        windlass(format!(
            "render {} workers --release kubernetes-demo -n tenant-demo",
            guest.display()
        ))
        .words(format!("-f tests/clusters/workers.values.yaml {flags}"))
    };
    let recording = release().join("recordings/workers.jsonl");
    render(format!("--replay {}", recording.display()))
        .exits(0)
        .says("kind: MachineDeployment")
        .hides("job:");
    render("--objects tests/clusters/workers.yaml".into())
        .exits(2)
        .says("task: talos-reconcile");
}

/// A lab that holds what the released chart's install has left: Helm's record, a ledger, a
/// helper's result and a password, each with its field managers.
fn installed() -> lab::Borrowed {
    let lab = lab::borrow();
    let objects = yaml_file(with_hook_files("installed.yaml"));
    lab.create_all(&objects);
    for object in &objects {
        // Whoever creates an object gets all of its fields, so they are given back.
        let managers = json!({"metadata": {"managedFields": object["metadata"]["managedFields"]}});
        lab.patch(&lab.path(object), &managers);
    }
    lab
}

/// Upgrades what [`installed`] holds to `chart`, and then uninstalls it.
fn check_upgrade_to(chart: &Chart) {
    compile_once();
    let lab = installed();
    let path = |name: &str| format!("/api/v1/namespaces/shop/{name}");
    let data = |name: &str| lab.get(&path(name))["data"].take();
    let password = data("secrets/demo-db");
    // Migration 1 has run, so it must leave this one alone. The helper must find the new backend.
    let labelled = |role| json!({"labels": {"shop.example.org/role": role}});
    let settings = json!({"metadata": labelled("settings"), "data": {"colour": "blue"}});
    let ports = json!({"clusterIP": "None", "ports": [{"port": 9090}]});
    let backend = json!({"kind": "Service", "metadata": labelled("backend"), "spec": ports});
    lab.create_all(&[config_map("late", settings), config_map("billing", backend)]);

    chart.succeeds(Helm::Four, &lab, "upgrade demo ./shop");
    assert_eq!(data("configmaps/demo-version"), json!({"version": "3"}));
    assert_eq!(data("configmaps/late"), json!({"colour": "blue"}));
    assert_eq!(data("secrets/demo-db"), password);
    let result = data("configmaps/demo-backends").to_string();
    for backend in ["orders.shop.svc:8080", "billing.shop.svc:9090"] {
        assert!(result.contains(backend), "{result}");
    }

    chart.succeeds(Helm::Four, &lab, "uninstall demo");
    assert!(!lab.is_there(&path("configmaps/demo-backends")));
    assert_eq!(data("secrets/demo-db"), password);
}

#[test]
fn a_released_chart_keeps_its_ledger_and_its_result_with_its_own_library() {
    let chart = Chart::new();
    copy_into(&chart, "chart");
    check_upgrade_to(&chart);
}

#[test]
fn a_released_chart_keeps_its_ledger_and_its_result_with_this_library() {
    let chart = Chart::new();
    copy_into(&chart, "chart");
    windlass(format!("init {}", chart.path(""))).exits(0);
    check_upgrade_to(&chart);
}

#[test]
fn the_released_manuals_hook_files_render_with_this_library() {
    let chart = Chart::new();
    copy_into(&chart, "manual");
    chart.file(
        "templates/_helpers.tpl",
        r#"{{ define "shop.fullname" }}demo-shop{{ end }}"#,
    );
    // The changelog has users move the image with the library.
    let objects = chart.render("--set size=1Gi,deleteData=true,windlass.image.tag=0.2.0");
    for hook in fs::read_dir(chart.path("hooks")).unwrap() {
        let source = format!("shop/hooks/{}", hook.unwrap().file_name().display());
        let is_its_job = |object: &Value| {
            object["kind"] == "Job"
                && object["metadata"]["annotations"]["windlass.dev/source"] == source
        };
        assert!(objects.iter().any(is_its_job), "{source} made no Job");
    }
}

#[test]
fn the_released_manuals_first_script_runs_with_this_script_guest() {
    compile_once();
    let scratch = Scratch::new();
    let recording = scratch.path("password.jsonl");
    let with = |flags: String| {
        windlass("run script run -n shop -f hooks/password.yaml --files .")
            .words(flags)
            .within(with_hook_files("manual"))
            .exits(0)
    };
    with(format!("--objects cluster.yaml --record {recording}")).says("+   passwordSecret: db");
    with(format!("--replay {recording}"));
}

#[test]
fn every_released_command_of_the_manual_still_parses() {
    // The parser gets to `--help` only if it knows every word before it.
    let commands = fs::read_to_string(with_hook_files("manual/commands.txt")).unwrap();
    for command in commands.lines() {
        let arguments = command.strip_prefix("windlass ").unwrap();
        windlass(format!("{arguments} --help")).exits(0);
    }
    windlass("run --no-such-flag --help").exits(2);
}

#[test]
fn every_released_exit_status_event_and_field_is_still_there() {
    for line in fs::read_to_string(release().join("outputs.jsonl"))
        .unwrap()
        .lines()
    {
        let then: Value = serde_json::from_str(line).unwrap();
        let command = then["command"].as_str().unwrap();
        let now = windlass(format!("{command} -o json"))
            .within(release())
            .run();
        assert_eq!(json!(now.status), then["exit"], "{command}: {}", now.said());
        for old in items(&then["events"]) {
            let new = now
                .events()
                .into_iter()
                .find(|new| new["event"] == old["event"] && new["v"] == old["v"]);
            assert!(
                has_shape_of(&new.unwrap_or_default(), old),
                "{command}: no event is like {old}"
            );
        }
    }
    assert!(!has_shape_of(
        &json!({"a": [{"b": "1"}]}),
        &json!({"a": [{"b": 1}]})
    ));
}

/// Whether `new` has every field of `old`, with the same type. A list is judged by its first item.
fn has_shape_of(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields
            .iter()
            .all(|(key, old)| new.get(key).is_some_and(|new| has_shape_of(new, old))),
        Value::Array(items) => {
            new.is_array() && items.first().is_none_or(|old| has_shape_of(&new[0], old))
        }
        _ => std::mem::discriminant(new) == std::mem::discriminant(old),
    }
}
