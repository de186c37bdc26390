//! `windlass rehearse`, in memory. Helm only renders here.

use std::fs;

use serde_json::{Value, json};

use crate::chart::Chart;
use crate::harness::*;
use crate::jobs::{job_command, steps_job};

const WEB: &str =
    "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}";

fn rehearse(arguments: impl std::fmt::Display, objects: &[Value]) -> Program {
    windlass(format!("rehearse {arguments}")).input(windlass::to_yaml_documents(objects))
}

/// What `windlass job` prints for these steps, with these flags.
fn job(flags: &str, steps: Value) -> Vec<Value> {
    let program = steps_job(steps).words(format!("--release demo {flags}"));
    yaml(&program.exits(0).stdout)
}

fn mark(name: &str, data: Value) -> Value {
    json!([{"patch": {"resource": "configmaps", "name": name, "merge": {"data": data}}}])
}

/// What a hook that marks the ConfigMap `a` tells where that stands, and where it does not.
const MARKED: &str = "+   k: v";
const MISSED: &str = "cannot patch configmaps shop/a: not found";

/// A chart of the ConfigMap `a`, and a hook that changes it.
fn marking(phase: &str) -> Vec<Value> {
    let mut objects = job(&format!("--hook {phase}"), mark("a", json!({"k": "v"})));
    objects.push(config_map("a", json!({})));
    objects
}

fn first<'a>(objects: &'a mut [Value], kind: &str) -> &'a mut Value {
    objects.iter_mut().find(|it| it["kind"] == kind).unwrap()
}

fn pod(objects: &mut [Value]) -> &mut Value {
    &mut first(objects, "Job")["spec"]["template"]["spec"]
}

#[test]
fn the_readmes_hook_is_rehearsed_on_a_dump_with_pods_and_finalizers() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let (_, hook) = readme.split_once("```yaml\n").unwrap();
    let chart = Chart::with_hook(hook.split_once("```").unwrap().0);
    chart.file("templates/web.yaml", WEB.replace("web", "demo"));
    let labelled = json!({"labels": {"app": "demo"}});
    let held = json!({"labels": {"app": "demo"}, "finalizers": ["kubernetes.io/pvc-protection"]});
    let scratch = Scratch::new();
    let dump = scratch.objects(&[
        config_map("demo-1", json!({"kind": "Pod", "metadata": labelled})),
        config_map(
            "data",
            json!({"kind": "PersistentVolumeClaim", "metadata": held}),
        ),
    ]);
    rehearse(
        format!("uninstall --objects {dump} --sweep"),
        &chart.render("--set deleteData=true"),
    )
    .exits(0)
    .says("(shop/hooks/main.yaml)")
    .says("+   replicas: 0")
    .says("assumed: Pod shop/demo-1 goes")
    .says("deleted PersistentVolumeClaim shop/data")
    .hides("warning");
}

#[test]
fn a_dump_of_another_namespace_than_the_default_one_gets_a_warning() {
    let scratch = Scratch::new();
    let dump = scratch.objects(&[config_map("b", json!({}))]);
    let chart = [json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}})];
    let with = |flags| rehearse(format!("uninstall --objects {dump} {flags}"), &chart).exits(0);
    with("").says("the release is in the namespace default, where --objects has nothing");
    with("-n shop").hides("warning");
    with("-n default").hides("warning");
}

#[test]
fn what_stands_in_the_cluster_depends_on_the_operation() {
    let scratch = Scratch::new();
    let other = format!(
        "--objects {}",
        scratch.objects(&[config_map("b", json!({}))])
    );
    for (phase, arguments, status) in [
        ("pre-install", "install".to_owned(), 1),
        ("post-install", "install".to_owned(), 0),
        ("pre-upgrade", "upgrade".to_owned(), 0),
        ("pre-upgrade", format!("upgrade {other}"), 1),
        ("pre-rollback", "rollback".to_owned(), 0),
        ("pre-delete", format!("uninstall {other}"), 0),
        ("post-delete", "uninstall".to_owned(), 1),
        ("pre-upgrade", "sync".to_owned(), 1),
        ("post-install,post-upgrade", "sync".to_owned(), 0),
        ("none", "install".to_owned(), 0),
        ("none", "upgrade".to_owned(), 0),
    ] {
        let ended = rehearse(&arguments, &marking(phase)).exits(status);
        ended.says("1 hook played");
    }
    let unplayed = rehearse("install", &marking("pre-delete")).exits(0);
    unplayed.says("0 hooks played");
}

