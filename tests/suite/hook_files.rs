//! What the template library renders from hook files, and what it refuses. No cluster is needed.

use std::collections::BTreeSet;
use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::chart::{Chart, HELMS, assert_apart, of_kind};
use crate::harness::*;

const CLEANUP: &str =
    "phases: [pre-delete]\nsteps: [{delete: {resource: configmaps, name: state}}]\n";

fn pod(objects: &[Value]) -> &Value {
    &of_kind(objects, "Job")["spec"]["template"]
}

fn image(chart: &Chart, flags: &str) -> Value {
    pod(&chart.render(flags))["spec"]["containers"][0]["image"].clone()
}

#[test]
fn init_adds_no_object_and_run_again_keeps_the_charts_options() {
    let chart = Chart::new();
    assert_eq!(chart.render(""), [] as [Value; 0]);

    chart.file("hooks/cleanup.yaml", CLEANUP);
    let init = |flags: &str| windlass(format!("init {} {flags}", chart.path("")));
    init("--settings _own --image example.org:5000/tools/windlass:7").exits(0);
    let caller = fs::read_to_string(chart.path("templates/windlass.yaml")).unwrap();
    let wrapped = format!("{{{{ if not .Values.off }}}}\n{caller}{{{{ end }}}}\n");
    chart.file("templates/windlass.yaml", &wrapped);
    chart.file("templates/_windlass.tpl", "damaged {{");
    init("").exits(0);
    assert_eq!(
        fs::read_to_string(chart.path("templates/windlass.yaml")).unwrap(),
        wrapped
    );
    assert_eq!(
        image(
            &chart,
            "--set windlass.image.tag=theirs,global.imageRegistry=theirs.org"
        ),
        "example.org:5000/tools/windlass:7"
    );
    assert_eq!(
        image(&chart, "--set _own.image.tag=8"),
        "example.org:5000/tools/windlass:8"
    );

    chart.file("templates/windlass.yaml", "# The chart's own.");
    init("").exits(2).says("nothing was written");
    windlass("init docs").exits(2).says("no Chart.yaml");
}

#[test]
fn the_library_and_the_binary_check_each_others_version() {
    let version = env!("CARGO_PKG_VERSION");
    let chart = Chart::with_hook(CLEANUP);
    let tagged = |tag| chart.template(format!("--set windlass.image.tag={tag}"));
    tagged("0.1.0")
        .exits(1)
        .says("is older than the chart's library");
    let rendered = tagged(version).exits(0).stdout;

    let rehearse = |text: &str| windlass("rehearse uninstall -n shop").input(text);
    let advice = "the chart has the library of windlass 99.0.0";
    rehearse(&rendered).exits(0);
    let newer = rendered.replace(&format!("windlass={version}"), "windlass=99.0.0");
    rehearse(&newer).exits(1).says(advice);

    let job = |flags: &str| steps(json!([])).words(format!("--job a {flags}").trim());
    job(&format!("--needs-windlass={version}"))
        .exits(0)
        .hides("windlass init");
    job("").exits(0).says("run `windlass init` again");
    job("--needs-windlass=99.0.0 --newer-flag")
        .exits(2)
        .says(advice);

    let caller = fs::read_to_string(chart.path("templates/windlass.yaml")).unwrap();
    chart.file("templates/windlass.yaml", caller.replace(version, "99.0.0"));
    windlass(format!("init {}", chart.path("")))
        .exits(2)
        .says(advice);
}

#[test]
fn a_subcharts_options_do_not_reach_its_parent() {
    let chart = Chart::with_hook(CLEANUP);
    chart.add_chart("charts/cache/", "cache");
    chart.file("charts/cache/hooks/main.yaml", CLEANUP);
    windlass(format!(
        "init {} --settings _own --image cache:1",
        chart.path("charts/cache")
    ))
    .exits(0);
    let rendered = chart
        .template("--set windlass.image.tag=2,cache.windlass.image.tag=3")
        .exits(0);
    rendered.says("image: cache:1").says("image: windlass:2");
}

