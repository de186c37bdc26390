//! The JSON Schema that editors use says of a hook file what the library does.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::chart::Chart;
use crate::harness::*;

#[test]
fn the_schema_has_the_keys_that_the_library_knows() {
    let schema = yaml_file("docs/hook-file.schema.json").remove(0);
    let (hook, step) = (
        &schema["properties"],
        &schema["definitions"]["step"]["properties"],
    );
    let mut places = vec![
        (hook, "{unknown: 1}".to_owned()),
        (step, "{phases: [], steps: [{unknown: 1}]}".into()),
        (
            &hook["ledger"]["properties"],
            "{ledger: {unknown: 1}, migrations: []}".into(),
        ),
        (
            &hook["migrations"]["items"]["properties"],
            "{ledger: {name: a}, migrations: [{unknown: 1}]}".into(),
        ),
        (
            &hook["into"]["properties"],
            "{phases: [], guest: steps, task: a, into: {unknown: 1}}".into(),
        ),
        (
            &schema["definitions"]["allow"]["items"]["properties"],
            "{phases: [], steps: [], allow: [{unknown: 1}]}".into(),
        ),
    ];
    for verb in ["delete", "patch", "restart", "wait", "apply", "probe"] {
        places.push((
            &step[verb]["properties"],
            format!("{{phases: [], steps: [{{{verb}: {{unknown: 1}}}}]}}"),
        ));
    }
    let chart = Chart::new();
    for (properties, text) in places {
        chart.file("hooks/main.yaml", &text);
        let said = chart.template("").exits(1).said();
        let (_, known) = said.split_once("; it takes ").expect(&said);
        let known: BTreeSet<&str> = known.lines().next().unwrap().split(", ").collect();
        let described = properties.as_object().unwrap().keys().map(String::as_str);
        assert_eq!(known, described.collect(), "{text}");
    }
}

/// Helm is the validator: the schema is that of a chart's values, and the hook is those values.
#[test]
fn the_schema_takes_the_hooks_that_the_library_takes() {
    let validator = Chart::new();
    let schema = fs::read(root().join("docs/hook-file.schema.json")).unwrap();
    validator.file("values.schema.json", schema);
    let chart = Chart::new();
    chart.file("a.star", "def main(): pass");
    let verdicts = |hook: Value| {
        let path = chart.file("hooks/main.yaml", hook.to_string());
        [validator.template(format!("-f {path}")), chart.template("")]
            .map(|helm| helm.run().status == Some(0))
    };

    let steps = |step: Value| json!({"phases": ["test"], "steps": [step]});
    let delete = steps(json!({"delete": {"resource": "pods", "all": true}}));
    let named = steps(json!({"patch": {"resource": "pods", "name": "a", "merge": {}}}));
    let wait = steps(json!({"wait": {"resource": "pods", "name": "a", "until": "absent"}}));
    let probe = steps(json!({"probe": {"service": "web", "port": 80}}));
    let rule = json!({"resource": "pods", "verbs": ["get"]});
    let script = json!({"phases": [], "script": "a.star", "allow": [rule]});
    let migrations =
        json!({"ledger": {"name": "a"}, "migrations": [{"number": 1, "script": "a.star"}]});
    let not_in = |values: Value| json!([{"field": ["spec", 0], "notIn": values}]);
    for (hook, parent, key, bad, good) in [
        (
            &delete,
            "",
            "phases",
            json!(["later"]),
            json!(["pre-delete"]),
        ),
        (&delete, "", "weight", json!(1.5), json!(-1)),
        (&delete, "", "retries", json!(-1), json!(2)),
        (&delete, "", "timeout", json!("5 minutes"), json!("1m30s")),
        (&delete, "", "ttl", json!("10"), json!("1d")),
        (
            &delete,
            "",
            "pod",
            json!({"containers": []}),
            json!({"spec": {}}),
        ),
        (
            &delete,
            "",
            "resources",
            json!({"limit": {}}),
            json!({"limits": {}}),
        ),
        (
            &delete,
            "/steps/0",
            "onFailure",
            json!("skip"),
            json!("warn"),
        ),
        (&delete, "/steps/0/delete", "all", json!(false), json!(true)),
        (
            &delete,
            "/steps/0/delete",
            "cascade",
            json!(true),
            json!("orphan"),
        ),
        (
            &delete,
            "/steps/0/delete",
            "timeout",
            json!(60),
            json!("1.5h"),
        ),
        (
            &delete,
            "/steps/0/delete",
            "where",
            not_in(json!([])),
            not_in(json!([1])),
        ),
        (
            &named,
            "/steps/0/patch",
            "name",
            json!([]),
            json!(["a", "b"]),
        ),
        (&named, "/steps/0/patch", "all", json!(true), json!(false)),
        (
            &named,
            "/steps/0/patch",
            "merge",
            json!([]),
            json!({"a": 1}),
        ),
        (
            &wait,
            "/steps/0/wait",
            "until",
            json!("ready"),
            json!({"condition": "Ready"}),
        ),
        (
            &script,
            "",
            "into",
            json!({"key": "a"}),
            json!({"secret": "a"}),
        ),
        (
            &probe,
            "/steps/0/probe",
            "port",
            json!(65_536),
            json!("http"),
        ),
        (
            &probe,
            "/steps/0/probe",
            "status",
            json!([]),
            json!([200, 429]),
        ),
        (&probe, "/steps/0/probe", "path", json!("a"), json!("/a?b")),
        (&script, "/allow/0", "verbs", json!("get"), json!(["*"])),
        (
            &script,
            "/allow/0",
            "fields",
            json!("/data"),
            json!(["/data"]),
        ),
        (&migrations, "", "ledger", json!({}), json!({"name": "b"})),
        (&migrations, "/migrations/0", "number", json!(-1), json!(0)),
    ] {
        for (value, is_good) in [(bad, false), (good, true)] {
            let mut hook = hook.clone();
            hook.pointer_mut(parent).unwrap()[key] = value;
            assert_eq!(verdicts(hook.clone()), [is_good; 2], "{hook}");
        }
    }
}
