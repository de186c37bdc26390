//! What an action of a hook file prints stays one value, and no hook file is left out without a word. No cluster is
//! needed.

use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::chart::{Chart, HELMS, of_kind};
use crate::harness::*;

const CLEANUP: &str = "phases: [pre-delete]\nsteps: [{delete: {resource: pods, name: a}}]\n";
const STRAYED: &str = "would not stay one value";

/// Renders a chart with the value `v`, which is unset if it is null.
fn with_value(chart: &Chart, value: Value) -> Program {
    let values = chart.file("given.json", json!({"v": value}).to_string());
    chart.template(format!("-f {values}"))
}

/// The values that the Job is given.
#[track_caller]
fn input(rendered: &Ended) -> Value {
    let objects = yaml(&rendered.stdout);
    let text = &of_kind(&objects, "Secret")["stringData"]["values.json"];
    serde_json::from_str(text.as_str().unwrap()).unwrap()
}

fn patching(merge: &str) -> String {
    format!(
        "phases: [pre-install]\nsteps:\n- patch:\n    resource: configmaps\n    name: a\n    merge:{merge}\n"
    )
}

#[track_caller]
fn merge_of(rendered: Program) -> Value {
    input(&rendered.exits(0))["steps"][0]["patch"]["merge"].clone()
}

#[test]
fn a_value_that_would_change_the_document_fails_the_render_and_its_line_is_named() {
    let step = "b\n- delete:\n    resource: secrets\n    name: db";
    let chart = Chart::new();
    chart.file(
        "templates/_helpers.tpl",
        r#"{{ define "one" }}{{ .Values.v }}{{ end }}{{ define "map" }}k: {{ .Values.v }}{{ end }}"#,
    );
    for (merge, hostile) in [
        ("\n      k: {{ .Values.v }}", step),
        ("\n      k: {{ .Values.v }}", "b\n---\nname: second"),
        ("\n      k: {{ .Values.v }}", "b #c"),
        ("\n      k: {{ .Values.v }}", "[b, c]"),
        ("\n      k: {{ .Values.v }}", "007"),
        (
            "\n      k: {{ default (include \"one\" .) .Values.v }}",
            "[b]",
        ),
        ("\n      {k: {{ .Values.v }}}", "b, c: d"),
        ("\n      k: \"{{ .Values.v }}\"", "b\"\n      c: \"d"),
        ("\n      k: {{ squote .Values.v }}", "b'\n      c: 'd"),
        ("\n      k: b # {{ .Values.v }}", step),
        ("\n      k: {{ template \"one\" . }}", step),
        ("\n      k: |-\n{{ indent 8 .Values.v }}", "b\r      c: d"),
        ("\n{{ include \"map\" . | indent 6 }}", "b\nc: d"),
    ] {
        chart.file("hooks/main.yaml", patching(merge));
        let line = 6 + merge.matches('\n').count();
        with_value(&chart, json!(hostile)).exits(1).says(&format!(
            "main.yaml: what is printed on line {line} {STRAYED}"
        ));
        assert_eq!(
            merge_of(with_value(&chart, json!("b"))),
            json!({"k": "b"}),
            "{merge}"
        );
    }
}

#[test]
fn the_usual_ways_to_print_a_value_work_under_each_helm() {
    let chart = Chart::with_hook(
        r#"{{ define "short" }}{{ if true }}{{ .Release.Name }}{{ end }}-long{{ end -}}
{{- /* A comment may hold }} too. */ -}}
{{- $json := toJson .Values.map }}
phases: [{{ join ", " .Values.phases }}]
script: main.star
values:
  bare: {{ .Values.selector }}
  number: {{ .Values.million }}
  within: "{{ .Values.million }}i, {{ "}}" }}"
  list: {{ .Values.phases }}
  variable: {{ $json }}
  cut: {{ include "short" . | trunc 4 }}
  {{ .Release.Name }}: {{ .Values.text | quote }}
  block:
    {{- toYaml .Values.map | nindent 4 }}
  text: |-
{{ .Values.text | indent 4 }}
{{- include "nothing" . }}
"#,
    );
    chart.file("main.star", "def main(): pass");
    chart.file(
        "templates/_helpers.tpl",
        r#"{{ define "nothing" }}{{ end }}"#,
    );
    let (phases, text) = (["pre-install", "test"], "a: \"b\"\n- c");
    let map = json!({"a": [1, text]});
    let values = json!({"phases": phases, "selector": "a=b,c in (d)", "million": 1_000_000, "map": map, "text": text});
    chart.file("values.yaml", values.to_string());
    for helm in HELMS {
        let rendered = chart.helm(helm, "template demo ./shop").exits(0);
        let rendered = rendered.says("helm.sh/hook: pre-install,test");
        assert_eq!(
            input(&rendered)["values"],
            json!({
                "bare": "a=b,c in (d)", "number": 1_000_000, "within": "1000000i, }}", "list": phases,
                "variable": map, "cut": "demo", "demo": text, "block": map, "text": text,
            }),
            "Helm {helm:?}"
        );
    }
}

