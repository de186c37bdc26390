//! The examples' own tests, and the bugs that those of Cozystack are there to catch.

use std::fs;
use std::path::Path;

use super::shop::*;
use crate::cozystack::charts::adopting;
use crate::harness::*;

#[test]
fn every_test_of_an_example_passes_in_both_modes() {
    let found = client("find", "examples -type d -name hook-tests")
        .exits(0)
        .said();
    assert!(found.contains("cozystack"));
    for tests in found.lines() {
        let (scratch, example) = (Scratch::new(), Path::new(tests).parent().unwrap());
        let chart = match example.strip_prefix("examples/cozystack") {
            Ok(name) => adopting(&scratch, name.to_str().unwrap()),
            Err(_) => {
                let copy = scratch.path("chart");
                client("cp", format!("-RL {} {copy}", example.display())).exits(0);
                windlass(format!("init {copy}")).exits(0);
                copy
            }
        };
        assert_eq!(in_both_modes(&chart, 0), [""; 0]);
    }
}

/// The test whose `about` has `text` fails with `told`, once the chart has these files.
#[track_caller]
fn assert_caught(chart: &str, bug: &[(&str, &str)], text: &str, told: &str) {
    let scratch = Scratch::new();
    let folder = adopting(&scratch, chart);
    for (path, contents) in bug {
        fs::write(format!("{folder}/{path}"), contents).unwrap();
    }
    test(&folder, "--filter")
        .arg(text)
        .exits(1)
        .says("1 test, 1 failed")
        .says(told);
}

#[test]
fn the_cozystack_tests_catch_wrong_node_groups() {
    let groups = |chosen: &str| {
        let md0 = r#"dict "md0" (dict "minReplicas" 0 "maxReplicas" 9 "instanceType" "u1.medium" "diskSize" "20Gi")"#;
        format!(
            r#"{{{{ define "kubernetes.nodeGroups" }}}}{{{{ $md0 := {md0} }}}}{{{{ {chosen} | toYaml }}}}{{{{ end }}}}"#
        )
    };
    // The guest still makes the workers of md0, and no Job configures them.
    let no_default = groups(".Values.nodeGroups");
    assert_caught(
        "kubernetes",
        &[("templates/_groups.tpl", &no_default)],
        "No groups",
        "found:    [workers]",
    );
    let always_md0 = groups("merge $md0 .Values.nodeGroups");
    assert_caught(
        "kubernetes",
        &[("templates/_groups.tpl", &always_md0)],
        "Two groups",
        "12 items",
    );
}

#[test]
fn the_cozystack_tests_catch_replicas_and_a_missing_size() {
    let hook = "phases: [post-install]\nscript: spoil.star\nallow: [{resource: configmaps, verbs: [get, patch]}]";
    for (old, new, told) in [
        (
            "clusterName: demo\\n    selector",
            "replicas: 2\\n    selector",
            "spec.replicas",
        ),
        ("group-min-size", "group-minsize", "group-min-size"),
    ] {
        let script = format!(
            "def main():
    result = kube('configmaps').get('demo-workers')['data']['values.yaml']
    kube('configmaps').patch('demo-workers', {{'data': {{'values.yaml': result.replace('{old}', '{new}')}}}})\n"
        );
        let bug = [("hooks/spoil.yaml", hook), ("spoil.star", &script)];
        assert_caught("kubernetes", &bug, "sets replicas", told);
    }
}

#[test]
fn the_cozystack_tests_catch_a_migration_that_stamps_whatever_happens() {
    let hook = "ledger: {name: cozystack-version}
migrations:
- {number: 47, script: 47.star, allow: [{resource: kuberneteses.apps.cozystack.io, clusterWide: true, verbs: [list, patch]}]}";
    let script = "def pin(cluster):
    cluster['spec']['nodeGroups']['md0'] = {}

def main():
    attempt(lambda: kube('kuberneteses.apps.cozystack.io', cluster_wide = True).update_all(pin))\n";
    let bug = [("hooks/migrations.yaml", hook), ("47.star", script)];
    for text in ["refused read", "refused patch"] {
        assert_caught(
            "platform",
            &bug,
            text,
            "expected: \"47\"\n    found:    \"48\"",
        );
    }
    assert_caught("platform", &bug, "clean run", "md0.instanceType");
}

#[test]
fn the_cozystack_tests_catch_a_teardown_that_hangs_or_keeps_quiet() {
    let whole =
        fs::read_to_string(root().join("examples/cozystack/kubernetes/hooks/pre-delete.yaml"))
            .unwrap();
    let hurried = whole + "timeout: 2m\n";
    assert_caught(
        "kubernetes",
        &[("hooks/pre-delete.yaml", &hurried)],
        "stuck",
        "does not fit",
    );
    let quiet = "phases: [pre-delete]\nsteps: [{delete: {resource: datavolumes.cdi.kubevirt.io, name: demo-disk, wait: false}}]";
    assert_caught(
        "kubernetes",
        &[("hooks/pre-delete.yaml", quiet)],
        "stuck",
        "one with \"left behind: DataVolume",
    );
}
