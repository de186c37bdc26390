//! What `init` does about a chart's schema and image. Helm decides what a schema allows.

use std::fs;

use serde_json::{Value, json};

use crate::chart::{Chart, HELMS};
use crate::harness::*;

const HOOK: &str =
    "phases: [post-delete]\nsteps: [{delete: {resource: configmaps, name: leader}}]\n";
const SCHEMA: &str = "values.schema.json";

fn chart_with(schema: impl AsRef<[u8]>) -> Chart {
    let chart = Chart::with_hook(HOOK);
    chart.file(SCHEMA, schema);
    chart
}

fn init(chart: &Chart, flags: &str) -> Ended {
    windlass(format!("init {} {flags}", chart.path("")).trim()).exits(0)
}

fn schema_of(chart: &Chart) -> String {
    fs::read_to_string(chart.path(SCHEMA)).unwrap()
}

fn closed() -> Value {
    json!({"additionalProperties": false, "properties": {"replicas": {"type": "integer"}}})
}

#[test]
fn a_closed_schema_takes_the_settings_and_still_no_other_key() {
    for schema in [
        closed(),
        json!({"additionalProperties": false}),
        json!({"additionalProperties": {"type": "integer"}, "properties": {}}),
        json!({"$ref": "#/$defs/helm~1all%20values", "$defs": {"helm/all values": closed()}}),
        json!({"allOf": [closed(), {"$ref": "#/definitions/a"}], "definitions": {"a": closed()}}),
        json!({"anyOf": [closed()], "if": {"type": "object"}, "then": closed()}),
        json!({"$schema": "https://json-schema.org/draft/2020-12/schema", "unevaluatedProperties": false}),
    ] {
        let chart = chart_with(schema.to_string());
        let mirror = "--set windlass.image.registry=mirror.test";
        chart.template(mirror).exits(1).says("schema");
        init(&chart, "").says("Added `windlass` to");
        chart.template(mirror).exits(0).says("mirror.test/");
        chart.template("--set other=a").exits(1).says("schema");

        let opened = schema_of(&chart);
        init(&chart, "").hides("Added");
        assert_eq!(schema_of(&chart), opened);
    }
}

#[test]
fn a_closed_global_is_opened_unless_the_chart_has_a_key_of_its_own() {
    let schema = json!({
        "additionalProperties": false,
        "properties": {"global": {"$ref": "#/definitions/global"}},
        "definitions": {"global": closed()},
    });
    let chart = chart_with(schema.to_string());
    init(&chart, "").says("Added `windlass` and `global.windlass` to");
    for helm in HELMS {
        let set = "--set global.windlass.image.tag=7,windlass.image.tag=8";
        chart
            .helm(helm, format!("template demo ./shop {set}"))
            .exits(0);
    }

    chart.file(SCHEMA, schema.to_string());
    init(&chart, "--settings _own").says("Added `_own` to");
    chart.template("--set _own.image.tag=7").exits(0);
    for key in ["windlass", "global.windlass", "global._own"] {
        chart
            .template(format!("--set {key}.image.tag=7"))
            .exits(1)
            .says("schema");
    }
}

#[test]
fn every_other_byte_of_the_schema_stays() {
    let pretty = "{\n\t\"title\": \"é \\u00e9 {\",\n\t\"properties\": {\n\t\t\"a\": {\"maximum\": 1.50e3}\n\t},\n\t\"additionalProperties\": false\n}";
    let windows = format!("\u{feff}{}\r\n", pretty.replace('\n', "\r\n"));
    for (text, ending) in [(pretty, "\n"), (&windows, "\r\n")] {
        let chart = chart_with(text);
        init(&chart, "");
        let opened = schema_of(&chart);
        let mut lines: Vec<&str> = opened.split_inclusive('\n').collect();
        let added = lines.remove(3);
        assert!(added.starts_with("\t\t\"windlass\": {"), "{opened}");
        assert!(added.ends_with(&format!("}},{ending}")), "{opened}");
        assert_eq!(lines.concat(), text);
        chart.template("--set windlass.image.tag=7").exits(0);
    }
}

#[test]
fn a_schema_that_is_open_or_names_the_key_is_left_alone() {
    for schema in [
        json!(true),
        json!({"$ref": "#"}),
        json!({"additionalProperties": true, "properties": {"other": closed()}}),
        json!({"additionalProperties": false, "properties": {"windlass": false}}),
        json!({"not": closed()}),
    ] {
        let chart = chart_with(schema.to_string());
        init(&chart, "").hides(SCHEMA);
        assert_eq!(schema_of(&chart), schema.to_string());
    }
}

#[test]
fn a_schema_that_cannot_be_opened_is_named_with_the_cause() {
    for (schema, cause) in [
        ("{\n\"additionalProperties\": false,}", "line 2"),
        (
            r#"{"$ref": "other.json#/a"}"#,
            "other.json#/a was not followed",
        ),
        (r#"{"propertyNames": {"enum": ["a"]}}"#, "propertyNames"),
    ] {
        let chart = chart_with(schema);
        init(&chart, "").says(SCHEMA).says(cause);
        assert_eq!(schema_of(&chart), schema);
    }
}

#[test]
fn with_no_image_init_says_that_the_hooks_cannot_start() {
    let chart = Chart::with_hook(HOOK);
    init(&chart, "").says("cannot start").says("windlass image");
    chart.file(
        "values.yaml",
        "windlass: {image: {repository: tools/windlass}}",
    );
    init(&chart, "").hides("cannot start");
    init(&chart, "--settings _own").says("cannot start");
    init(&chart, "--image example.org/windlass:1").hides("cannot start");
    init(&chart, "").hides("cannot start");
}
