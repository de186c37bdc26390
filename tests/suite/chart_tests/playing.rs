//! What a test's steps do, and what their expectations hold.

use serde_json::json;

use super::shop::*;
use crate::harness::*;

const STATE: (&str, &str) = (
    "templates/state.yaml",
    r#"{{- $site := lookup "v1" "ConfigMap" .Release.Namespace "site" }}
apiVersion: v1
kind: ConfigMap
metadata: {name: state}
data: {region: {{ dig "data" "region" "none" $site }}, revision: "{{ .Release.Revision }}", size: "{{ .Values.size }}"}
{{- if .Values.extra }}
---
{apiVersion: example.org/v1, kind: Widget, metadata: {name: extra}}
{{- end }}"#,
);

/// A hook that leaves its name in the ConfigMap `log`.
fn logging(name: &str, more: &str) -> String {
    format!(
        "{more}\nsteps: [{{patch: {{resource: configmaps, name: log, merge: {{data: {{last: {name}}}}}}}}}]"
    )
}

#[test]
fn each_expectation_fails_where_its_twin_holds() {
    let shop = Shop::with(&[TIDY]);
    let twins = [
        ("hooks: [tidy]", "hooks: []"),
        ("writes: 1", "writes: 2"),
        (
            "absent: [{kind: ConfigMap, name: ours}]",
            "absent: [{kind: ConfigMap, name: theirs}]",
        ),
        (
            "objects: [{kind: ConfigMap, metadata: {name: theirs}, data: {a: b, c: null}}]",
            "objects: [{kind: ConfigMap, metadata: {name: theirs}, data: {a: null}}]",
        ),
        (
            "absent: [{kind: Secret, name: owned}]",
            "objects: [{kind: Secret, metadata: {name: owned}}]",
        ),
        (
            "objects: [{kind: Secret, metadata: {name: stray}, stringData: {key: hunter2}}]",
            "objects: [{kind: Secret, metadata: {name: stray}, stringData: {key: other}}]",
        ),
        ("", "fails: ours"),
        ("", "warns: ours"),
    ];
    shop.write(
        "hook-tests/cluster.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: owned, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: ours}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: ours, labels: {app: demo}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {a: b}}
---
apiVersion: v1
kind: Secret
metadata: {name: stray, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: undumped, uid: '1'}]}
stringData: {key: hunter2}",
    );
    let tests = twins.iter().flat_map(|(holds, fails)| [holds, fails]).map(|expect| {
        format!("---\n{{about: t, namespace: shop, cluster: [cluster.yaml], play: [{{do: install}}, {{do: uninstall, expect: {{{expect}}}}}]}}\n")
    });
    shop.write("hook-tests/twins.yaml", &tests.collect::<String>());
    assert_eq!(
        in_both_modes(&shop.chart, 1),
        [
            "hooks",
            "writes",
            "ConfigMap shop/theirs",
            "ConfigMap shop/theirs: data.a",
            "Secret owned",
            "Secret shop/stray: stringData.key",
            "the step",
            "warnings"
        ]
    );
}

#[test]
fn no_expectation_holds_for_a_deleted_object_another_namespace_or_a_misspelt_key() {
    let hook = "phases: [pre-install]\nsteps:\n- delete: {resource: configmaps, selector: app, wait: false}\n\
                - delete: {resource: widgets.example.org, name: typed}";
    let shop = Shop::with(&[("hooks/tidy.yaml", hook)]);
    let cluster = "[{apiVersion: v1, kind: ConfigMap, metadata: {name: held, labels: {app: a}, finalizers: [example.org/a]}},
        {apiVersion: v1, kind: ConfigMap, metadata: {name: both, labels: {app: a}}},
        {apiVersion: v1, kind: ConfigMap, metadata: {name: both, namespace: other}},
        {apiVersion: v1, kind: ConfigMap, metadata: {name: far, namespace: other}},
        {apiVersion: example.org/v1, kind: Widget, metadata: {name: typed}}]";
    let tests = [
        "objects: [{kind: ConfigMap, metadata: {name: held, finalizers: [example.org/a]}}]",
        "objects: [{kind: ConfigMap, metadata: {name: held}}]",
        "absent: [{kind: ConfigMap, name: both}, {kind: ConfigMap, name: far, namespace: default}, {kind: Widget, name: typed}]",
        "absent: [{kind: ConfigMap, name: far}]",
        "objects: [{kind: ConfigMap, metadata: {name: far, namespace: other}, data: {a: null}}]",
        "objects: [{kind: ConfigMap, metadata: {name: far, namespace: other}, dtaa: {a: null}}]",
    ]
    .map(|expect| format!("---\n{{about: t, cluster: {cluster}, play: [{{do: install, expect: {{{expect}}}}}]}}\n"));
    shop.write("hook-tests/twins.yaml", &tests.concat());
    assert_eq!(
        in_both_modes(&shop.chart, 1),
        [
            "ConfigMap default/held",
            "ConfigMap other/far",
            "ConfigMap: dtaa.a"
        ]
    );
}

