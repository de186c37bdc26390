//! Parts of secrets, credentials and what a hook file marks stay out of all that a run leaves.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::chart::Chart;
use crate::harness::*;
use crate::script::Script;

const TOKEN: &str = "Kd83hfLq02mZpX71vNbT5wRy9cUe46aSgJ1oMi7BtYn30xQlFs82DkWz5HuPr6Ve";

/// A script whose `data` and `token` come from the Secret `api`.
fn reading_a_token(lines: &str) -> Script {
    let data = json!({"token": TOKEN, "db.yaml": "user: shop\npin: Grün-7731\n"});
    let read = "data = kube('secrets').get('api')['data']\ntoken = base64.decode(data['token'])";
    Script::main(format!("{read}\n{lines}")).object(config_map(
        "api",
        json!({"kind": "Secret", "stringData": data}),
    ))
}

/// Records a run, and replays it with its values and by itself. Returns all that the run has left.
#[track_caller]
fn left_by(script: &Script, status: i32) -> String {
    let recording = script.folder.path("run.jsonl");
    let ran = script
        .in_memory("run script run -o json")
        .words(format!("--record {recording}"))
        .exits(status);
    script
        .command("run script run")
        .words(format!("--replay {recording}"))
        .exits(status);
    windlass(format!("test {recording}")).exits(0);
    ran.said() + &fs::read_to_string(recording).unwrap()
}

#[test]
fn no_part_of_a_secret_is_in_an_error_a_log_a_diff_or_a_recording_that_replays() {
    let script = reading_a_token(
        "for value in [[token], data, ['x' * 23, token], base64.decode(data['db.yaml']).split()]:\n\
        \x20   attempt(lambda: sha256(value))\n\
        print('it begins with', token[:10])\n\
        kube('configmaps').patch('a', {'metadata': {'annotations': {'hint': token[8:20]}}})\n\
        {}[token[40:]]",
    );
    let left = left_by(&script, 1);
    assert!(
        left.contains("it begins with redacted-secret-000000"),
        "{left}"
    );
    for text in [TOKEN.to_owned(), BASE64_STANDARD.encode(TOKEN)] {
        for start in 0..text.len() - 5 {
            assert!(!left.contains(&text[start..start + 5]), "{start}: {left}");
        }
    }
    assert!(!left.contains("n-7731"), "{left}");
}

/// Copies a value, and a field of the ConfigMap `b`, into a URL.
fn copying(key: &str) -> Script {
    Script::main(format!(
        "read = kube('configmaps').get('b')['data']['{key}']\n\
         url = 'db/%s/%s' % (values['db']['{key}'], read)\n\
         print(url)\n\
         kube('configmaps').patch('a', {{'data': {{'url': url, '{key}': 'for-' + namespace}}}})"
    ))
    .with(json!({"values": {"db": {key: "of-the-values"}}}))
    .object(config_map("b", json!({"data": {key: "of-the-cluster"}})))
}

#[test]
fn what_is_named_like_a_credential_or_marked_is_secret_and_the_run_replays() {
    let marks =
        json!([{"value": ["db", "motto"]}, {"resource": "configmaps", "field": ["*", "motto"]}]);
    for (script, is_shown) in [
        (copying("motto"), true),
        (copying("password"), false),
        (copying("motto").with(json!({"secret": marks})), false),
    ] {
        let left = left_by(&script, 0);
        for text in ["of-the-values", "of-the-cluster", "for-shop"] {
            assert_eq!(left.contains(text), is_shown, "{text}: {left}");
        }
    }
}

#[test]
fn an_error_at_the_top_level_of_a_script_shows_no_credential() {
    for (statement, status) in [("{}[values['KEY']]", 2), ("fail(values['KEY'])", 1)] {
        for (key, is_shown) in [("motto", true), ("token", false), ("marked", false)] {
            let values = json!({"marked": "other", key: TOKEN});
            let said = Script::new(statement.replace("KEY", key))
                .with(json!({"values": values, "secret": [{"value": ["marked"]}]}))
                .exits(status)
                .said();
            assert_eq!(said.contains(TOKEN), is_shown, "{said}");
        }
    }
}

