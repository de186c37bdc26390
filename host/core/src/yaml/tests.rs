use proptest::prelude::*;
use serde_json::{Value, json};
use windlass_contract::limits;

use crate::testing::{any_value, seeded};
use crate::yaml::budget::Budget;
use crate::yaml::parse::{documents, from_yaml};
use crate::yaml::to_yaml;

fn read(text: &str) -> Result<Value, String> {
    from_yaml(text, "f.yaml")
        .map(|mut documents| documents.remove(0))
        .map_err(|error| error.to_string())
}

#[test]
fn scalars_mean_what_they_mean_to_helm() {
    let text = "[yes, Off, n, 0755, 0o17, 0x1f, -0b11, 1_000, 09, 1.5, 1e3, .5, ~, 1:30, 2026-01-02, 1.2.3, '1', !!str 1]";
    let meant = json!([
        true,
        false,
        false,
        493,
        15,
        31,
        -3,
        1000,
        9,
        1.5,
        1000,
        0.5,
        null,
        "1:30",
        "2026-01-02",
        "1.2.3",
        "1",
        "1"
    ]);
    assert_eq!(read(text).unwrap(), meant);
    assert_eq!(
        read("{1: a, on: b}").unwrap(),
        json!({"1": "a", "true": "b"})
    );
}

#[test]
fn an_integer_keeps_every_digit_or_is_refused() {
    assert_eq!(read("18446744073709551615").unwrap(), json!(u64::MAX));
    assert!(
        read("a: 18446744073709551616")
            .unwrap_err()
            .starts_with("f.yaml:1:4: the integer does not fit")
    );
}

#[test]
fn of_several_merged_maps_the_first_wins_and_an_override_is_no_repeat() {
    let text = "a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc: {<<: [*a, *b], z: 3}\nd: [{k: 1, k: 2}]";
    let document = documents(text, "", &mut Budget::new(limits::YAML_MEMORY))
        .unwrap()
        .remove(0);
    assert_eq!(document.value["c"], json!({"x": 1, "w": 2, "z": 3}));
    assert_eq!(document.repeated_keys, ["/d/0/k"]);
}

#[test]
fn the_syntax_is_helms() {
    for (text, meant) in [
        ("a: [1,\n2]\n", json!([1, 2])),
        ("a: [\n  \"x\"\n]\n", json!(["x"])),
        ("a:\n  b: {\n    \"c\": 1\n}\n", json!({"b": {"c": 1}})),
        ("a: \"x,\ny\"\n", json!("x, y")),
        ("a: \"b\"# c\n", json!("b")),
        ("a:\t1", json!(1)),
        ("a: |\r\n  x\r\n  y", json!("x\ny")),
        ("\u{feff}a: !own 1", json!("1")),
        ("{a: \"\\0\", }", json!("\0")),
    ] {
        assert_eq!(read(text), Ok(json!({"a": meant})), "{text}");
    }
}