#[test]
fn steps_follow_each_other_on_one_cluster_as_under_helm_flux_and_argo() {
    let tests = r#"
about: Helm's revisions
values: {size: 1}
cluster:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: log}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {region: north}}
play:
- do: install
  values: {extra: true}
  expect:
    hooks: [first, a, a-b]
    objects: [{kind: ConfigMap, metadata: {name: state}, data: {region: north, revision: "1"}}, {kind: Widget}]
- {do: install, expect: {fails: still in use}}
- do: upgrade
  values: {size: 2}
  cluster: [{apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {region: south}}]
  expect:
    hooks: [upgraded]
    objects: [{kind: ConfigMap, metadata: {name: state}, data: {region: south, revision: "2", size: "2"}}]
    absent: [{kind: Widget, name: extra}]
- {do: test, expect: {hooks: [probe]}}
- do: rollback
  expect: {objects: [{kind: ConfigMap, metadata: {name: state}, data: {size: "1"}}, {kind: Widget}]}
- {do: uninstall, expect: {absent: [{kind: ConfigMap, name: state}]}}
- {do: uninstall, expect: {fails: not found}}
---
about: Flux's retry
cluster: [{apiVersion: v1, kind: ConfigMap, metadata: {name: log}}]
play:
- do: install
  faults: [{verb: patch, resource: configmaps, name: log, answer: unavailable}]
  expect: {fails: log, hooks: [first], writes: 0}
- {do: upgrade, expect: {hooks: [first, a, a-b]}}
- {do: upgrade, expect: {hooks: [upgraded]}}
---
about: Argo CD's syncs
cluster:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: log}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {region: north}}
play:
- do: sync
  values: {extra: true}
  expect:
    hooks: [first, a, a-b, upgraded]
    objects: [{kind: ConfigMap, metadata: {name: state}, data: {region: none}}]
- {do: sync, expect: {hooks: [upgraded], absent: [{kind: Widget, name: extra}]}}
- {do: uninstall, expect: {absent: [{kind: ConfigMap, name: state}]}}
---
about: An upgrade from the last release
cluster: [{apiVersion: v1, kind: ConfigMap, metadata: {name: log}}]
play:
- {do: install, chart: old, expect: {hooks: [], objects: [{kind: Gadget, metadata: {name: old}}]}}
- {do: upgrade, expect: {hooks: [upgraded], absent: [{kind: Gadget, name: old}]}}
"#;
    let crd = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgetry.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {plural: gadgetry, kind: Gadget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]";
    let shop = Shop::with(&[
        STATE,
        (
            "hooks/first.yaml",
            &logging("first", "phases: [pre-install]\nweight: -1"),
        ),
        ("hooks/a.yaml", &logging("a", "phases: [post-install]")),
        ("hooks/a-b.yaml", &logging("ab", "phases: [post-install]")),
        (
            "hooks/upgraded.yaml",
            &logging("upgraded", "phases: [post-upgrade]"),
        ),
        ("hooks/probe.yaml", &logging("probe", "phases: [test]")),
        ("hook-tests/life.yaml", tests),
        (
            "hook-tests/old/Chart.yaml",
            "{apiVersion: v2, name: shop, version: 0.1.0}",
        ),
        ("hook-tests/old/crds/gadget.yaml", crd),
        (
            "hook-tests/old/templates/old.yaml",
            "apiVersion: example.org/v1\nkind: Gadget\nmetadata: {name: old}",
        ),
    ]);
    assert_eq!(in_both_modes(&shop.chart, 0), [""; 0]);
}