#[test]
fn a_mark_that_would_hide_nothing_is_refused() {
    for (marks, complaint) in [
        (
            json!([{"value": ["db", "moto"]}]),
            "leads to none of the values",
        ),
        (
            json!([{"resource": "configmap", "field": ["data"]}]),
            "no rule for \"configmap\"",
        ),
        (json!([{"value": []}]), "one or more keys"),
        (json!([{"field": ["data"]}]), "it takes a list of"),
        (json!(TOKEN), "it takes a list of"),
    ] {
        let script = copying("motto").with(json!({"secret": marks}));
        script.exits(2).says(complaint).hides(TOKEN);
    }
}

#[test]
fn a_hook_file_marks_fields_for_steps_in_a_chart_and_on_the_command_line() {
    let scratch = Scratch::new();
    let objects = format!(
        "--objects {}",
        scratch.objects(&[config_map("a", json!({}))])
    );
    let step = "{patch: {resource: configmaps, name: a, merge: {data: {motto: open-sesame}}}}";
    let marks = "secret: [{resource: configmaps, field: [data, motto]}]";
    for (marks, is_shown) in [("", true), (marks, false)] {
        let chart = Chart::with_hook(format!("phases: [pre-install]\nsteps: [{step}]\n{marks}"));
        for command in [
            windlass("rehearse install -n shop").input(chart.template("").exits(0).stdout),
            windlass("run steps run -n shop -f").arg(chart.path("hooks/main.yaml")),
        ] {
            let ran = command.words(&objects).exits(0).says("motto");
            assert_eq!(ran.said().contains("open-sesame"), is_shown);
        }
    }
    let chart = Chart::with_hook("{phases: [], steps: [], secret: [{field: [data]}]}");
    chart.template("").exits(1).says("`resource` is missing");
}

#[test]
fn a_result_that_holds_a_secret_is_refused_for_a_config_map() {
    for (result, holder, status) in [
        ("len(token)", "configmap", 0),
        ("'https://api/' + token[:16]", "configmap", 1),
        ("data", "configmap", 1),
        ("random.text(16)", "configmap", 1),
        ("token", "secret", 0),
    ] {
        let said = reading_a_token(&format!("return {{'result': {result}}}"))
            .in_memory(&format!("render script render --into {holder}/link"))
            .exits(status)
            .said();
        assert_eq!(said.contains("store the result in a Secret"), status == 1);
        assert_eq!(said.contains("created"), status == 0, "{said}");
    }
}

#[test]
fn texts_and_keys_are_new_in_each_run_on_objects() {
    let script = Script::main("return [random.text(32), tls.authority('shop')['key'], time.now()]");
    let (first, second) = (script.returns(), script.returns());
    assert!(first[0] != second[0] && first[1] != second[1] && first[2] == second[2]);
}

#[test]
fn a_run_that_meets_too_many_secrets_withholds_its_messages_and_says_so() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise =
        || String::from_iter(std::iter::repeat_with(|| random.alphanumeric()).take(250));
    let many = Value::from_iter((0..2000).map(|key| (format!("k{key}"), noise())));
    let late = json!({"kind": "Secret", "stringData": {"k": TOKEN}});
    let script = Script::main(
        "print('before')\n\
         kube('secrets').get('many')\n\
         token = base64.decode(kube('secrets').get('late')['data']['k'])\n\
         kube('configmaps').patch('a', {'metadata': {'annotations': {'copy': token}}})\n\
         fail(token)",
    )
    .object(config_map(
        "many",
        json!({"kind": "Secret", "stringData": many}),
    ))
    .object(config_map("late", late));
    let recording = script.folder.path("run.jsonl");
    script
        .in_memory(&format!("run script run --record {recording}"))
        .exits(1)
        .says("before")
        .says("more secrets than windlass can remember")
        .says("patch ConfigMap shop/a")
        .says("main.star:6: (withheld")
        .hides(TOKEN);
    assert!(!fs::read_to_string(recording).unwrap().contains(TOKEN));
}

#[test]
fn a_message_of_several_lines_is_printed_as_several_and_none_at_the_margin() {
    Script::main(r"print('one\x1b[2J\r\ndone, with two\n')")
        .exits(0)
        .says("  one\\u{1b}[2J\\r\n  done, with two\ndone, with nothing");
}
