//! What the format refuses, and what a list of steps is granted. `tests/cases/steps` has what the
//! steps do.

use windlass_sdk::prelude::*;
use windlass_sdk::serde_json;

use crate::filter::Filter;
use crate::node::Node;
use crate::step::needs;
use crate::{placeholders, syntax};

fn input(steps: Value) -> Input {
    let mut input = Input::default();
    (input.release, input.namespace, input.values) =
        ("shop".into(), "tenant".into(), json!({"steps": steps}));
    input
}

/// A list in which the step under test is the second.
fn second(step: Value) -> Input {
    input(json!([{"delete": {"resource": "pods", "all": true}}, step]))
}

/// Checks that `bad` is a usage error that begins as given, and that its twin is accepted.
#[track_caller]
fn check(bad: &Input, good: &Input, refusal: &str) {
    match needs(bad) {
        Err(Failure::Usage(message)) => assert!(
            message.starts_with(refusal),
            "{message:?} is not {refusal:?}"
        ),
        other => panic!("{} gave {other:?}, not {refusal:?}", bad.values),
    }
    assert_eq!(needs(good).err(), None, "{}", good.values);
}

#[test]
fn a_wrong_value_is_refused_by_its_step_and_key() {
    let test = |test: Value| json!([test]);
    for (verb, key, bad, good, complaint) in [
        (
            "delete",
            "resource",
            json!("Secret"),
            json!("secrets"),
            "` must be `plural.group`",
        ),
        (
            "delete",
            "resource",
            json!("*"),
            json!("jobs.batch"),
            "` must be `plural.group`",
        ),
        (
            "delete",
            "resource",
            json!("pods/exec"),
            json!("pods"),
            "` must be `plural.group`",
        ),
        (
            "delete",
            "name",
            json!(null),
            json!("a"),
            "` must be a string, not null",
        ),
        (
            "delete",
            "name",
            json!(7),
            json!("7"),
            "` must be a string, not a number",
        ),
        (
            "delete",
            "name",
            json!(" "),
            json!("system:a"),
            "` is blank",
        ),
        ("delete", "name", json!([]), json!(["a"]), "` is empty"),
        (
            "delete",
            "name",
            json!(["a", ".."]),
            json!(["a", "..."]),
            "[1]` must be a name",
        ),
        (
            "delete",
            "name",
            json!("a%2Fb"),
            json!("a.b"),
            "` must be a name",
        ),
        (
            "delete",
            "name",
            json!("${chart}"),
            json!("$${chart}"),
            "` holds a `${`",
        ),
        (
            "delete",
            "namespace",
            json!(""),
            json!("${namespace}"),
            "` is blank",
        ),
        (
            "delete",
            "namespace",
            json!("a/b"),
            json!("a-b"),
            "` must be a namespace",
        ),
        (
            "delete",
            "optional",
            json!("true"),
            json!(true),
            "` must be true or false, not a string",
        ),
        (
            "delete",
            "wait",
            json!(null),
            json!(false),
            "` must be true or false, not null",
        ),
        (
            "delete",
            "cascade",
            json!("Orphan"),
            json!("orphan"),
            "` must be `background`, `foreground` or `orphan`",
        ),
        (
            "delete",
            "timeout",
            json!(60),
            json!("60s"),
            "` must be a duration",
        ),
        (
            "delete",
            "timeout",
            json!("0m"),
            json!("1m"),
            "` must be above zero",
        ),
        (
            "delete",
            "timeout",
            json!("+1h"),
            json!("1h"),
            "` must be a duration",
        ),
        (
            "wait",
            "timeout",
            json!("1m30"),
            json!("1m30s"),
            "` must be a duration",
        ),
        (
            "wait",
            "until",
            json!("Ready"),
            json!("present"),
            "` must be `absent`, `present`, `rolledOut` or",
        ),
        (
            "wait",
            "until",
            json!("rolledOut"),
            json!("present"),
            "` can be `rolledOut` only for deployments.apps",
        ),
        (
            "patch",
            "subresource",
            json!("exec"),
            json!("status"),
            "` must be `status` or `scale`",
        ),
        (
            "wait",
            "until",
            json!({}),
            json!({"condition": "Ready"}),
            ".condition` is missing",
        ),
        (
            "wait",
            "until",
            json!({"condition": "A", "status": "False"}),
            json!("absent"),
            ".status` is unknown",
        ),
        (
            "patch",
            "merge",
            json!([]),
            json!({"a": null, "b": "", "c": []}),
            "` must be a map, not a list",
        ),
        (
            "patch",
            "merge",
            json!({"a/b": ["${x}"]}),
            json!({"${x}": ["a"]}),
            ".a/b[0]` holds a `${`",
        ),
        (
            "patch",
            "where",
            json!([]),
            test(json!({"field": ["a", 0], "in": [null, ""]})),
            "` is empty",
        ),
    ] {
        let with = |value| {
            let mut body = json!({"resource": "pods", "name": "a"});
            match verb {
                "patch" => body["merge"] = json!({"a": 1}),
                "wait" => body["until"] = json!("absent"),
                _ => {}
            }
            body[key] = value;
            second(json!({verb: body}))
        };
        check(
            &with(bad),
            &with(good),
            &format!("step 2: `{verb}.{key}{complaint}"),
        );
    }
}

