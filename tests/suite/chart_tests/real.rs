//! The control plane of `--real`: where it comes from, and that nothing of it stays.

use std::fs;

use super::shop::*;

#[test]
fn a_missing_program_is_named_with_the_way_to_get_it() {
    let shop = Shop::with(&[TIDY]);
    let with_no_programs = |flags| {
        shop.test(flags)
            .env("PATH", "/nonexistent")
            .env("KUBEBUILDER_ASSETS", "")
    };
    with_no_programs("--real")
        .exits(2)
        .says("kube-apiserver is neither")
        .says("micromamba install");
    with_no_programs("").exits(2).says("need helm on PATH");
}

#[test]
fn a_test_sees_nothing_of_the_one_before() {
    let tests = "about: It leaves all that it can.
cluster:
- {apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {was: here}}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.org/hold]}}
- {apiVersion: example.org/v1, kind: Widget, metadata: {name: a}}
play: [{do: install, expect: {objects: [{kind: ConfigMap, data: {widgets: 'true'}}]}}]
---
about: It finds none of that.
play:
- do: install
  expect:
    absent: [{kind: ConfigMap, name: held}]
    objects:
    - {kind: Namespace, metadata: {name: default, labels: {was: null}}}
    - {kind: ConfigMap, data: {widgets: 'false'}}
- do: uninstall";
    let seen = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data: {widgets: "{{ .Capabilities.APIVersions.Has "example.org/v1/Widget" }}"}"#;
    let shop = Shop::with(&[
        TIDY,
        ("templates/seen.yaml", seen),
        ("hook-tests/a.yaml", tests),
    ]);
    assert_eq!(in_both_modes(&shop.chart, 0), [""; 0]);
}

#[test]
fn no_process_and_no_file_stays_after_a_signal() {
    let hook = "phases: [pre-install]\nscript: slow.star";
    let shop = Shop::with(&[
        ("hooks/slow.yaml", hook),
        ("slow.star", "def main():\n    time.sleep('4m')\n"),
    ]);
    for signal in ["INT", "KILL"] {
        let folder = shop.scratch.path(signal);
        fs::create_dir(&folder).unwrap();
        // Each server has the folder in its command line.
        let servers = || {
            let processes = fs::read_dir("/proc").unwrap().flatten();
            let lines =
                processes.filter_map(|it| fs::read_to_string(it.path().join("cmdline")).ok());
            lines
                .filter(|line| line.contains(&folder))
                .collect::<String>()
        };
        let running = shop.test("--real").env("TMPDIR", &folder).start();
        lab::until("the servers", || {
            servers().contains("kube-controller-manager").then_some(())
        });
        running.signal(signal);
        lab::until("the servers to end", || servers().is_empty().then_some(()));
        let left = fs::read_dir(&folder).unwrap().flatten();
        assert!(
            left.map(|it| it.file_name())
                .all(|name| !name.to_string_lossy().contains("plane"))
        );
        if signal == "INT" {
            running.wait().exited(1).says("told to stop");
        }
    }
}