#[test]
fn an_error_has_its_place_and_quotes_nothing() {
    for (text, expected) in [
        (
            "a: 1\nb: \"hunter2\nc: 3\n",
            "f.yaml:4:1: found unexpected end of stream, while scanning a quoted scalar that starts on line 2",
        ),
        ("a: 1\né: hunter2\u{1}", "f.yaml:2:11: control characters"),
        ("a: *hunter2", "f.yaml:1:4: no anchor"),
        ("a: &a 1\nb: &a [*a]", "f.yaml:2:8: no anchor"),
        (
            "{\"a\": 1}\n{\"b\": 2}\n{\"c\": hunter2}",
            "f.yaml:3:7: expected value",
        ),
        (
            "{a: 1,\n b: hunter2]",
            "f.yaml:2:12: did not find expected ',' or '}'",
        ),
        ("{\"a\":\n\"hunter2\\ud83d\"}", "f.yaml:2:"),
        (
            "{}\n[18446744073709551616]",
            "f.yaml:2:22: the integer does not fit",
        ),
    ] {
        let error = read(text).unwrap_err();
        assert!(
            error.starts_with(expected) && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn json_may_be_a_stream_and_hold_surrogate_pairs() {
    let text = r#"{"a": "\ud83d\ude80\/"}

        {"n": [2.0, 1e30, -0.5,1E3], "k": 1, "k": "yes"}[null]"#;
    let found = documents(text, "", &mut Budget::new(limits::YAML_MEMORY)).unwrap();
    let values: Vec<_> = found.iter().map(|it| (it.line, &it.value)).collect();
    assert_eq!(
        values,
        [
            (1, &json!({"a": "🚀/"})),
            (3, &json!({"n": [2, 1e30, -0.5, 1000], "k": "yes"})),
            (3, &json!([null]))
        ]
    );
    assert_eq!(found[1].repeated_keys, ["/k"]);
}

#[test]
fn whatever_takes_memory_counts_against_the_limit() {
    let long = "k".repeat(1000);
    let shapes: [&dyn Fn(usize) -> String; 8] = [
        &|n| format!("[{}1]", "1,".repeat(n * 10)),
        &|n| format!("a: [{}]", "[1],".repeat(n * 10)),
        &|n| "{}".repeat(n),
        &|n| "--- 1\n".repeat(n * 10),
        &|n| format!("a: {}", long.repeat(n)),
        &|n| format!("{long}:\n{}", "  a: 1\n".repeat(n)),
        &|n| format!("{{\"{long}\": {{{}\"a\": 1}}}}", "\"a\": 1,".repeat(n)),
        &|n| format!("%TAG ! {long}\n---\n{}", "- !a []\n".repeat(n)),
    ];
    for shape in shapes {
        let read = |n| documents(&shape(n), "", &mut Budget::new(1 << 20)).map(drop);
        read(100).unwrap();
        let error = read(2000).unwrap_err().to_string();
        assert!(error.ends_with("the limit of 1 MiB"), "{error}");
    }
}

#[test]
fn tag_directives_are_limited() {
    let with = |count| {
        let directives: String = (0..count).map(|n| format!("%TAG !t{n}! x\n")).collect();
        read(&format!("{directives}--- 1"))
    };
    assert_eq!(with(limits::YAML_TAG_DIRECTIVES), Ok(json!(1)));
    assert!(
        with(limits::YAML_TAG_DIRECTIVES + 1)
            .unwrap_err()
            .contains("%TAG")
    );
}

#[test]
fn an_alias_bomb_is_refused() {
    let bomb = |levels: usize| {
        let level = |n: usize| {
            format!(
                "a{n}: &a{n} [{}]\n",
                vec![format!("*a{}", n - 1); 9].join(",")
            )
        };
        format!(
            "a0: &a0 lol\n{}",
            (1..levels).map(level).collect::<String>()
        )
    };
    assert!(read(&bomb(4)).is_ok());
    assert!(
        read(&bomb(12))
            .unwrap_err()
            .contains("aliases expand beyond the limit")
    );
}

#[test]
fn deep_nesting_is_refused() {
    assert!(read(&format!("{}1", "- ".repeat(limits::DEPTH))).is_ok());
    assert!(
        read(&format!("{}1", "- ".repeat(100_000)))
            .unwrap_err()
            .contains("nested deeper")
    );
    assert!(read(&"[".repeat(100_000)).is_err());
    let json = |depth| read(&format!("{}1{}", "[".repeat(depth), "]".repeat(depth)));
    assert!(json(limits::DEPTH).is_ok());
    assert!(json(100_000).unwrap_err().contains("nested deeper"));
}

#[test]
fn what_could_be_another_type_is_quoted() {
    for text in [
        "on",
        "No",
        "y",
        "null",
        "0",
        "0755",
        "1:30",
        "0000:07:00.0",
        "1e3",
        "2026-01-02",
        "a #b",
        "<<",
        "=",
        "",
        "a:",
    ] {
        assert_eq!(to_yaml(&json!(text)), format!("\"{text}\"\n"));
    }
    assert_eq!(
        to_yaml(&json!({"a": [{"b": "20Gi", "c": []}, 1e21]})),
        "a:\n- b: 20Gi\n  c: []\n- 1.0e+21\n"
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_written_is_read_back(value in any_value(), key_length in prop_oneof![Just(1), Just(2000)]) {
        let document = json!({"k".repeat(key_length): value});
        prop_assert_eq!(read(&document.to_string()), Ok(document.clone()));
        prop_assert_eq!(read(&to_yaml(&document)).unwrap(), document);
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "[-a1e.:,?!&*%|>#'\"\\\\{}\\[\\] \t\r\né\u{85}]{0,24}") {
        from_yaml(&text, "").ok();
    }
}