#[test]
fn an_uninstall_leaves_what_is_kept_and_what_came_from_crds() {
    let mut objects = marking("post-delete");
    let plain = objects.pop().unwrap();
    let hook = windlass::to_yaml_documents(&objects);
    let kept = json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}});
    for (source, object, status) in [
        ("shop/templates/crds/a.yaml", plain.clone(), 1),
        ("shop/crds/a.yaml", plain, 0),
        ("shop/templates/a.yaml", config_map("a", kept), 0),
    ] {
        let rendered = format!("{hook}---\n# Source: {source}\n{object}\n");
        let ended = windlass("rehearse uninstall").input(rendered).exits(status);
        ended.says(if status == 0 { MARKED } else { MISSED });
    }
}

#[test]
fn an_upgrade_prunes_the_releases_objects_that_the_chart_no_longer_has() {
    let scratch = Scratch::new();
    let hook = job("--hook post-upgrade", mark("a", json!({"k": "v"})));
    for (release, status) in [("demo", 1), ("other", 0)] {
        let annotations =
            json!({"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": "shop"});
        let old = config_map("a", json!({"metadata": {"annotations": annotations}}));
        rehearse(
            format!("upgrade --objects {}", scratch.objects(&[old])),
            &hook,
        )
        .exits(status)
        .says(if status == 0 { MARKED } else { MISSED });
    }
}

#[test]
fn hooks_run_by_weight_and_one_that_fails_stops_the_rest() {
    let chart = |target| {
        let late = job(
            "--hook post-install --weight 30 --name a",
            mark("a", json!({"k": "late"})),
        );
        let early = job(
            "--hook post-install --name z",
            mark(target, json!({"k": "early"})),
        );
        [late, early, vec![config_map("a", json!({}))]].concat()
    };
    let both = rehearse("install", &chart("a")).exits(0);
    both.says("-   k: early\n      +   k: late");
    let stopped = rehearse("install", &chart("missing")).exits(1);
    stopped.says("nothing later runs").hides("Job shop/demo-a-");
}

#[test]
fn a_right_that_this_run_does_not_reach_is_still_missed_and_its_rule_mends_the_hook() {
    let chart = Chart::with_hook(
        "phases: [pre-install]\nguest: kubernetes\ntask: pre-delete\nallow: {{ toJson .Values.allow }}",
    );
    let rules = windlass("rbac kubernetes pre-delete --release demo -n shop --rules").exits(0);
    let mut allow = items(&yaml(&rules.stdout)[0]["allow"]).to_vec();
    let rehearsed = |allow: &[Value]| {
        chart.file("values.yaml", json!({"allow": allow}).to_string());
        rehearse("install -o json", &chart.render("")).run()
    };
    allow.retain(|rule| rule["resource"] != "services");
    allow.push(json!({"resource": "services", "verbs": ["list"]}));
    let hook = rehearsed(&allow).exited(1).events().remove(0);
    assert_eq!(hook["outcome"]["status"], "done", "{hook}");

    let problem = hook["problems"][0].as_str().unwrap();
    let (_, to_add) = problem.split_once("Add to shop/hooks/main.yaml:").unwrap();
    allow.extend_from_slice(items(&yaml(to_add)[0]["allow"]));
    rehearsed(&allow).exited(0).hides("no task asks for");

    allow.push(json!({"resource": "nodes", "clusterWide": true, "verbs": ["delete"]}));
    let too_much = rehearsed(&allow).exited(0);
    too_much.says("no task asks for:\\ndelete nodes in the whole cluster");
}

#[test]
fn what_a_job_needs_must_stand_when_it_runs() {
    let scratch = Scratch::new();
    let dump = scratch.objects(&[config_map("a", json!({}))]);
    for (kind, problem) in [
        ("Role", "Add to windlass/hooks/job.yaml"),
        ("RoleBinding", "may not patch configmaps named a in shop"),
        ("ServiceAccount", "its service account demo-main-"),
        ("Secret", "mounts secrets shop/demo-main-"),
    ] {
        let mut objects = job(
            "--hook pre-install,post-upgrade --name main",
            mark("a", json!({"k": "v"})),
        );
        first(&mut objects, kind)["metadata"]["annotations"] = json!({});
        let too_soon = rehearse(format!("install --objects {dump}"), &objects);
        too_soon.exits(1).says(problem);
        rehearse(format!("upgrade --objects {dump}"), &objects).exits(0);
    }

    // A Job that was written by hand has no hook file to add a rule to.
    let mut objects = marking("post-install");
    let annotations = &mut first(&mut objects, "Job")["metadata"]["annotations"];
    json_patch::merge(annotations, &json!({"windlass.dev/source": null}));
    objects.retain(|object| object["kind"] != "Role");
    let unbound = rehearse("install", &objects).exits(1);
    unbound.says("# to a Role in shop");
}

