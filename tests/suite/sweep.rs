//! What a sweep tells, what it assumes, and what it says of the bundled and the released guests.

use std::fs;

use serde_json::json;

use crate::harness::*;
use crate::released::release;
use crate::sweep_planted::sweep;

/// A sweep of these steps on a Deployment, its pod, and a claim that a finalizer holds.
fn sweep_steps(scratch: &Scratch, steps: &str) -> Program {
    let objects = scratch.file(
        "objects.yaml",
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, generation: 1}, spec: {replicas: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web-1, namespace: shop, labels: {app: web}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop, labels: {app: web}, finalizers: [kubernetes.io/pvc-protection]}}",
    );
    windlass(format!(
        "sweep steps run -f {} --objects {objects} --recordings {}",
        scratch.file("hook.yaml", steps),
        scratch.path("findings")
    ))
}

const CLEAN_UP: &str = "steps:
- patch: {resource: deployments.apps, name: web, merge: {spec: {replicas: 0}}, optional: true}
- wait: {resource: pods, selector: app=web, until: absent, timeout: 60s}
- patch: {resource: persistentvolumeclaims, selector: app=web, merge: {metadata: {annotations: {going: 'yes'}}}}
- delete: {resource: persistentvolumeclaims, selector: app=web}";

#[test]
fn the_controllers_are_played_and_it_says_what_it_assumed() {
    sweep_steps(&Scratch::new(), CLEAN_UP)
        .words("-n shop --depth 2 --sample 3")
        .exits(0)
        .says("assumed: Pod shop/web-1 goes\n")
        .says(
            "assumed: PersistentVolumeClaim shop/data is let go by kubernetes.io/pvc-protection\n",
        )
        .says("3 writes tried")
        .hides("warning");
}

#[test]
fn a_sweep_that_tries_no_write_warns() {
    sweep_steps(&Scratch::new(), CLEAN_UP)
        .exits(0)
        .says("warning: the task writes nothing on these objects")
        .says("0 writes tried");
}

#[test]
fn a_restart_may_happen_on_every_run() {
    let steps = "steps:
- restart: {resource: deployments.apps, name: web}
- wait: {resource: deployments.apps, name: web, until: rolledOut, timeout: 60s}";
    sweep_steps(&Scratch::new(), steps)
        .words("-n shop")
        .exits(0)
        .says("assumed: Deployment shop/web is rolled out");
}

#[test]
fn a_finding_tells_the_difference_and_the_remedy_and_no_secret() {
    sweep(&Scratch::new(), "list-as-empty")
        .exits(1)
        .says("-   annotations:\n    -     done: redacted-secret-000001")
        .says("to mend it: let this failure fail the task")
        .says("3 runs have this cause, also as success/unavailable/list/configmaps")
        .hides("affirmative");
}

#[test]
fn a_finding_is_accepted_by_its_name_and_shown_with_its_reason() {
    let scratch = Scratch::new();
    sweep(&scratch, "count")
        .words("--accept success/forbidden/list/configmaps=harmless")
        .exits(1)
        .says("finding success/unavailable/list/configmaps")
        .says("1 finding, 1 accepted");
    sweep(&scratch, "count")
        .words("--accept success/*/list/*=harmless")
        .exits(0)
        .says("accepted success/timed-out/list/configmaps: harmless");
}

#[test]
fn only_the_recordings_of_old_findings_are_cleared_out() {
    let scratch = Scratch::new();
    let old = scratch.file("findings/7-race-edited-patch-secrets.jsonl", "");
    let others = ["1-success.jsonl", "second-run.jsonl", "1-second-run.txt"]
        .map(|name| scratch.file(&format!("findings/{name}"), ""));
    sweep(&scratch, "count --set mended=true").exits(0);
    assert!(!fs::exists(old).unwrap());
    assert!(others.iter().all(|path| fs::exists(path).unwrap()));
}

#[test]
fn a_seed_chooses_the_pairs() {
    let scratch = Scratch::new();
    let said = |seed: u8| {
        let task = format!("retry-once --depth 2 --sample 1 --seed {seed}");
        sweep(&scratch, &task).run().said()
    };
    let first = said(0);
    assert_eq!(first, said(0));
    assert_ne!(first, said(1));
}

#[test]
fn a_stamp_after_a_warning_is_no_finding_even_if_its_reply_is_lost() {
    let scratch = Scratch::new();
    let mut objects = unmigrated(0);
    objects[0]["data"]["version"] = "49".into();
    objects.push(config_map(
        "a",
        json!({"metadata": {"namespace": "tenant-a"}}),
    ));
    let objects = scratch.objects(&objects);
    windlass(format!(
        "sweep platform --to 50 --depth 2 --objects {objects}"
    ))
    .words(format!("--recordings {}", scratch.path("")))
    .exits(0)
    .says("1 write tried");
}

#[test]
fn the_released_migrations_46_and_47_overwrite_a_concurrent_edit() {
    let scratch = Scratch::new();
    let ended = windlass(format!(
        "sweep {} --to 48 --sample 2 --objects tests/clusters/migrations-42-50.yaml --recordings {}",
        release().join("guests/platform.wasm").display(),
        scratch.path("")
    ))
    .exits(1);
    let finding = "finding race/edited/patch/kuberneteses.apps.cozystack.io";
    ended
        .says(&format!("{finding}\n  in migration 46\n"))
        .says(&format!("{finding}\n  in migration 47\n"));
}

#[test]
fn every_bundled_task_is_swept_with_no_finding() {
    let scratch = Scratch::new();
    let mut swept = 0;
    for cluster in fs::read_dir(root().join("tests/clusters"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let text = fs::read_to_string(&cluster).unwrap();
        let Some((_, call)) = text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("# windlass ")?.split_once(' '))
        else {
            continue;
        };
        windlass(format!(
            "sweep {call} --objects {} --recordings {}",
            cluster.display(),
            scratch.path("")
        ))
        .exits(0)
        .says(", 0 findings");
        swept += 1;
    }
    assert_eq!(swept, 13);
}

#[test]
fn alike_effects_are_sampled_and_it_says_so() {
    let scratch = Scratch::new();
    let sweep = |clusters| {
        windlass(format!(
            "sweep platform --to 48 --sample 3 --objects {}",
            scratch.objects(&unmigrated(clusters))
        ))
    };
    sweep(30).exits(0).says("sampled 7 of 34 effects");
    sweep(3).exits(0).hides("sampled");
}

#[test]
fn a_task_that_fails_unfaulted_cannot_be_swept() {
    sweep(&Scratch::new(), "panic")
        .exits(1)
        .says("nothing to compare with");
    windlass("sweep platform --to 47 --objects examples/cluster")
        .exits(2)
        .says("no migration runs");
}