#[test]
fn a_wrong_test_is_refused() {
    let with = |test| second(json!({"delete": {"resource": "pods", "all": true, "where": [test]}}));
    for (bad, complaint) in [
        (json!({"in": [1]}), ".field` is missing"),
        (json!({"field": "a.b", "in": [1]}), ".field` must be a list"),
        (json!({"field": [], "in": [1]}), ".field` is empty"),
        (
            json!({"field": ["a", -1], "in": [1]}),
            ".field[1]` must be a map key",
        ),
        (
            json!({"field": ["a.b"], "in": [1]}),
            ".field` names a field that no object has; write `[a, b]`",
        ),
        (json!({"field": ["a"]}), "` must have exactly one of"),
        (
            json!({"field": ["a"], "in": [1], "notIn": [2]}),
            "` must have exactly one of",
        ),
        (json!({"field": ["a"], "notin": [1]}), ".notin` is unknown"),
        (
            json!({"field": ["a"], "notIn": null}),
            ".notIn` must be a list, not null",
        ),
        (json!({"field": ["a"], "notIn": []}), ".notIn` is empty"),
        (
            json!({"field": ["metadata", "name"], "notIn": ["a", ""]}),
            ".notIn[1]` is blank",
        ),
        (
            json!({"field": ["a"], "in": [[1]]}),
            ".in[0]` must be a scalar",
        ),
        (
            json!({"field": ["a"], "numbered": ""}),
            ".numbered` is blank",
        ),
    ] {
        check(
            &with(bad),
            &with(json!({"field": ["a"], "in": [1]})),
            &format!("step 2: `delete.where[0]{complaint}"),
        );
    }
}

#[test]
fn a_wrong_set_of_keys_is_refused() {
    let pods = || json!({"resource": "pods", "selector": "a", "fieldSelector": "b=c", "clusterWide": true});
    for (bad, complaint) in [
        (json!(null), " must be a map, not null"),
        (
            json!({"onFailure": "warn"}),
            " must have exactly one of `delete`, `patch`, `restart`, `wait`, `apply` or `probe`",
        ),
        (
            json!({"delete": pods(), "wait": pods()}),
            " must have exactly one of",
        ),
        (
            json!({"delete": pods(), "timeout": "1s"}),
            ": `timeout` is unknown",
        ),
        (
            json!({"delete": pods(), "onFailure": "ignore"}),
            ": `onFailure` must be `fail` or `warn`",
        ),
        (
            json!({"delete": {"all": true}}),
            ": `delete.resource` is missing",
        ),
        (
            json!({"delete": {"resource": "pods"}}),
            ": `delete` must have exactly one of `name`",
        ),
        (
            json!({"delete": {"resource": "pods", "all": false}}),
            ": `delete` must have exactly one of `name`",
        ),
        (
            json!({"delete": {"resource": "pods", "all": true, "name": "a"}}),
            ": `delete` must have exactly one of",
        ),
        (
            json!({"delete": {"resource": "pods", "all": true, "selector": "a"}}),
            ": `delete` must have exactly one of",
        ),
        (
            json!({"delete": {"resource": "pods", "name": "a", "fieldSelector": "b=c"}}),
            ": `delete` must have exactly",
        ),
        (
            json!({"delete": {"resource": "pods", "all": true, "namespace": "a", "clusterWide": true}}),
            ": `delete.namespace` cannot go with `clusterWide`",
        ),
        (
            json!({"delete": {"resource": "deployments", "all": true, "optional": true}}),
            ": `delete.resource` is `deployments`, which no cluster serves; write `deployments.apps`",
        ),
        (json!({"patch": pods()}), ": `patch.merge` is missing"),
        (
            json!({"patch": {"timeout": "1s"}}),
            ": `patch.timeout` is unknown",
        ),
        (json!({"wait": pods()}), ": `wait.until` is missing"),
        (json!({"apply": {"files": []}}), ": `apply.files` is empty"),
    ] {
        check(
            &second(bad),
            &second(json!({"delete": pods(), "onFailure": "warn"})),
            &format!("step 2{complaint}"),
        );
    }
    check(
        &input(json!(null)),
        &input(json!([])),
        "values: `steps` must be a list, not null",
    );
}

