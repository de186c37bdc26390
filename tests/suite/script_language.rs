//! What a script can say, and how its mistakes are told.

use serde_json::json;

use crate::harness::*;
use crate::script::Script;

#[test]
fn a_mistake_that_can_be_seen_beforehand_is_exit_2_and_writes_nothing() {
    let with = |line: &str| Script::main(format!("kube('configmaps').delete('a')\n{line}"));
    with("print(release)").exits(0).says("ConfigMap shop/a");
    for (line, said) in [
        ("print(relaese)", "`relaese` not found"),
        ("print(1 +)", "Parse error"),
    ] {
        with(line)
            .exits(2)
            .says("main.star:3: ")
            .says(said)
            .hides("ConfigMap shop/a");
    }
    Script::new("def mian(): pass")
        .exits(2)
        .says("main.star: there is no `def main():`");
    Script::new("maps = kube('configmaps')\ndef main(): maps.list()").exits(0);
    Script::new("maps = kube('configmaps').list()\ndef main(): pass")
        .exits(2)
        .says("main.star:1: ")
        .says("move it into main()");
}

#[test]
fn wrong_values_are_refused_by_their_key() {
    Script::main("pass")
        .with(json!({"phases": ["test"]}))
        .exits(0);
    for (values, said) in [
        (json!({"script": null}), "`script` is missing"),
        (json!({"script": "other.star"}), "other.star: "),
        (json!({"files": ["gone.txt"]}), "gone.txt: "),
        (json!({"values": [1]}), "values: values: "),
        (
            json!({"allow": [{"resource": "pods", "verbs": ["get"], "name": ""}]}),
            "`allow[0]`: `name`",
        ),
    ] {
        Script::main("pass").with(values).exits(2).says(said);
    }
}

#[test]
fn an_error_shows_its_file_its_line_and_the_calls() {
    let script = |key: &str| {
        Script::new("load('lib.star', 'change')\ndef each():\n    kube('configmaps').update_all(change)\ndef main():\n    each()")
            .file("lib.star", &format!("def change(map):\n    print(map['data']['{key}'])"))
            .with(json!({"files": ["lib.star"]}))
    };
    script("k").exits(0);
    script("other").exits(1).says(
        "lib.star:2: Key `\"other\"` was not found, for ConfigMap shop/a (called from main.star:3, from main.star:5)",
    );
    Script::main("fail('no', 1)")
        .exits(1)
        .says("main.star:2: no 1");
}

#[test]
fn an_unset_value_never_selects_all() {
    for call in [
        "kube('configmaps', selector = X).delete_all()",
        "kube('configmaps', field_selector = X and 'metadata.name=a').delete_all()",
        "kube('configmaps', namespace = X and 'shop').delete_all()",
        "kube('configmaps').delete(X and 'a')",
        "kube('configmaps').delete_all(where = X and (lambda map: True))",
    ] {
        let with = |value: &str| Script::main(call.replace('X', value));
        with("'app=web'").exits(0).says("ConfigMap shop/a");
        for unset in ["None", "''"] {
            with(unset)
                .exits(1)
                .says("main.star:2: `")
                .hides("ConfigMap shop/a");
        }
    }
    Script::main("kube('configmaps', selector = 'app!=').delete_all()")
        .exits(1)
        .says("no blank term");
}

#[test]
fn a_kind_that_is_not_served_has_no_objects_only_if_it_is_optional() {
    let allow = json!({"allow": [{"resource": "*", "verbs": ["list"]}]});
    let list = |arguments: &str| {
        Script::main(format!("return {{'found': kube({arguments}).list()}}")).with(allow.clone())
    };
    assert_eq!(
        list("'queues.example.org', optional = True").returns(),
        json!({"found": []})
    );
    list("'queues.example.org'")
        .exits(1)
        .says("does not serve queues.example.org");
    list("'deployments', optional = True")
        .exits(1)
        .says("write `deployments.apps`");
    list("'nodes'").exits(1).says("needs `cluster_wide = True`");
}

