//! What `windlass test` refuses, and what it says.

use std::fs;

use super::shop::*;
use crate::harness::*;

const PLAY: &str = "play: [{do: install}, {do: uninstall}]";

#[test]
fn a_test_that_could_pass_by_accident_is_refused_with_its_place() {
    let shop = Shop::with(&[TIDY]);
    let step = |keys: &str| format!("about: t\nplay: [{{do: install, {keys}}}, {{do: uninstall}}]");
    for (test, told) in [
        (
            format!("about: t\nvaleus: {{}}\n{PLAY}"),
            "unknown field `valeus`",
        ),
        (PLAY.into(), "missing field `about`"),
        (
            format!("about: t\n{PLAY}\n{PLAY}"),
            "the key /play is repeated",
        ),
        (
            format!("about: t\nrelease: --help\n{PLAY}"),
            "release: Helm takes no name",
        ),
        (
            format!("about: t\ncluster: [none.dump]\n{PLAY}"),
            "none.dump",
        ),
        (
            format!("about: t\ncluster: [{{kind: Pod}}]\n{PLAY}"),
            "cluster[0]: this is no Kubernetes object",
        ),
        ("about: t\nplay: []".into(), "`play` has no step"),
        ("about: t\nplay: [{do: instal}]".into(), "play[0].do"),
        (
            "about: t\nplay: [{do: uninstall, values: {a: b}}]".into(),
            "play[0].values: it has no meaning",
        ),
        (step("expect: {objcets: []}"), "play[0].expect.objcets"),
        (
            step("expect: {hooks: null}"),
            "play[0].expect.hooks: it has no value",
        ),
        (step("chart: null"), "play[0].chart: it has no value"),
        (
            step("faults: [{verb: get, resource: pods, name: null, answer: forbidden}]"),
            "play[0].faults[0].name: it has no value",
        ),
        (
            step("expect: {absent: [{kind: Pod, name: 'web-*'}]}"),
            "must be one object's",
        ),
        (
            step(
                "cluster: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a, lables: {a: b}}}]",
            ),
            "metadata.lables: unknown field",
        ),
        (
            step("expect: {objects: [{metadata: {name: a}}]}"),
            "it needs a `kind`",
        ),
        (
            step("expect: {absent: [{kind: Configmap, name: a}]}"),
            "knows no kind Configmap",
        ),
        (
            step("faults: [{verb: get, resource: pods, answer: denied}]"),
            "none of forbidden",
        ),
        (
            step("faults: [{verb: get, resource: pods, answer: conflict}]"),
            "no `get` is ever answered",
        ),
    ] {
        shop.write("hook-tests/a.yaml", &test);
        shop.test("")
            .exits(2)
            .says("hook-tests/a.yaml:1")
            .says(told);
    }
    shop.write(
        "hook-tests/a.yaml",
        &step("expect: {absent: [{kind: ConfigMap, name: a}]}"),
    );
    shop.test("").exits(0);
}

#[test]
fn a_test_in_a_subfolder_is_refused_and_a_hidden_file_is_no_test() {
    let test = format!("about: t\n{PLAY}");
    let shop = Shop::with(&[
        TIDY,
        ("hook-tests/a.yaml", &test),
        ("hook-tests/._a.yaml", "\0"),
    ]);
    shop.test("").exits(0);
    shop.write("hook-tests/unit/b.yaml", &test);
    shop.test("")
        .exits(2)
        .says("unit/b.yaml: a test here would never run");
}

#[test]
fn a_run_in_which_no_hook_ran_fails_and_so_does_a_filter_that_picks_nothing() {
    let tests = format!("about: whole\n{PLAY}\n---\nabout: idle\nplay: [{{do: install}}]");
    let shop = Shop::with(&[TIDY, ("hook-tests/life.yaml", &tests)]);
    shop.test("--filter whole").exits(0).says("1 test,");
    shop.test("--filter life").exits(0).says("2 tests,");
    shop.test("--filter idle")
        .exits(1)
        .says("no hook ran")
        .says("never ran: ")
        .says("hooks/tidy.yaml");
    shop.test("--filter none")
        .exits(2)
        .says("none of its tests");
    windlass("test tests/recordings --real")
        .exits(2)
        .says("Chart.yaml");
}