#[test]
fn a_repeated_key_is_refused_outside_merge() {
    let repeating = |pointer: &str| {
        let mut input =
            second(json!({"patch": {"resource": "pods", "name": "a", "merge": {"a": 1}}}));
        input.repeated_keys = vec![pointer.to_owned()];
        input
    };
    for (bad, good, refusal) in [
        ("/steps", "/stepsister", "values: `steps` is repeated"),
        (
            "/steps/1/patch/name",
            "/image/tag",
            "step 2: `patch.name` is repeated",
        ),
        (
            "/steps/1/patch/merge",
            "/steps/1/patch/merge/a",
            "step 2: `patch.merge` is repeated",
        ),
    ] {
        check(&repeating(bad), &repeating(good), refusal);
    }
}

#[test]
fn the_release_must_be_given_and_cannot_add_to_a_selector() {
    let released_as = |release: &str| {
        let mut input =
            second(json!({"delete": {"resource": "pods", "selector": "app in (${release})"}}));
        input.release = release.to_owned();
        input
    };
    check(
        &released_as(""),
        &released_as("a"),
        "step 2: `delete.selector` uses ${release}, which needs --release",
    );
    check(
        &released_as("a,b"),
        &released_as("a.b"),
        "step 2: `delete.selector` can take only",
    );
}

#[test]
fn placeholders_are_replaced_once() {
    let mut input = input(json!([]));
    input.release = "${namespace}".to_owned();
    for (text, replaced) in [
        ("${release}.${namespace}", Some("${namespace}.tenant")),
        ("$${release} $$ $a {b} $", Some("${release} $$ $a {b} $")),
        ("$${${namespace}}", Some("${tenant}")),
        ("${release", None),
        ("${ release }", None),
    ] {
        assert_eq!(
            placeholders::replace(text, &input).ok().as_deref(),
            replaced,
            "{text}"
        );
    }
}

#[test]
fn selectors_follow_the_grammar_of_kubernetes() {
    for (syntax, bad, good) in [
        (syntax::LABEL_SELECTOR, "a=b,", "a=b,c"),
        (syntax::LABEL_SELECTOR, "a, ,b", "a , ! b"),
        (syntax::LABEL_SELECTOR, "=b", "a="),
        (syntax::LABEL_SELECTOR, "a=b c", "a == b"),
        (syntax::LABEL_SELECTOR, "!a=b", "a!=b"),
        (syntax::LABEL_SELECTOR, "a.io/b/c", "a.io/B_c"),
        (
            syntax::LABEL_SELECTOR,
            "a in (b,c",
            "a in (b, c),d notin(e)",
        ),
        (syntax::LABEL_SELECTOR, "a notin ()", "a notin (b)"),
        (syntax::LABEL_SELECTOR, "a>b", "a>1"),
        (syntax::FIELD_SELECTOR, ",", "a.b=c,d!=e,f==g"),
        (syntax::FIELD_SELECTOR, "a", "a="),
        (syntax::FIELD_SELECTOR, "a=b=c", r"a=b\=c"),
        (syntax::FIELD_SELECTOR, r"a=b\\,c", r"a=b\,c"),
        (syntax::FIELD_SELECTOR, r"a=\b", r"a=\\b"),
    ] {
        assert!(syntax.check(bad).is_err(), "{bad}");
        assert_eq!(syntax.check(good), Ok(()), "{good}");
    }
}

