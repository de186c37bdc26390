//! A script is checked before it runs, also in a branch that it does not take.

use serde_json::json;

use crate::harness::*;
use crate::script::Script;

/// A script that has this on line 6, and never comes there.
fn unreached(line: &str) -> Script {
    Script::new(format!(
        "load('lib.star', 'scale', 'PODS')
def main():
    kube('configmaps').delete('a')
def unused(given):
    maps = kube('configmaps')
    {line}"
    ))
    .file(
        "lib.star",
        "PODS = kube('pods')\ndef scale(name, *, to = 0): pass",
    )
    .with(json!({"files": ["lib.star"]}))
}

/// Each row has a mistake, what is said of it, and the line as it should be.
#[track_caller]
fn refused(rows: &[[&str; 3]]) {
    for [wrong, said, _] in rows {
        unreached(wrong)
            .exits(2)
            .says("main.star:6: ")
            .says(said)
            .hides("ConfigMap shop/a");
    }
    let mended = Vec::from_iter(rows.iter().map(|[_, _, right]| *right));
    unreached(&mended.join("\n    "))
        .exits(0)
        .says("ConfigMap shop/a");
}

#[test]
fn an_unknown_method_is_refused() {
    refused(&[
        [
            "maps.delte('a')",
            "this kube has no `delte`; it has apply, ",
            "maps.delete('a')",
        ],
        ["PODS.items()", "this kube has no `items`", "PODS.list()"],
        [
            "maps.list().keys()",
            "this list has no `keys`",
            "maps.list().pop()",
        ],
        [
            "'a'.append('b')",
            "this string has no `append`",
            "['a'].append('b')",
        ],
        [
            "tls.autority('a')",
            "has no `autority`",
            "tls.authority('a')",
        ],
        [
            "[it.delte('a') for it in given]",
            "no value has a method or a field `delte`",
            "[it.delete('a') for it in given]",
        ],
        [
            "print(lambda it: it.metadata)",
            "is read with `[\"metadata\"]`",
            "print(lambda it: it['metadata'])",
        ],
    ]);
}

#[test]
fn wrong_arguments_are_refused() {
    refused(&[
        [
            "maps.patch('a')",
            "`patch` lacks the argument `merge`",
            "maps.patch('a', {})",
        ],
        [
            "maps.delete('a', 'b')",
            "by position: 2, where it takes 1",
            "maps.delete_all(where = given)",
        ],
        [
            "given.delete('a', wiat = False)",
            "no argument by the name `wiat`; it takes name, ",
            "given.delete('a', wait = False)",
        ],
        [
            "maps.get('a', name = 'b')",
            "gets `name` twice",
            "maps.get(name = 'b')",
        ],
        [
            "random.text('24')",
            "takes `length` as int, and this string is none",
            "random.text(24)",
        ],
        [
            "kube('pods', optional = 'yes')",
            "takes `optional` as bool",
            "kube('pods', optional = True)",
        ],
        [
            "scale('web', 2)",
            "`scale` gets too many",
            "scale('web', to = 2)",
        ],
        ["main(1)", "`main` gets too many", "main()"],
        ["len()", "`len` lacks", "len(given)"],
    ]);
}

#[test]
fn a_bad_format_is_refused() {
    refused(&[
        [
            "'%s/%s' % (given,)",
            "Not enough arguments",
            "'%s/%s' % given",
        ],
        ["'%s' % (1, 2)", "Too many arguments", "'%s' % [1, 2]"],
        [
            "'%02d' % given",
            "Unsupported format character",
            "'%d%%' % given",
        ],
        ["'%d' % 'a'", "the format \"%d\" fails", "'%d' % len('a')"],
        [
            "'{} {}'.format(given)",
            "Not enough parameters",
            "'{} {}'.format(*given)",
        ],
        [
            "'{name}'.format(nmae = given)",
            "the format \"{name}\" fails",
            "'{{{name}}}'.format(name = given)",
        ],
    ]);
}

#[test]
fn a_module_is_checked_too() {
    let with = |method: &str| {
        unreached("pass").file(
            "lib.star",
            &format!("PODS = 1\ndef scale(it): it.{method}()"),
        )
    };
    with("lower").exits(0);
    with("lowr").exits(2).says("lib.star:2: ");
}

#[test]
fn what_may_work_is_not_refused() {
    for lines in [
        "struct(get = len, size = 1).get(1, 2, 3).size",
        "struct(**given).anything",
        "make = struct; make(size = 1).size",
        "tls.later() if hasattr(tls, 'later') else None",
        "maps = {}; maps.items()",
        "[maps.items() for maps in given]; print(lambda maps, len: len(maps.keys(), 2))",
        "time = given; time.upper(); given.encode('a'); given.get('a', 1)",
        "maps.patch(*given); scale(**given)",
        "length = None; length and random.text(length)",
        "dict([], a = 1).update({}, b = 2); sorted([], key = len, reverse = True); max(1, 2, key = abs)",
        "'a'.startswith(('a', 'b')); 'a'.split(None, 1); ', '.join({}); int('1', base = 2); float(1); abs(1.5)",
        "enumerate([], 1); zip([], []); range(1, 2, 3); getattr(given, 'a', None); {}.pop('a', None); fail()",
    ] {
        unreached(lines).exits(0);
    }
}

#[test]
fn every_method_that_starlark_has_is_known() {
    let all =
        "return [name for it in ['', [], {}, set(), kube('pods'), json, tls] for name in dir(it)]";
    let names = Script::main(all).returns();
    let uses = items(&names)
        .iter()
        .map(|name| format!("given.{}", name.as_str().unwrap()));
    unreached(&Vec::from_iter(uses).join("; ")).exits(0);
}