#[test]
fn a_failure_shows_the_step_and_expected_beside_found_but_no_secret() {
    let test = "about: The state is kept.
cluster:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: state}, data: {size: '1'}}
- {apiVersion: v1, kind: Secret, metadata: {name: mail}, stringData: {key: hunter2}}
play:
- do: install
- do: uninstall
  expect: {objects: [{kind: ConfigMap, data: {size: '2'}}, {kind: Secret, data: {key: b3RoZXI=}}]}";
    let shop = Shop::with(&[TIDY, ("hook-tests/a.yaml", test)]);
    let report = shop.scratch.path("report.xml");
    shop.test(&format!("--junit {report}"))
        .exits(1)
        .says("FAILED  The state is kept.")
        .says("a.yaml:1, step 2: uninstall")
        .says("  ConfigMap default/state: data.size\n    expected: \"2\"\n    found:    \"1\"")
        .says("never used: ")
        .hides("aHVudGVyMg");
    let report = fs::read_to_string(report).unwrap();
    assert!(
        report.contains(r#"<testcase name="The state is kept.""#) && report.contains("<failure")
    );
}

#[test]
fn a_sweep_fails_a_hook_that_passes_its_test() {
    let hook = "phases: [post-install]\nscript: count.star\nallow: [{resource: configmaps, name: count, verbs: [get, patch]}]";
    let script = |value: &str| {
        format!(
            "def main():\n    maps = kube('configmaps')\n    n = maps.get('count')['data']['n']\n    maps.patch('count', {{'data': {{'n': {value}}}}})\n"
        )
    };
    let test = "{about: t, cluster: [{apiVersion: v1, kind: ConfigMap, metadata: {name: count}, data: {'n': '1'}}], play: [{do: install}]}";
    let shop = Shop::with(&[
        ("hooks/count.yaml", hook),
        ("count.star", &script("n + '1'")),
        ("hook-tests/a.yaml", test),
    ]);
    shop.test("").exits(0);
    for mode in ["", "--real"] {
        shop.test(&format!("--sweep {mode}"))
            .exits(1)
            .says("the sweep of shop/hooks/count.yaml");
    }
    shop.write("count.star", &script("'11'"));
    shop.test("--sweep").exits(0);
}

#[test]
fn the_last_lines_and_the_coverage_name_what_never_ran() {
    let hook = "phases: [post-install]\nscript: main.star\nfiles: [lib.star]
allow: [{resource: configmaps, verbs: [get, delete]}]";
    let main = r#"load("lib.star", "size")

def main():
    """Looks for the state."""
    (a, b) = size(), 2
    for name in ["state"]:
        if (kube("configmaps").get(name)) != None:
            print(f"{a}")
            return
        elif a == b:
            pass
        else:
            continue
"#;
    let shop = Shop::with(&[
        TIDY,
        ("hooks/look.yaml", hook),
        ("main.star", main),
        (
            "lib.star",
            "def size():\n    return 1\n\ndef other():\n    return 2\n",
        ),
        ("unused.star", "# Nothing loads this.\nx = 1\n"),
        ("hook-tests/a.yaml", "{about: t, play: [{do: install}]}"),
    ]);
    let lcov = shop.scratch.path("lines.lcov");
    let chart = &shop.chart;
    for mode in ["", "--real"] {
        shop.test(&format!("--coverage {lcov} {mode}"))
            .exits(0)
            .says(&format!(
                "never ran: {chart}/hooks/tidy.yaml
never ran: {chart}/lib.star:5
never ran: {chart}/main.star:8-9, 11
never ran: {chart}/unused.star:2
never used: {chart}/hooks/look.yaml: delete configmaps\n"
            ));
        let lines = fs::read_to_string(&lcov).unwrap();
        let of_main = "main.star\nDA:5,1\nDA:6,1\nDA:7,1\nDA:8,0\nDA:9,0\nDA:10,1\nDA:11,0\nDA:13,1\nLF:8\nLH:5\nend_of_record";
        assert!(lines.contains(of_main), "{lines}");
    }
}

#[test]
fn init_keeps_the_tests_from_helm_once() {
    let shop = Shop::with(&[TIDY, (".helmignore", "*.bak")]);
    windlass(format!("init {}", shop.chart)).exits(0);
    let ignored = fs::read_to_string(shop.scratch.path("shop/.helmignore")).unwrap();
    assert_eq!(ignored, "*.bak\nhook-tests/\n");
}