#[test]
fn waits_must_fit_the_timeout() {
    let chart = Chart::with_hook(
        "phases: [pre-delete]\ntimeout: 3m\nsteps:\n\
         - wait: {resource: pods, name: open, until: absent}\n\
         {{- range .Values.waits }}\n\
         - wait: {resource: pods, name: a, until: absent, timeout: {{ . }}}\n\
         {{- end }}",
    );
    let with = |waits| {
        rehearse(
            "uninstall",
            &chart.render(format!("--set waits={{{waits}}}")),
        )
    };
    with("2m,29s").exits(0);
    with("2m,30s").exits(1).says("may take 2m 30s");
    with("10m").exits(1).says("a wait of 10m does not fit");
}

#[test]
fn objects_that_share_a_name_fail_where_they_meet() {
    let named = |phase| job(&format!("--name main --hook {phase}"), json!([]));
    let chart = |phase| [named("pre-delete"), named(phase)].concat();
    let clash = rehearse("uninstall", &chart("pre-delete")).exits(1);
    clash.says("two objects are Job shop/demo-main-");
    rehearse("uninstall", &chart("post-delete")).exits(0);
}

#[test]
fn a_secret_or_a_release_that_is_too_large_fails() {
    let secret =
        |name, text: String| config_map(name, json!({"kind": "Secret", "stringData": {"k": text}}));
    let full = "a".repeat(1 << 20);
    rehearse("install", &[secret("a", full.clone())]).exits(0);
    let too_large = rehearse("install", &[secret("a", full + "a")]).exits(1);
    too_large.says("secrets shop/a").says("too large");

    let mut random = fastrand::Rng::with_seed(47);
    let noise =
        ["a", "b"].map(|name| secret(name, (0..600_000).map(|_| random.alphanumeric()).collect()));
    rehearse("install", &noise[..1])
        .exits(0)
        .says("may be too large");
    rehearse("install", &noise)
        .exits(1)
        .says("is too large for Helm's own Secret");
}

#[test]
fn a_chart_cannot_reach_this_machines_files() {
    let scratch = Scratch::new();
    let private = scratch.file("private.yaml", "k: affirmative");
    let with = |arguments: &str| {
        let mut objects = marking("pre-delete");
        let line = pod(&mut objects)["containers"][0]["args"]
            .as_array_mut()
            .unwrap();
        line.extend(arguments.split(' ').map(Value::from));
        rehearse("uninstall", &objects)
    };
    for flag in ["-f", "--files", "--allow"] {
        for path in [&private, &format!("/../..{private}"), "README.md", "-"] {
            let refused = with(&format!("{flag} {path}")).exits(1);
            refused.says("that the Job mounts");
        }
    }
    for flag in ["--kubeconfig", "--objects", "--replay"] {
        let refused = with(&format!("{flag} {private}")).exits(1);
        refused.says(&format!("has {flag}"));
    }
    with(&format!("--record {private}")).exits(0);

    let mut objects = marking("pre-delete");
    pod(&mut objects)["containers"][0]["args"][1] = "host/bundled/steps.wasm".into();
    rehearse("uninstall", &objects)
        .exits(1)
        .says("that the Job mounts");

    let mut objects = marking("pre-delete");
    let climbing = format!("../../../..{private}");
    for path in [&private, &climbing] {
        pod(&mut objects)["volumes"][0]["secret"]["items"][0]["path"] = path.as_str().into();
        rehearse("uninstall", &objects)
            .exits(1)
            .says("leaves the volume");
    }
    assert_eq!(fs::read_to_string(private).unwrap(), "k: affirmative");
}

#[test]
fn a_compressed_file_is_rehearsed_and_no_secret_is_shown() {
    let scratch = Scratch::new();
    let data = json!({"password": "affirmative", "padding": "p".repeat(70_000)});
    let secret = config_map("login", json!({"kind": "Secret", "stringData": data}));
    scratch.file("files/login.yaml", secret.to_string());
    let apply = json!([{"apply": {"files": ["login.yaml"]}}]);
    let objects = job(&format!("--files {}", scratch.path("files")), apply);
    let report = scratch.path("report.xml");
    for format in ["text", "json"] {
        rehearse(format!("uninstall -o {format} --junit {report}"), &objects)
            .exits(0)
            .says("Secret shop/login")
            .hides("affirmative")
            .hides("YWZmaXJtYXRpdmU");
        assert!(
            !fs::read_to_string(&report)
                .unwrap()
                .contains("YWZmaXJtYXRpdmU")
        );
    }
}