#[test]
fn any_text_arrives_as_it_is_or_fails_the_render() {
    let bare = Chart::with_hook(patching(" {k: [a, x{{ .Values.v }}x]}"));
    let coded = Chart::with_hook(patching(" {k: [a, {{ toJson .Values.v }}]}"));
    let pieces = r#"a| |,|: |#|"|'|\|[|]|{|}|&|*|- |null|${release}|$|é|{{|"#;
    let pieces: Vec<&str> = pieces.split('|').chain(["\n", "\r", "\t"]).collect();
    let texts = prop::collection::vec(prop::sample::select(pieces), 1..4);
    for_some(25, texts, |pieces| {
        let text = pieces.concat();
        let expected = |text: &str| json!({"k": ["a", text.replace("${", "$${")]});
        prop_assert_eq!(merge_of(with_value(&coded, json!(text))), expected(&text));
        let rendered = with_value(&bare, json!(text)).run();
        if rendered.status == Some(0) {
            let merge = &input(&rendered)["steps"][0]["patch"]["merge"];
            prop_assert_eq!(merge, &expected(&format!("x{text}x")));
        } else {
            rendered.says(STRAYED);
        }
        Ok(())
    });
}

#[test]
fn a_null_that_nobody_typed_fails_a_step() {
    let chart = Chart::new();
    chart.file(
        "templates/_helpers.tpl",
        r#"{{ define "v" }}{{ .Values.v }}{{ end }}"#,
    );
    for (merge, path) in [
        (" {k: {{ toJson .Values.v }}}", "k"),
        (" {k: {{ .Values.v }}}", "k"),
        (" {k: {{ quote .Values.v }}}", "k"),
        (" {k: '{{ .Values.v }}'}", "k"),
        (" {k: {{ include \"v\" . | quote }}}", "k"),
        (" {k: {{ include \"v\" . | toJson }}}", "k"),
        (" {k: {{ include \"v\" . | b64enc }}}", "k"),
        (" {k: {{ .Values.v | toString | b64enc | quote }}}", "k"),
        (" {k: {{ printf \"%s\" .Values.v | b64enc }}}", "k"),
        ("\n      k: |{{ toYaml .Values.v | nindent 8 }}", "k"),
        (" {k: [a, {{ quote .Values.v }}]}", "k[1]"),
        (" {k: {{ print \"a-\" .Values.v | toJson }}}", "k"),
        (" {{ dict \"k\" .Values.v | toJson }}", "k"),
        ("\n      k:{{ toYaml .Values.v | nindent 8 }}", "k"),
        ("\n      k:{{ with .Values.v }} {{ . }}{{ end }}", "k"),
    ] {
        chart.file("hooks/main.yaml", patching(merge));
        with_value(&chart, Value::Null)
            .exits(1)
            .says(&format!("`steps[0].patch.merge.{path}` is unset"));
        with_value(&chart, json!("b")).exits(0);
    }
    chart.file(
        "hooks/main.yaml",
        patching(" {a: null, b: ~, c: 'null <nil>', {{ .Values.v }}: null}"),
    );
    assert_eq!(
        merge_of(with_value(&chart, json!("d"))),
        json!({"a": null, "b": null, "c": "null <nil>", "d": null})
    );

    chart.file(
        "hooks/main.yaml",
        "phases: [{{ join \",\" .Values.v }}]\nsteps: []",
    );
    with_value(&chart, json!(["test"])).exits(0);
    with_value(&chart, Value::Null)
        .exits(1)
        .says("the `join` on line 1 gives nothing");
}

#[test]
fn an_unset_value_leaves_the_pod_alone_and_is_null_under_values() {
    let hook = |value: &str| {
        let chart = Chart::with_hook(format!(
            "phases: [pre-delete]\nscript: main.star\nvalues: {{a: {value} }}\n\
             pod: {{spec: {{securityContext: {value} }} }}\nresources: {{limits: {value} }}"
        ));
        chart.file("main.star", "def main(): pass");
        let rendered = chart.template("").exits(0);
        assert_eq!(input(&rendered)["values"], json!({"a": null}));
        let pod = of_kind(&yaml(&rendered.stdout), "Job")["spec"]["template"]["spec"].clone();
        let limits = &pod["containers"][0]["resources"]["limits"];
        json!([pod["securityContext"]["runAsNonRoot"], limits["memory"]])
    };
    assert_eq!(hook("{{ toJson .Values.unset }}"), json!([true, "128Mi"]));
    assert_eq!(hook("null"), json!([null, null]));
}

#[test]
fn only_a_typed_placeholder_is_one() {
    let chart = Chart::with_hook(patching(
        " {a: '${release} $${b} {{ .Values.v }}', '${c}': {{ dict \"${d}\" .Values.v | toJson }}}",
    ));
    assert_eq!(
        merge_of(with_value(&chart, json!("${namespace}"))),
        json!({"a": "${release} $${b} $${namespace}", "${c}": {"${d}": "$${namespace}"}})
    );

    chart.file(
        "hooks/main.yaml",
        CLEANUP.replace("name: a", "name: {{ toJson .Values.v }}"),
    );
    with_value(&chart, json!("${other}")).exits(0);
    with_value(&chart, json!("${release}"))
        .exits(1)
        .says("has a placeholder that an action printed");
}

