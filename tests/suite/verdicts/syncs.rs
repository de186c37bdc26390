//! A sync goes as Argo CD's does.

use serde_json::{Value, json};

use super::{hooks_of, rehearse, tidy};
use crate::chart::Chart;
use crate::harness::*;

fn foreign_job(name: &str, annotations: Value) -> String {
    let metadata = json!({"name": name, "annotations": annotations});
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata}).to_string()
}

#[test]
fn helms_hooks_and_argo_cds_own_run_in_its_phases_and_waves() {
    let chart = Chart::new();
    chart.file("hooks/before.yaml", tidy("pre-install, pre-upgrade"));
    chart.file("hooks/after.yaml", tidy("post-upgrade"));
    chart.file("hooks/never.yaml", tidy("pre-rollback, test"));
    chart.file("hooks/each.yaml", tidy("") + "\nttl: 10m");
    for (name, annotations) in [
        (
            "early",
            json!({"argocd.argoproj.io/hook": "PreSync", "argocd.argoproj.io/sync-wave": "-99"}),
        ),
        (
            "skipped",
            json!({"argocd.argoproj.io/hook": "Skip", "helm.sh/hook": "pre-install"}),
        ),
        ("rescue", json!({"argocd.argoproj.io/hook": "SyncFail"})),
    ] {
        chart.file(
            &format!("templates/{name}.yaml"),
            foreign_job(name, annotations),
        );
    }
    let synced = rehearse(&chart, "sync -o json", "").exits(0);
    assert_eq!(
        hooks_of(&synced),
        [
            "PreSync early.yaml",
            "pre-install before.yaml",
            "Sync each.yaml",
            "post-upgrade after.yaml"
        ]
    );

    let failing =
        "phases: []\nsteps: [{patch: {resource: configmaps, name: a, merge: {data: {k: v}}}}]";
    chart.file("hooks/each.yaml", failing);
    let failed = rehearse(&chart, "sync -o json", "").exits(1);
    assert_eq!(
        hooks_of(&failed)[2..],
        ["- each.yaml", "SyncFail rescue.yaml"]
    );
}

#[test]
fn a_sync_prunes_what_its_application_tracks() {
    let chart = Chart::with_hook(tidy("post-upgrade"));
    chart.file(
        "templates/a.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}",
    );
    let tracked = |name: &str, id: &str, options: &str| {
        let annotations = json!({"argocd.argoproj.io/tracking-id": id, "argocd.argoproj.io/sync-options": options});
        config_map(name, json!({"metadata": {"annotations": annotations}}))
    };
    let objects = [
        tracked("kept", "app:/ConfigMap:shop/kept", ""),
        tracked("dropped", "app:/ConfigMap:shop/dropped", ""),
        tracked(
            "spared",
            "app:/ConfigMap:shop/spared",
            "Replace=true,Prune=false",
        ),
        tracked("copy", "app:/ConfigMap:shop/dropped", ""),
        tracked("anothers", "other:/ConfigMap:shop/anothers", ""),
    ];
    let (scratch, lab) = (Scratch::new(), lab::borrow());
    lab.create_all(&objects);
    for cluster in [
        format!("--objects {}", scratch.objects(&objects)),
        "--dry-run".into(),
    ] {
        let synced = rehearse(&chart, format!("sync {cluster}"), "")
            .on(lab.kubeconfig())
            .exits(0);
        let pruned = synced.stdout.lines().filter(|it| it.starts_with("pruned"));
        assert_eq!(Vec::from_iter(pruned), ["pruned ConfigMap shop/dropped"]);
    }
}