#[test]
fn a_job_for_a_range_of_migrations_is_held_to_that_range_and_swept_if_it_has_work() {
    let objects = yaml(&job_command("platform --from 47 --to 48").exits(0).stdout);
    let scratch = Scratch::new();
    let at = |version: &str| {
        let mut cluster = unmigrated(1);
        cluster[0]["data"]["version"] = version.into();
        rehearse(
            format!("upgrade --sweep --objects {}", scratch.objects(&cluster)),
            &objects,
        )
    };
    at("47").exits(0).says("migration 47").says("sweep:");
    at("48").exits(0).says("nothing to do").hides("sweep:");
    at("46").exits(1).says("this run starts at 47");
}

#[test]
fn a_finding_of_the_sweep_fails_the_rehearsal_unless_it_is_accepted() {
    let scratch = Scratch::new();
    let dump = scratch.objects(&[config_map(
        "web",
        json!({"metadata": {"labels": {"role": "web"}}}),
    )]);
    let job = job_command(format!(
        "{} list-as-empty -n shop --hook pre-delete",
        *TEST_GUEST
    ))
    .exits(0);
    let with = |flags: &str| {
        rehearse(
            format!("uninstall --objects {dump} {flags}"),
            &yaml(&job.stdout),
        )
    };
    with("").exits(0);
    let folder = scratch.path("findings");
    let found = with(&format!("--sweep --recordings {folder}")).exits(1);
    found.says("finding success/").says(&folder);
    with("--sweep --accept */*/*/*=known").exits(0);
}

#[test]
fn a_deeper_sweep_makes_more_runs_and_needs_the_flag_for_a_sweep() {
    let objects = marking("post-install");
    let runs = |flags: &str| {
        let ended = rehearse(format!("install -o json --sweep {flags}"), &objects).exits(0);
        ended.events()[0]["swept"]["runs"].as_u64().unwrap()
    };
    assert!(runs("--depth 2 --seed 7") > runs("--sample 1"));
    let unswept = rehearse("install --depth 2", &objects).exits(2);
    unswept.says("--sweep");
}

#[test]
fn json_and_junit_tell_each_hook_and_name_those_that_are_skipped() {
    let annotations = json!({"helm.sh/hook": "pre-install", "helm.sh/hook-weight": "-20", "windlass.dev/source": "\u{202e}"});
    let foreign = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "shell", "annotations": annotations}});
    let objects = [marking("pre-install"), vec![foreign]].concat();
    let scratch = Scratch::new();
    let report = scratch.path("report.xml");
    let events = rehearse(format!("install -o json --junit {report}"), &objects)
        .exits(1)
        .events();
    let verdicts: Vec<Value> = events
        .iter()
        .map(|it| json!([it["event"], it["passed"]]))
        .collect();
    assert_eq!(
        json!(verdicts),
        json!([["hook", true], ["hook", false], ["rehearsed", false]])
    );
    let xml = fs::read_to_string(report).unwrap();
    for part in ["tests=\"3\"", "failures=\"1\"", "<skipped", "not found"] {
        assert!(xml.contains(part), "{part} is not in {xml}");
    }
    let told = rehearse("install", &objects).exits(1);
    told.says("Job shop/shell (\\u{202e})")
        .says("skipped: it is not windlass's");
}

#[test]
fn input_that_is_no_rendered_chart_is_a_wrong_call() {
    for (input, cause) in [
        ("", "holds no object"),
        ("a: [", "standard input:"),
        (
            "\nkind: Pod",
            "standard input:2: this is no Kubernetes object",
        ),
        ("{apiVersion: windlass.dev/v1, kind: Hook}", "post-render"),
    ] {
        windlass("rehearse install")
            .input(input)
            .exits(2)
            .says(cause);
    }
    let objects = Chart::with_hook("{phases: [pre-install], steps: []}").render("");
    rehearse("install -n shop", &objects).exits(0);
    rehearse("install -n other", &objects)
        .exits(2)
        .says("rendered for the namespace shop");
    rehearse("install --dry-run", &objects)
        .exits(2)
        .says("no kubeconfig");
}