#[test]
fn a_denied_call_prints_a_rule_that_allows_it() {
    for call in [
        "kube('configmaps').get('a')",
        "kube('configmaps').ensure('b', lambda: {})",
        "kube('configmaps').apply({'metadata': {'name': 'b'}})",
        "kube('configmaps').update('a', lambda map: map['data'].clear())",
        "kube('configmaps', selector = 'app=web').update_all(lambda map: map['data'].clear())",
        "kube('configmaps', cluster_wide = True).touch_all()",
        "kube('configmaps').delete('a')",
        "kube('configmaps', selector = 'app=web').delete_all()",
        "kube('configmaps').wait('a', lambda map: map['data'])",
        "kube('configmaps', namespace = 'other').wait_all('absent')",
    ] {
        let denied = Script::main(call)
            .with(json!({"allow": []}))
            .exits(1)
            .said();
        let (_, rest) = denied.split_once("takes the rule ").expect(&denied);
        let (rule, _) = rest.split_once(" under `allow`").unwrap();
        Script::main(call)
            .with(json!({"allow": yaml(rule)}))
            .exits(0);
    }
}

#[test]
fn a_change_that_is_returned_and_not_made_is_an_error() {
    let update = |change: &str| {
        Script::main(format!(
            "kube('configmaps').update('a', lambda map: {change})"
        ))
    };
    update("map.update({'data': {'k': '2'}})")
        .exits(0)
        .says("ConfigMap shop/a");
    update("{'data': {'k': '2'}}")
        .exits(1)
        .says("edit the object in place");
    update("map.update({'data': map})")
        .exits(1)
        .says("does it hold itself?");
}

#[test]
fn a_selector_holds_for_a_name_too() {
    let with = |selector: &str, call: &str| {
        Script::main(format!(
            "print('got', kube('configmaps', selector = '{selector}').{call} or 'nothing')"
        ))
    };
    for call in ["get('a')", "delete('a')"] {
        with("app=web", call).exits(0).hides("got nothing");
        with("app=db", call).exits(0).says("got nothing");
    }
    with("app=web", "update('a', lambda map: None)").exits(0);
    with("app=db", "update('a', lambda map: None)")
        .exits(1)
        .says("not found");
}

#[test]
fn attempt_goes_on_after_a_failure_and_always_warns() {
    let patch = |name: &str| {
        Script::main(format!(
            "print('then', attempt(lambda: kube('configmaps').patch('{name}', {{}})))"
        ))
    };
    patch("a").exits(0).says("then None").hides("warning");
    patch("b")
        .exits(0)
        .says("then patch configmaps shop/b: not found")
        .says("warning: main.star:2: ");
}

#[test]
fn a_script_reaches_only_its_listed_files() {
    let script = |text: &str| {
        Script::new(text)
            .file("lib/a.star", "A = read('lib/a.txt')")
            .file("lib/a.txt", "listed")
            .file("lib/loop.star", "load('lib/loop.star', B = 'A')\nA = B")
            .file("unlisted.star", "A = 1")
            .with(json!({"files": ["lib/a.star", "lib/a.txt", "lib/loop.star"]}))
    };
    let load = |path: &str| script(&format!("load('{path}', 'A')\ndef main(): return A"));
    assert_eq!(load("lib/a.star").returns(), "listed");
    for path in ["unlisted.star", "lib/../unlisted.star"] {
        load(path)
            .exits(2)
            .says("main.star:1: ")
            .says("is not among `files`");
    }
    load("lib/loop.star").exits(2).says("lead back to it");
    script("def main(): read('unlisted.star')")
        .exits(1)
        .says("is not among `files`");

    let outside = Scratch::new();
    let path = outside.file("a.star", "A = 1");
    load(&path)
        .with(json!({"files": [path]}))
        .exits(2)
        .says("in the folder of --files");
}