#[test]
fn everyday_settings_make_a_pod_that_the_server_accepts() {
    let chart = Chart::with_hook(CLEANUP);
    let pod = |values: &str| {
        let objects = chart.render(format!("--set {values}"));
        of_kind(&objects, "Job")["spec"]["template"].clone()
    };
    for (given, requests, limits) in [
        ("requests.memory=1Gi", ["10m", "1Gi"], ["200m", "1Gi"]),
        ("requests.memory=100M", ["10m", "100M"], ["200m", "128Mi"]),
        ("requests.cpu=0.5", ["0.5", "64Mi"], ["0.5", "128Mi"]),
        ("limits.memory=48Mi", ["10m", "48Mi"], ["200m", "48Mi"]),
    ] {
        let [requests, limits] =
            [requests, limits].map(|[cpu, memory]| json!({"cpu": cpu, "memory": memory}));
        assert_eq!(
            pod(&format!("windlass.resources.{given}"))["spec"]["containers"][0]["resources"],
            json!({"requests": requests, "limits": limits})
        );
    }
    let labelled = pod("windlass.pod.metadata.labels.inject=false");
    assert_eq!(labelled["metadata"]["labels"]["inject"], "false");
    let mirrored = pod("global.imageRegistry=example.org/,windlass.image.tag=1");
    assert_eq!(
        mirrored["spec"]["containers"][0]["image"],
        "example.org/windlass:1"
    );

    let pulling = |policy| chart.template(format!("--set windlass.image.pullPolicy={policy}"));
    pulling("Always").exits(0);
    pulling("always").exits(1).says("takes only Always");
}

