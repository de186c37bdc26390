//! Misbehaving guests, each stopped with a clear message and with nothing sent, beside a twin that
//! is let through.

use lab::{Fate, Proxy, Request};
use serde_json::{Value, json};

use crate::harness::*;

fn task(name: &str) -> Program {
    windlass(format!("run {} {name}", *TEST_GUEST))
}

#[test]
fn a_runaway_guest_is_stopped_at_a_stated_limit() {
    for (name, harmless, said) in [
        (
            "spin",
            1_000_000,
            "past the limit of 5000000000 instructions",
        ),
        ("hog", 64, "past the memory limit of 128 MiB"),
        ("recurse", 1000, "past the stack limit"),
        ("flood", 1000, "logged past the limit"),
        ("panic", 0, "the amount is too high"),
    ] {
        task(name).exits(1).says("the guest was stopped").says(said);
        task(name)
            .words(format!("--set amount={harmless}"))
            .exits(0);
    }
}

#[test]
fn a_guests_text_cannot_drive_the_terminal_or_forge_a_line() {
    let say = || {
        task("say")
            .arg("--set-json")
            .arg(r#"text="é\u001b[2J\u009b\u202e\r\ndone""#)
    };
    say()
        .exits(0)
        .says("  é\\u{1b}[2J\\u{9b}\\u{202e}\\r\n  done\n");
    let json = say()
        .words("-o json")
        .exits(0)
        .hides("\u{1b}")
        .hides("\u{9b}")
        .hides("\u{202e}");
    assert_eq!(
        json.events()[1]["message"],
        "é\u{1b}[2J\u{9b}\u{202e}\r\ndone"
    );
}

#[test]
fn a_component_that_is_no_guest_of_this_version_is_refused() {
    let scratch = Scratch::new();
    for (text, said) in [
        (
            r#"(component (import "wasi:cli/environment@0.2.0" (instance (export "f" (func)))))"#,
            "a guest has no WASI",
        ),
        (
            r#"(component (import "windlass:guest/host@2.0.0" (instance)))"#,
            "built for windlass:guest@2.0.0",
        ),
        ("(component)", "does not export windlass:guest/tasks@1.0.0"),
        ("(module)", "a core module"),
    ] {
        windlass(format!(
            "inspect {}",
            scratch.file("guest.wasm", wat::parse_str(text).unwrap())
        ))
        .exits(2)
        .says(said);
    }
    windlass(format!("inspect {}", *TEST_GUEST))
        .exits(0)
        .says("hook spin");
}

#[test]
fn nothing_outside_the_grant_is_sent() {
    let lab = lab::borrow();
    let scratch = Scratch::new();
    let web = json!({"metadata": {"labels": {"app": "web"}}});
    lab.create_all(&[
        config_map("a", web.clone()),
        config_map("unlabelled", json!({})),
    ]);
    let rules = json!([
        {"verbs": ["get"], "resource": "configmaps", "namespaces": ["shop"]},
        {"verbs": ["list", "patch", "create"], "resource": "configmaps", "namespaces": ["shop"], "labels": "app=web", "fields": ["/data/ok"]},
    ]);
    let sent = |effect: &Value| {
        let proxy = Proxy::start(&lab, |_| Fate::Forward);
        let batches = json!([[{"get": map("a")}, {"get": map("unlabelled")}], [effect]]);
        let ended = scratch
            .raw(Some(rules.clone()), batches)
            .arg(scratch.no_ceiling())
            .on(&proxy.kubeconfig)
            .exits(0);
        let requests = proxy
            .requests()
            .iter()
            .filter(|request| request.verb != "discover")
            .count();
        (ended.answers().remove(2), requests - 2)
    };
    let patches = |key: &str| {
        let body = json!({"data": {key: "1"}});
        [
            json!({"merge": body}),
            json!({"jsonPatch": [{"op": "add", "path": format!("/data/{key}"), "value": "1"}]}),
            json!({"apply": body}),
        ]
    };
    let list = |labels| json!({"list": {"of": {"resource": "configmaps", "namespace": "shop", "labels": labels}}});

    for effect in patches("ok")
        .map(|action| write(map("a"), action))
        .into_iter()
        .chain([list(Some("app=web"))])
    {
        let (answer, requests) = sent(&effect);
        assert!(
            answer.get("ok").is_some() && requests == 1,
            "{effect}: {answer}"
        );
    }
    let others = [
        (json!({"get": map("../secrets/x")}), "is no object name"),
        (
            json!({"get": {"resource": "configmaps", "namespace": "kube-system", "name": "a"}}),
            "no rule to get configmaps kube-system/a",
        ),
        (
            write(map("unlabelled"), json!({"merge": {"data": {"ok": "1"}}})),
            "this one does not match",
        ),
        (
            write(map("unseen"), json!({"merge": {"data": {"ok": "1"}}})),
            "no answer has shown this one",
        ),
        (
            write(map("a"), json!({"merge": {"data": null}})),
            "/data is outside the task's grant",
        ),
        (
            write(map("a"), json!({"delete": "Background"})),
            "no rule to delete",
        ),
        (
            write(map("test-version"), json!({"merge": {"data": {"ok": "1"}}})),
            "only the host writes the ledger",
        ),
        (list(None), "does not select on that"),
    ];
    for (effect, said) in patches("other")
        .map(|action| {
            (
                write(map("a"), action),
                "/data/other is outside the task's grant",
            )
        })
        .into_iter()
        .chain(others)
    {
        let (answer, requests) = sent(&effect);
        assert!(
            answer["message"]
                .as_str()
                .is_some_and(|message| message.contains(said))
                && requests == 0,
            "{effect}: {answer}"
        );
    }
}

#[test]
fn a_helper_cannot_write_and_a_swallowed_denial_is_not_clean() {
    let scratch = Scratch::new();
    let objects = scratch.objects(&[config_map("a", json!({}))]);
    let batches = json!([[write(map("a"), json!({"delete": "Background"}))]]);
    let run = |command, task| {
        scratch
            .raw_task(command, task, None, batches.clone())
            .words(format!("--objects {objects}"))
            .exits(0)
    };
    let helper = run("render", "raw-helper")
        .says("a helper may only read")
        .hides("\"diff\"");
    let finished = helper.events().pop().unwrap();
    assert_eq!(items(&finished["warnings"]).len(), 1);
    run("run", "raw").says("\"deleted\"");
}

#[test]
fn a_flood_of_denied_requests_counts_against_the_log() {
    let scratch = Scratch::new();
    let denied = |times| {
        scratch.raw(
            Some(json!([])),
            json!([vec![json!({"get": map("a")}); times]]),
        )
    };
    denied(50_001)
        .exits(1)
        .says("logged past the limit")
        .hides("\"event\":\"info\"");
    denied(10).exits(0);
}

#[test]
fn a_guest_from_elsewhere_stays_under_its_ceiling() {
    let lab = lab::borrow();
    let scratch = Scratch::new();
    lab.namespace("shop");
    let proxy = Proxy::start(&lab, |_| Fate::Forward);
    let scopes = [
        ("configmaps", "shop"),
        ("configmaps", "default"),
        ("secrets", "shop"),
    ];
    let lists =
        scopes.map(|(resource, namespace)| json!({"list": {"of": {"resource": resource, "namespace": namespace}}}));
    let rules = json!([{"verbs": ["list"], "resource": "secrets", "namespaces": ["shop"]}, {"verbs": ["list"], "resource": "configmaps"}]);
    let run = || {
        scratch
            .raw(Some(rules.clone()), json!([lists]))
            .on(&proxy.kubeconfig)
    };
    assert_eq!(
        run().exits(0).says("--allow").reasons(),
        ["ok", "Denied", "Denied"]
    );
    assert!(
        !proxy.requests().iter().any(
            |request: &Request| request.resource == "secrets" || request.namespace == "default"
        )
    );

    let printed = windlass(format!(
        "rbac {} raw -n shop -f {}",
        *TEST_GUEST,
        scratch.path("raw.json")
    ))
    .exits(0);
    assert_eq!(
        run()
            .words(format!(
                "--allow {}",
                scratch.file("rbac.yaml", printed.stdout)
            ))
            .exits(0)
            .reasons(),
        ["ok"; 3]
    );
}

#[test]
fn no_path_leaves_the_granted_folder() {
    let scratch = Scratch::new();
    let outside = scratch.file("outside.txt", "private");
    scratch.file("files/inside.txt", "granted");
    for (link, target) in [
        ("near", "inside.txt"),
        ("far", "../outside.txt"),
        ("absolute", &outside),
    ] {
        std::os::unix::fs::symlink(target, scratch.path(&format!("files/{link}"))).unwrap();
    }
    let read = |path: &str| windlass(format!("render {} read --set path={path}", *TEST_GUEST));
    let granted = |path: &str| read(path).words(format!("--files {}", scratch.path("files")));
    for path in ["inside.txt", "near"] {
        granted(path).exits(0).says("granted");
    }
    for path in ["../outside.txt", &outside, "far", "absolute"] {
        granted(path)
            .exits(2)
            .says("outside of the filesystem")
            .hides("private");
    }
    read("Cargo.toml").exits(2).says("pass --files");
}

#[test]
fn a_task_that_requires_what_the_host_lacks_is_refused_before_any_effect() {
    let scratch = Scratch::new();
    let run = |needs: Value| {
        let values = json!({"needs": needs, "batches": [[write(map("a"), json!({"delete": "Background"}))]]});
        let values = scratch.file("values.json", values.to_string());
        let objects = scratch.objects(&[config_map("a", json!({}))]);
        windlass(format!(
            "run {} raw -n shop -f {values} --objects {objects}",
            *TEST_GUEST
        ))
    };
    let grant = json!([{"verbs": ["delete"], "resource": "configmaps"}]);
    run(json!({"requires": ["write"], "grant": grant}))
        .exits(0)
        .says("deleted");
    // A newer guest's rules may be past this host too, which must not hide the cause.
    for grant in [grant.clone(), json!([{"verbs": ["teleport"]}])] {
        run(json!({"requires": ["teleport"], "grant": grant}))
            .exits(2)
            .says("requires \"teleport\"")
            .hides("deleted");
    }
}