#[test]
fn a_runaway_script_ends_at_a_limit_that_is_named() {
    let recurse = |depth: u32| {
        Script::new(format!(
            "def down(n):\n    return n and down(n - 1)\ndef main():\n    down({depth})"
        ))
    };
    recurse(40).exits(0);
    recurse(1_000_000)
        .exits(1)
        .says("main.star:2: the calls nest too deeply");

    let grow = |times: u32| {
        Script::main(format!(
            "text = 'x'\nfor _ in range({times}):\n    text += text"
        ))
    };
    grow(20).exits(0);
    grow(40).exits(1).says("the memory limit of 128 MiB");

    let make = |times: u32| Script::main(format!("for _ in range({times}):\n    random.text(16)"));
    make(100).exits(0);
    make(10_001).exits(1).says("more than 10000 random texts");

    let spin = |times: u32| {
        Script::main(format!(
            "for _ in range({times}):\n    for _ in range({times}):\n        pass"
        ))
    };
    spin(1000).exits(0);
    spin(1_000_000)
        .exits(1)
        .says("instructions between two effects");
}

#[test]
fn the_library_gives_what_the_manual_says() {
    let awkward = json!({"a": [{"b": [1, 2.5, [null]], "c": {}}, []], "on": "no", "1": "1.0", "text": "x: y\n\u{85}é", "": ""});
    let pairs = [
        ("[release, namespace, dry_run]", json!(["", "shop", false])),
        ("base64.decode(base64.encode('é'))", json!("é")),
        ("sha256('')[:8]", json!("e3b0c442")),
        ("json.decode(json.encode(values))", awkward.clone()),
        ("yaml.decode(yaml.encode(values))", awkward.clone()),
        (
            "yaml.encode({'a': [{'b': 1, 'c': 'on'}]})",
            json!("a:\n- b: 1\n  c: \"on\"\n"),
        ),
        ("yaml.encode(1e30)", json!("1.0e+30\n")),
        ("yaml.decode_all('1\\n---\\n2')", json!([1, 2])),
        (
            "[quantity(it) for it in ['10Gi', '1.5k', '700m', '1e3', 2]]",
            json!([10_737_418_240_u64, 1500, 0.7, 1000, 2]),
        ),
        (
            "[time.now(), time.seconds('1970-01-02T00:00:00Z'), time.seconds('2h')]",
            json!(["2030-01-01T00:00:00Z", 86_400, 7200]),
        ),
        (
            "[resources('batch'), resources('example.org'), 'pods' in resources('core')]",
            json!([["cronjobs.batch", "jobs.batch"], [], true]),
        ),
        ("len(random.text(24))", json!(24)),
    ];
    let (expressions, expected): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let mut script = Script::main(format!("return [{}]", expressions.join(", ")));
    script = script.with(json!({"values": awkward}));
    assert_eq!(script.returns(), json!(expected));

    for wrong in [
        "quantity('10GB')",
        "quantity(None)",
        "base64.decode('?')",
        "yaml.decode('1\\n---\\n2')",
        "time.sleep(2)",
    ] {
        Script::main(wrong).exits(1).says("main.star:2: ");
    }
}

#[test]
fn a_float_keeps_its_digits_however_it_becomes_text() {
    let ways = [
        "str(size)",
        "repr(size)",
        "str([(size,)])[2:-3]",
        "str({1: size})[4:-1]",
        "'%s' % size",
        "('%d%%|%r' % (1.0, size))[3:]",
        "('{' + '}').format((size + 1) - (1))",
        "'{0}'.format(*[size])",
        "'{a}'.format(a = size)",
        "'{a}'.format(**{'a': size})",
        "f'{size}'",
        "f'{(size + 1) - (1)!r}'",
    ];
    let script = format!(
        "size = quantity('1Gi') * 1.25 + 0.5\nprint(size, 7 % 4)\nreturn [{}]",
        ways.join(", ")
    );
    let script = Script::main(script);
    let ended = script.in_memory("render script render").exits(0);
    let ended = ended.says("1342177280.5 3");
    assert_eq!(yaml(&ended.stdout)[0], json!(ways.map(|_| "1342177280.5")));

    Script::main("'{}: 02d'.format(3)").exits(0);
    Script::main("'{:02d}'.format(3)")
        .exits(2)
        .says("main.star:2: a format in Starlark has no specifier");
}