#[test]
fn a_mistake_fails_the_render_and_names_its_file() {
    let chart = Chart::with_hook(CLEANUP);
    chart.file("files/a.yaml", "{}");
    let step = |step: &str| format!("phases: [pre-delete]\nsteps: [{step}]");
    let pods = |keys: &str| step(&format!("{{delete: {{resource: pods, {keys} }} }}"));
    let not_in = |list: &str| {
        pods(&format!(
            "all: true, where: [{{field: [metadata, name], notIn: {list} }}]"
        ))
    };
    let allow = |keys: &str| format!("{CLEANUP}allow: [{{resource: pods, verbs: [get], {keys} }}]");
    let with = |line: &str| format!("{CLEANUP}{line}");
    for (bad, good, complaint) in [
        (
            with("wieght: 1"),
            with("weight: 1"),
            "cannot have the key `wieght`",
        ),
        (
            with("pod: {tolerations: []}"),
            with("pod: {spec: {tolerations: []}}"),
            "`pod` cannot have the key `tolerations`",
        ),
        (
            with("resources: {limit: {cpu: 1}}"),
            with("resources: {limits: {cpu: 1}}"),
            "`resources` cannot have the key `limit`",
        ),
        (
            pods(r#"name: {{ print "web-" .Values.unset | toJson }}"#),
            pods(r#"name: {{ print "web-" .Release.Name | toJson }}"#),
            "`steps[0].delete.name` is unset",
        ),
        (
            pods(r#"selector: {{ print "app!=" .Values.unset | toJson }}"#),
            pods(r#"selector: {{ print "app!=" .Release.Name | toJson }}"#),
            "`steps[0].delete.selector` is unset",
        ),
        (
            with("weight: first"),
            with("weight: '-1'"),
            "`weight` must be a whole number",
        ),
        (
            with("timeout: 0s"),
            with("timeout: 1m30s"),
            "`timeout` must be a duration above zero",
        ),
        (
            with("name: main"),
            with("name: other"),
            "is taken by a hook",
        ),
        (
            with("guest: steps"),
            with("retries: 1"),
            "exactly one of steps",
        ),
        (
            with("into: {configMap: a}"),
            with("pod: {}"),
            "`into` has no meaning beside `steps`",
        ),
        (
            with("files: [nothing/*]"),
            with("files: [files/*]"),
            "matches no file",
        ),
        (
            with(CLEANUP),
            with(&format!("---\nname: b\n{CLEANUP}")),
            "is repeated; put `---`",
        ),
        (
            with("weight: [1"),
            with("# weight: [1"),
            "it is no YAML map",
        ),
        (
            with("weight: {{ .Values.a.b }}"),
            with("weight: {{ 1 }}"),
            "nil pointer",
        ),
        (
            CLEANUP.replace("pre-delete", "pre-remove"),
            CLEANUP.replace("pre-delete", "test"),
            "`phases` takes only",
        ),
        (
            pods("name: {{ .Values.unset }}"),
            pods("name: a"),
            "`steps[0].delete.name` is unset",
        ),
        (pods("name: []"), pods("name: [a]"), "`name` is empty"),
        (
            pods("nmae: a"),
            pods("all: true"),
            "cannot have the key `nmae`",
        ),
        (
            pods("selector: 'a!='"),
            pods("selector: 'a!=b,c in (d),!e'"),
            "no value after `!=`",
        ),
        (
            pods("selector: 'a notin ()'"),
            pods("fieldSelector: 'a='"),
            "has a blank term",
        ),
        (not_in("[]"), not_in("[keep]"), "`notIn` is empty"),
        (not_in("['']"), not_in("[a, b]"), "`notIn` is empty"),
        (
            pods("all: true, namespace: b, optional: true"),
            pods("name: a, namespace: b, optional: true"),
            "needs a `name`",
        ),
        (
            step("{apply: {files: [files/b.yaml]}}"),
            step("{apply: {files: [./files/a.yaml]}}"),
            "missing from the chart",
        ),
        (
            allow("name: ''"),
            allow("name: a"),
            "allow[0]: `name` is empty",
        ),
        (
            allow("namespace: null"),
            allow("namespace: b"),
            "`namespace` is missing or null",
        ),
    ] {
        chart.file("hooks/tried.yaml", bad);
        chart
            .template("")
            .exits(1)
            .says("shop/hooks/tried.yaml")
            .says(complaint);
        chart.file("hooks/tried.yaml", good);
        chart.template("").exits(0);
    }
}

#[test]
fn the_library_reads_a_duration_as_windlass_does() {
    let chart = Chart::with_hook(
        "phases: [pre-delete]\ntimeout: {{ toJson .Values.time }}\n\
         steps: [{delete: {resource: pods, name: a, timeout: {{ toJson .Values.time }} }}]",
    );
    let times = "90s|1m30s|1.5h|2d|1500ms|0s|0.1ms|5|1m30|1 s|1.s|-1s|1w|36501d";
    for time in times.split('|') {
        let rendered = chart.template("--set-string").arg(format!("time={time}"));
        match windlass_contract::duration::parse_bound(time) {
            Ok(bound) => assert_eq!(
                of_kind(&yaml(&rendered.exits(0).stdout), "Job")["spec"]["activeDeadlineSeconds"],
                bound.as_millis().div_ceil(1000) as u64
            ),
            Err(_) => drop(rendered.exits(1).says("must be a duration")),
        }
    }
}

#[test]
fn a_hook_file_is_read_as_editors_save_it() {
    let chart = Chart::new();
    let two = format!("# Two hooks.\n---\n{CLEANUP}--- # The second.\nname: b\n{CLEANUP}---\n");
    for (helm, line_end) in HELMS.into_iter().flat_map(|it| [(it, "\r\n"), (it, "\r")]) {
        chart.file(
            "hooks/main.yml",
            format!("\u{feff}{}", two.replace('\n', line_end)),
        );
        let rendered = chart.helm(helm, "template demo ./shop").exits(0).stdout;
        assert_eq!(rendered.matches("\nkind: Job").count(), 2, "Helm {helm:?}");
    }
}

#[test]
fn the_values_set_the_image_and_the_scheduling_and_nothing_that_has_rights() {
    let own = "pod: {metadata: {labels: {team: shop}}, spec: {containers: [{env: [{name: A, value: b}]}]}}";
    let chart = Chart::with_hook(format!(
        "{CLEANUP}timeout: 2m\n{own}\nresources: {{requests: {{cpu: 1}}}}"
    ));
    let settings = json!({
        "global": {"imageRegistry": "mirror.example.org", "imagePullSecrets": ["login"]},
        "windlass": {
            "image": {"repository": "tools/windlass", "tag": 7, "pullPolicy": "Always"},
            "resources": {"limits": {"memory": "300Mi"}, "requests": {"cpu": 2}},
            "pod": {"metadata": {"labels": {"team": "theirs", "mesh": "off"}}, "spec": {"nodeSelector": {"pool": "system"}}},
        },
    });
    let objects = chart.render(format!(
        "-f {}",
        chart.file("mine.json", settings.to_string())
    ));
    let (pod, container) = (pod(&objects), &pod(&objects)["spec"]["containers"][0]);
    assert_eq!(container["image"], "mirror.example.org/tools/windlass:7");
    assert_eq!(container["imagePullPolicy"], "Always");
    assert_eq!(container["env"], json!([{"name": "A", "value": "b"}]));
    assert_eq!(
        container["resources"],
        json!({"limits": {"cpu": 1, "memory": "300Mi"}, "requests": {"cpu": 1, "memory": "64Mi"}})
    );
    assert_eq!(pod["spec"]["imagePullSecrets"], json!([{"name": "login"}]));
    assert_eq!(pod["spec"]["nodeSelector"], json!({"pool": "system"}));
    assert_eq!(
        [
            &pod["metadata"]["labels"]["team"],
            &pod["metadata"]["labels"]["mesh"]
        ],
        ["shop", "off"]
    );
    assert_eq!(
        of_kind(&objects, "Job")["spec"]["activeDeadlineSeconds"],
        120
    );
    assert!(!pod.to_string().contains("runAsUser"));

    for key in [
        "serviceAccountName=admin",
        "containers[0].command=sh",
        "volumes[0].name=a",
        "hostNetwork=true",
    ] {
        let name = key.split(['=', '[']).next().unwrap();
        chart
            .template(format!("--set windlass.pod.spec.{key}"))
            .exits(1)
            .says(&format!("cannot have the key `{name}`"));
    }
}

#[test]
fn names_stay_apart_among_aliases_long_releases_and_namespaces() {
    let hook =
        "phases: [pre-delete]\nsteps: [{delete: {resource: nodes, clusterWide: true, name: a}}]";
    let chart = Chart::with_hook(hook);
    let aliases = "dependencies: [{name: db, version: 1.0.0, alias: a}, {name: db, version: 1.0.0, alias: b}]";
    for (folder, name) in [("charts/db/", "db"), ("charts/db/charts/disk/", "disk")] {
        chart.add_chart(folder, name);
        chart.file(&format!("{folder}hooks/main.yaml"), hook);
    }
    chart.file(
        "Chart.yaml",
        format!("apiVersion: v2\nname: shop\nversion: 1.0.0\n{aliases}"),
    );
    chart.file(
        "charts/db/Chart.yaml",
        "{apiVersion: v2, name: db, version: 1.0.0, dependencies: [{name: disk, version: 1.0.0}]}",
    );
    for helm in HELMS {
        let mut objects = Vec::new();
        for (last_letter, namespace) in [("a", "one"), ("b", "one"), ("a", "two")] {
            let command = format!(
                "template {}{last_letter} ./shop -n {namespace}",
                "r".repeat(52)
            );
            objects.extend(yaml(&chart.helm(helm, command).exits(0).stdout));
        }
        assert_eq!(
            objects
                .iter()
                .filter(|object| object["kind"] == "Job")
                .count(),
            15,
            "Helm {helm:?}"
        );
        assert_apart(&objects);
    }
}

#[test]
fn a_job_that_is_no_hook_is_named_after_its_content() {
    let chart = Chart::with_hook(
        "phases: []\nsteps: [{delete: {resource: pods, name: {{ default \"a\" .Values.pod }} }}]",
    );
    let metadata = |flags| of_kind(&chart.render(flags), "Job")["metadata"].clone();
    assert!(metadata("")["annotations"]["helm.sh/hook"].is_null());
    assert_eq!(metadata(""), metadata("--set unread=1"));
    for change in ["--set pod=b", "--set windlass.image.tag=2"] {
        assert_ne!(metadata("")["name"], metadata(change)["name"], "{change}");
    }
}

/// Each verb on each thing that some roles allow, with the namespace of its Role.
fn rights(objects: &[Value]) -> BTreeSet<String> {
    let mut rights = BTreeSet::new();
    for role in objects {
        for rule in items(&role["rules"]) {
            let names = rule["resourceNames"]
                .as_array()
                .cloned()
                .unwrap_or_else(|| vec![Value::Null]);
            for name in names {
                for verb in items(&rule["verbs"]) {
                    let namespace = &role["metadata"]["namespace"];
                    rights.insert(format!(
                        "{verb} {} {} {name} in {namespace}",
                        rule["apiGroups"], rule["resources"]
                    ));
                }
            }
        }
    }
    rights
}

fn any_step() -> impl Strategy<Value = Value> {
    let one_of = |choices: Value| prop::sample::select(items(&choices).to_vec());
    let verb = one_of(json!([
        {"delete": {}},
        {"delete": {"wait": false}},
        {"patch": {"merge": {"a": 1}}},
        {"patch": {"merge": {"status": {}}, "subresource": "status"}},
        {"restart": {}},
        {"wait": {"until": "absent"}},
        {"wait": {"until": {"condition": "Ready"}}},
    ]));
    let resource = one_of(json!([{"resource": "pods"}, {"resource": "widgets.example.org"}]));
    let pick = one_of(json!([
        {"name": "a"},
        {"name": ["a", "${release}-b", "$${c}"]},
        {"name": "a", "optional": true},
        {"selector": "app=web"},
        {"fieldSelector": "metadata.name!=a"},
        {"all": true},
    ]));
    let place = one_of(
        json!([{}, {"namespace": "${namespace}"}, {"namespace": "other"}, {"clusterWide": true}]),
    );
    let filter = one_of(json!([{}, {}, {"where": [{"field": ["spec", "a.b"], "in": [1]}]}]));
    (verb, [resource, pick, place, filter]).prop_map(|(mut step, parts)| {
        for body in step.as_object_mut().unwrap().values_mut() {
            for part in &parts {
                json_patch::merge(body, part);
            }
        }
        if let Some(restart) = step.get_mut("restart") {
            restart["resource"] = "deployments.apps".into();
        }
        step
    })
}

#[test]
fn the_library_derives_the_rbac_that_windlass_rbac_does() {
    let chart = Chart::new();
    for_any(prop::collection::vec(any_step(), 1..6), |steps| {
        chart.file(
            "hooks/main.yaml",
            windlass::to_yaml_documents(&[
                json!({"phases": ["test"], "record": false, "steps": steps}),
            ]),
        );
        let printed = steps_command("rbac", json!(steps))
            .words("--release demo")
            .exits(0);
        prop_assert_eq!(rights(&chart.render("")), rights(&yaml(&printed.stdout)));
        Ok(())
    });
}

#[test]
fn the_rules_that_rbac_prints_give_a_hook_file_the_same_rights() {
    let call = "platform --from 51 --to 56";
    let rules = windlass(format!("rbac {call} --rules"))
        .exits(0)
        .says("optional: true")
        .stdout;
    let chart = Chart::with_hook(format!(
        "guest: platform\nfrom: 51\nto: 56\nrecord: false\n{rules}"
    ));
    let objects = chart.render("-n cozy-system");
    assert_eq!(
        rights(&objects),
        rights(&yaml(&windlass(format!("rbac {call}")).exits(0).stdout))
    );
    assert!(
        !json!(objects)
            .to_string()
            .contains(r#""namespace":"cozy-linstor""#)
    );
}
