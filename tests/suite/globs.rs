//! Globs in the `files` of an `apply` step.

use serde_json::json;

use crate::chart::Chart;
use crate::harness::*;

/// A chart that applies this glob, with the ConfigMaps `a` and `b`, `c` in a folder, and a file that is no manifest.
fn applying(glob: &str) -> Chart {
    let rule = json!({"resource": "configmaps", "verbs": ["create", "patch"]});
    let hook = json!({"phases": ["pre-install"], "steps": [{"apply": {"files": [glob]}}], "allow": [rule]});
    let chart = Chart::with_hook(hook);
    let map = |name| config_map(name, json!({})).to_string();
    chart.file("files/a.yaml", map("a"));
    client("xz", chart.file("files/b.yaml", map("b"))).exits(0);
    chart.file("files/old/c.yaml", map("c"));
    chart.file("files/README", "Generated.");
    chart
}

fn applied(ended: &Ended) -> String {
    let is_applied = |name: &&str| ended.said().contains(&format!("ConfigMap shop/{name}"));
    ["a", "b", "c"].into_iter().filter(is_applied).collect()
}

fn on_the_command_line(chart: &Chart) -> Program {
    let [hook, files] = ["hooks/main.yaml", ""].map(|name| chart.path(name));
    let nothing = chart.file("nothing.yaml", config_map("z", json!({})).to_string());
    windlass(format!(
        "run steps run -n shop -f {hook} --files {files} --objects {nothing}"
    ))
}

#[test]
fn a_glob_matches_the_same_files_in_a_chart_and_on_the_command_line() {
    for (glob, names) in [
        ("files/*.yaml*", "ab"),
        ("./files/**/?.yaml", "ac"),
        ("f*/*/*", "c"),
    ] {
        let chart = applying(glob);
        let recording = chart.path("run.jsonl");
        let ran = on_the_command_line(&chart).words(format!("--record {recording}"));
        assert_eq!(applied(&ran.exits(0)), names, "{glob}");
        windlass(format!("test {recording}")).exits(0);

        let rendered = windlass::to_yaml_documents(&chart.render(""));
        let rehearsed = windlass("rehearse install -n shop").input(rendered);
        assert_eq!(applied(&rehearsed.exits(0)), names, "{glob}");
    }
}

#[test]
fn a_glob_that_matches_nothing_fails() {
    for glob in ["files/*.json", "none/*"] {
        let chart = applying(glob);
        chart.template("").exits(1).says("matches no file");
        on_the_command_line(&chart).exits(2).says("matches no file");
    }
    on_the_command_line(&applying("../*"))
        .exits(2)
        .says("cannot be read");
}