#[test]
fn a_script_is_refused_the_slips_that_a_step_is() {
    for (slip, right, complaint) in [
        (
            "kube('deployment.apps', optional = True)",
            "kube('deployments.apps', optional = True)",
            "write `deployments.apps`",
        ),
        (
            "kube('secrets', field_selector = 'type!=')",
            "kube('secrets', field_selector = 'type!=a')",
            "a value after each `!=`",
        ),
        (
            "kube('configmaps').patch('a', {'data': values.get('extra')})",
            "kube('configmaps').patch('a', {'data': {'k': None}})",
            "`data` is None, which would remove all of it",
        ),
        (
            "kube('secrets').delete_all(timeout = '0s')",
            "kube('secrets').delete_all(timeout = '1m30s')",
            "`timeout` must be above zero",
        ),
    ] {
        Script::main(slip).exits(1).says(complaint);
        Script::main(right).exits(0);
    }
}

#[test]
fn an_update_keeps_the_nulls_of_a_custom_resource() {
    let lab = lab::borrow();
    let spec = json!({"probe": null, "web": {"limits": null, "port": 80}});
    let widget = config_map(
        "w",
        json!({"apiVersion": "contract.test/v1", "kind": "Widget", "metadata": {"labels": {"a": "b"}}}),
    );
    let mut created = widget.clone();
    created["spec"] = spec;
    lab.create_all(&[yaml_file("tests/contract/objects.yaml").remove(0), created]);
    let rule = json!({"resource": "widgets.contract.test", "verbs": ["watch", "patch"]});
    Script::new(
        "def move(it):\n  it['spec'] = {'server': it['spec']['web']}\n  it['metadata']['labels']['a'] = None\n\
         def main():\n  kube('widgets.contract.test').update_all(move)",
    )
    .with(json!({"allow": [rule]}))
    .on(&lab)
    .exits(0);
    let stored = lab.get(&lab.path(&widget));
    assert_eq!(
        stored["spec"],
        json!({"server": {"limits": null, "port": 80}})
    );
    assert_eq!(stored["metadata"].get("labels"), None);
}

#[test]
fn a_helper_returns_objects_or_a_value_and_only_reads() {
    let render = |line: &str| Script::main(line).in_memory("render script render").run();
    let object = "{'apiVersion': 'v1', 'kind': 'ConfigMap', 'metadata': {'name': 'b'}}";
    assert_eq!(
        yaml(&render(&format!("return [{object}] * 2")).exited(0).stdout).len(),
        2
    );
    render(&format!("return [{object}, {{}}]"))
        .exited(1)
        .says("item 1 lacks");
    render("pass").exited(1).says("returned nothing");
    render("kube('configmaps').delete('a')")
        .exited(1)
        .says("a helper may only read");
}

#[test]
fn the_sweep_passes_a_password_that_is_made_once_and_finds_one_that_is_made_again() {
    let sweep = |call: &str| {
        let secret =
            "lambda name: {'metadata': {'name': name}, 'stringData': {'k': random.text(24)}}";
        let script = Script::main(format!(
            "secret = {secret}\nfor name in ['x', 'z']:\n    kube('secrets').{call}"
        ));
        let findings = script.folder.path("findings");
        script
            .in_memory("sweep script run")
            .words(format!("--recordings {findings}"))
            .run()
    };
    sweep("ensure(name, lambda: secret(name))").exited(0);
    sweep("apply(secret(name))").exited(1).says("second-run");
}

#[test]
fn only_a_run_that_compiles_the_guest_says_so() {
    let script = Script::main("pass");
    script.exits(0).hides("compiling");
    // The notice comes before the compiler sees the guest, so a large file that is none will do.
    let large = script.folder.file("large.wasm", vec![0; 3 << 20]);
    windlass(format!("inspect {large}"))
        .exits(2)
        .says("compiling the guest");
}