#[test]
fn tests_mind_types_and_take_a_missing_field_for_null() {
    let object = json!({"count": 1, "list": ["data-12"], "map": {"0": "x"}});
    for (test, passes) in [
        (json!({"field": ["count"], "in": [2, 1]}), true),
        (json!({"field": ["count"], "in": ["1"]}), false),
        (json!({"field": ["count", "deeper"], "in": [null]}), true),
        (json!({"field": ["list", 1], "notIn": [null]}), false),
        (json!({"field": ["list", "1"], "in": [null]}), true),
        (json!({"field": ["map", 0], "in": [null]}), true),
        (json!({"field": ["map"], "notIn": ["x", null]}), true),
        (json!({"field": ["list", 0], "numbered": "data-"}), true),
        (json!({"field": ["list", 0], "numbered": "data"}), false),
        (json!({"field": ["list", 0], "numbered": "data-12"}), false),
    ] {
        let input = input(json!([test]));
        let filter = Filter::parse(&Node::values(&input).required("steps").unwrap()).unwrap();
        assert_eq!(filter.passes(&object), passes, "{test}");
    }
}

fn described(verb: &str, keys: Value) -> Value {
    let mut body = keys;
    body["resource"] = json!("secrets");
    serde_json::to_value(needs(&input(json!([{verb: body}]))).unwrap()).unwrap()
}

/// A verb in parentheses is allowed on metadata only.
#[test]
fn a_step_is_granted_the_least_that_it_needs() {
    let on = |key| json!([{"field": [key, "name"], "in": [1]}]);
    for (verb, keys, granted) in [
        ("delete", json!({"name": "a", "wait": false}), "delete"),
        ("delete", json!({"name": "a"}), "delete (get) (watch)"),
        ("delete", json!({"selector": "a"}), "delete (list) (watch)"),
        (
            "delete",
            json!({"all": true, "where": on("data"), "wait": false}),
            "delete list get",
        ),
        (
            "patch",
            json!({"name": ["a", "b", "a"], "merge": {}}),
            "patch patch",
        ),
        (
            "patch",
            json!({"name": "a", "where": on("metadata"), "merge": {}}),
            "patch (get)",
        ),
        (
            "wait",
            json!({"name": "a", "until": "present"}),
            "(get) (watch)",
        ),
        (
            "wait",
            json!({"all": true, "until": {"condition": "Ready"}}),
            "watch",
        ),
    ] {
        let needs = described(verb, keys.clone());
        let rules = needs["grant"].as_array().unwrap().iter().map(|rule| {
            assert_eq!(
                (&rule["namespaces"], &rule["labels"]),
                (&json!(["tenant"]), &keys["selector"])
            );
            assert_eq!(rule["names"] == json!([]), keys["name"].is_null());
            let verb = rule["verbs"][0].as_str().unwrap();
            if rule["metadataOnly"] == true {
                format!("({verb})")
            } else {
                verb.to_owned()
            }
        });
        assert_eq!(
            rules.collect::<Vec<_>>().join(" "),
            granted,
            "{verb} {keys}"
        );
    }
}

#[test]
fn waits_and_secret_data_are_stated() {
    assert_eq!(
        described("delete", json!({"name": "a", "timeout": "2m"}))["waitsMs"],
        json!([120_000])
    );
    assert_eq!(
        described("delete", json!({"name": "a"}))["waitsMs"],
        json!([null])
    );
    let patch = described(
        "patch",
        json!({"name": "a", "merge": {"stringData": {"k": "v"}, "type": "Opaque"}}),
    );
    assert_eq!(
        patch["secretValues"],
        json!(["/steps/0/patch/merge/stringData"])
    );
    let tests =
        json!([{"field": ["type"], "in": ["Opaque"]}, {"field": ["data", "k"], "notIn": ["dg=="]}]);
    let delete = described("delete", json!({"name": "a", "where": tests}));
    assert_eq!(
        delete["secretValues"],
        json!(["/steps/0/delete/where/1/notIn"])
    );
}