#[test]
fn each_fault_does_what_it_does_in_a_sweep_and_controllers_meet_waits() {
    let hook = "phases: [post-install]
steps:
- patch: {resource: configmaps, name: a, merge: {data: {b: c}}, optional: true}
- wait: {resource: deployments.apps, name: web, until: rolledOut}
- delete: {resource: persistentvolumeclaims, name: data}
- apply: {files: [widget.yaml]}
allow: [{resource: widgets.example.org, verbs: [get, create, patch]}]";
    let cluster = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, finalizers: [example.org/hold]}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    let holds = |b: &str| {
        format!("objects: [{{kind: ConfigMap, metadata: {{name: a}}, data: {{b: {b}}}}}]")
    };
    let patch = |answer: &str| format!("{{verb: patch, resource: configmaps, answer: {answer}}}");
    let tests = [
        (
            String::new(),
            "absent: [{kind: PersistentVolumeClaim, name: data}], objects: [{kind: Deployment, status: {readyReplicas: 1}}, {kind: Widget}]".into(),
        ),
        (patch("forbidden"), format!("fails: forbidden, {}", holds("null"))),
        (patch("killed"), format!("fails: interrupted, {}", holds("null"))),
        (patch("reply-lost"), format!("fails: may have landed, {}", holds("c"))),
        (patch("gone"), "absent: [{kind: ConfigMap, name: a}]".into()),
        (
            "{verb: watch, resource: persistentvolumeclaims, answer: wait-expired}".into(),
            "fails: expired, objects: [{kind: PersistentVolumeClaim}]".into(),
        ),
        ("{verb: patch, resource: configmaps, name: z, answer: forbidden}".into(), String::new()),
    ];
    let tests = tests.map(|(fault, expect): (String, String)| {
        format!("---\n{{about: t, cluster: [all.dump], play: [{{do: install, faults: [{fault}], expect: {{{expect}}}}}]}}\n")
    });
    let shop = Shop::with(&[
        ("hooks/work.yaml", hook),
        (
            "widget.yaml",
            "{apiVersion: example.org/v1, kind: Widget, metadata: {name: made}}",
        ),
        ("hook-tests/all.dump", cluster),
        ("hook-tests/faults.yaml", &tests.concat()),
    ]);
    assert_eq!(
        in_both_modes(&shop.chart, 1),
        ["the fault for patch configmaps z"]
    );
}

#[test]
fn the_standard_lifecycle_finds_a_hook_that_blocks_the_removal_of_a_failed_install() {
    let close = |optional: bool| {
        format!(
            "phases: [pre-delete]\nsteps: [{{patch: {{resource: configmaps, name: state, merge: {{data: {{open: 'no'}}}}, optional: {optional}}}}}]"
        )
    };
    let shop = Shop::with(&[STATE, ("hooks/close.yaml", &close(false))]);
    assert_eq!(in_both_modes(&shop.chart, 1), ["the step"]);
    shop.test("")
        .exits(1)
        .says("FAILED  An install that failed before any object was made");

    shop.write("hooks/close.yaml", &close(true));
    assert_eq!(in_both_modes(&shop.chart, 0), [""; 0]);
    shop.test("--sweep").exits(0).says("3 tests");
}

#[test]
fn a_kind_that_the_chart_defines_too_late_is_not_taken_to_be_installed() {
    let crd = |annotations: &str| {
        format!("apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: widgets.example.org, annotations: {{{annotations}}}}}
spec:
  group: example.org
  scope: Namespaced
  names: {{plural: widgets, kind: Widget}}
  versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]")
    };
    let shop = Shop::with(&[STATE, TIDY, ("values.yaml", "extra: true")]);
    shop.test("")
        .exits(0)
        .says("widgets.example.org, whose CRD is taken to be installed");
    for annotations in ["", "helm.sh/hook: pre-install"] {
        shop.write("templates/crd.yaml", &crd(annotations));
        shop.test("--filter upgraded")
            .exits(1)
            .says("no matches for kind \"Widget\"");
    }
}

#[test]
fn a_recording_gives_the_cluster_that_its_run_met() {
    let shop = Shop::with(&[
        TIDY,
        (
            "hook-tests/a.yaml",
            "{about: t, namespace: shop, cluster: [run.jsonl], play: [{do: install}, {do: uninstall, expect: {writes: 1}}]}",
        ),
    ]);
    let ours = config_map("ours", json!({"metadata": {"labels": {"app": "demo"}}}));
    let delete =
        json!([{"delete": {"resource": "configmaps", "selector": "app=demo", "wait": false}}]);
    let objects = shop.scratch.objects(&[ours]);
    let flags = format!(
        "--objects {objects} --record {}/hook-tests/run.jsonl",
        shop.chart
    );
    steps(delete).words(flags).exits(0);
    assert_eq!(in_both_modes(&shop.chart, 0), [""; 0]);
}