#[test]
fn a_long_integer_keeps_its_digits_unless_helm_has_lost_them() {
    const LONG: i64 = 1_234_567_890_123_456_789;
    let chart = Chart::with_hook(patching(&format!(
        " {{typed: -{LONG}, text: '{LONG}', printed: {{{{ list .Values.v | toJson }}}} }}"
    )));
    assert_eq!(
        merge_of(chart.template(format!("--set v={LONG}"))),
        json!({"typed": -LONG, "text": LONG.to_string(), "printed": [LONG]})
    );
    chart.file("hooks/main.yaml", patching(" {k: {{ .Values.v }}}"));
    with_value(&chart, json!(LONG))
        .exits(1)
        .says("`steps[0].patch.merge.k` is an integer with more digits than Helm keeps");
}

#[test]
fn a_repeated_key_fails_where_it_does_on_the_command_line() {
    let chart = Chart::new();
    let rule = "allow: [{resource: pods, verbs: [get], name: a, \"name\": b}]";
    for (text, complaint) in [
        (
            CLEANUP.replace("name: a", "name: a, name: b"),
            "the key `steps[0].delete.name` is repeated",
        ),
        (
            format!("{CLEANUP}{rule}"),
            "the key `allow[0].name` is repeated",
        ),
        (
            "{phases: [], steps: []}\n{name: b, phases: [], steps: []}".into(),
            "put `---` between two hooks",
        ),
    ] {
        chart.file("hooks/main.yaml", text);
        chart.template("").exits(1).says(complaint);
    }
    chart.file("hooks/main.yaml", patching(" {k: a, k: b}"));
    assert_eq!(merge_of(chart.template("")), json!({"k": "b"}));
    chart.file(
        "hooks/main.yaml",
        "phases: []\nsteps:\n- delete: &pod {resource: pods, name: a}\n- delete: {<<: *pod, name: b}",
    );
    let steps = &input(&chart.template("").exits(0))["steps"];
    assert_eq!(steps[1]["delete"], json!({"resource": "pods", "name": "b"}));
}

#[test]
fn a_hook_file_in_another_place_fails_the_render_and_a_manifest_there_does_not() {
    let chart = Chart::with_hook(CLEANUP);
    chart.file(
        "hooks/crds/queue.yaml",
        "apiVersion: a/v1\nkind: Queue\nspec:\n  phases: []",
    );
    chart.file("hooks/README.md", CLEANUP);
    chart.template("").exits(0);
    for name in [
        "hooks/uninstall/tidy.yaml",
        "hooks/tidy.YAML",
        "hooks/tidy.yaml.txt",
    ] {
        let path = chart.file(name, CLEANUP);
        chart
            .template("")
            .exits(1)
            .says(&format!("shop/{name}: it looks like a hook file"));
        fs::remove_file(path).unwrap();
    }
}

#[test]
fn a_hook_file_that_helmignore_hides_is_named() {
    let chart = Chart::with_hook(CLEANUP);
    chart.add_chart("charts/db/", "db");
    chart.file("charts/db/hooks/draft.yaml", CLEANUP);
    let init = |folder| windlass(format!("init {}", chart.path(folder))).exits(0);
    for line in ["hooks/", "/hooks", "hooks/*.yaml"] {
        chart.file(".helmignore", format!("# Git's.\r\n{line}\r\n"));
        let complaint = format!(".helmignore: the line `{line}` keeps");
        chart.template("").exits(1).says(&complaint);
        init("").says(&format!("{complaint} hooks/main.yaml"));
    }
    chart.file(".helmignore", "draft.*\nhooks/*.md\nmain.yaml/\n");
    init("charts/db").says("`draft.*` keeps charts/db/hooks/draft.yaml");
    init("").hides("keeps");
    assert_eq!(
        chart
            .template("")
            .exits(0)
            .stdout
            .matches("kind: Job")
            .count(),
        1
    );
}

#[test]
fn a_hook_file_in_a_library_chart_is_named() {
    let chart = Chart::new();
    chart.add_chart("charts/common/", "common");
    chart.file("charts/common/hooks/main.yaml", CLEANUP);
    chart.template("").exits(0).says("kind: Job");
    chart.file(
        "charts/common/Chart.yaml",
        "{apiVersion: v2, name: common, version: 1.0.0, type: library}",
    );
    windlass(format!("init {}", chart.path("charts/common")))
        .exits(0)
        .says("is a library chart");
    for helm in HELMS {
        chart
            .helm(helm, "template demo ./shop")
            .exits(1)
            .says("shop/charts/common/hooks/main.yaml: Helm renders nothing of a library chart");
    }
}
