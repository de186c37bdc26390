use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};
use windlass_contract::effect::Effect;
use windlass_contract::local::Local;

use crate::local::real;
use crate::local::simulated::Simulated;
use crate::redact::redactor::Redactor;
use crate::validate::check_effect;

fn local(request: Value) -> Local {
    serde_json::from_value(request).unwrap()
}

fn authority() -> Local {
    local(json!({"certificate": {"name": "shop", "days": 1, "isAuthority": true}}))
}

fn signed_by(authority: &Value) -> Local {
    local(
        json!({"certificate": {"name": "a", "days": 1, "dnsNames": ["a"], "signedBy": authority}}),
    )
}

fn really(request: &Local) -> Value {
    json!(real::answer(request).unwrap())
}

#[test]
fn a_random_text_has_its_length_and_every_letter_and_digit() {
    let request = local(json!({"randomText": {"length": 4096}}));
    let text = really(&request);
    assert_ne!(text, really(&request));
    let text = text.as_str().unwrap();
    assert_eq!(text.len(), 4096);
    let characters: BTreeSet<char> = text.chars().collect();
    assert_eq!(characters.len(), 62);
    assert!(characters.iter().all(char::is_ascii_alphanumeric));
}

#[test]
fn in_memory_every_run_gets_the_same_answers_and_no_answer_twice() {
    let run = |mut simulated: Simulated| {
        let text = local(json!({"randomText": {"length": 24}}));
        let mut answer = |request: &Local| json!(simulated.answer(request).unwrap());
        let authority = answer(&authority());
        [answer(&text), answer(&text), answer(&signed_by(&authority))]
    };
    let first = run(Simulated::default());
    assert_eq!(first, run(Simulated::default()));
    assert_ne!(first[0], first[1]);

    let fixed = run(Simulated::with_fixed_serial(0));
    assert_eq!(fixed[0], fixed[1]);
    assert_ne!(fixed[0], run(Simulated::with_fixed_serial(1))[0]);
}

#[test]
fn in_memory_only_a_pause_moves_the_clock() {
    let mut simulated = Simulated::default();
    let mut time = |request| json!(simulated.answer(&request).unwrap())["rfc3339"].clone();
    assert_eq!(time(Local::Now), "2030-01-01T00:00:00Z");
    time(Local::Sleep { ms: 90_000 });
    assert_eq!(time(Local::Now), "2030-01-01T00:01:30Z");
    assert_eq!(time(Local::Sleep { ms: u64::MAX }), "2031-01-01T00:00:00Z");
}

#[test]
fn an_authority_that_no_client_would_accept_is_refused() {
    let (ours, other) = (really(&authority()), really(&authority()));
    let leaf = really(&signed_by(&ours));
    for (wrong, said) in [
        (
            json!({"cert": "LS0t", "key": ours["key"]}),
            "must be decoded first",
        ),
        (
            json!({"cert": ours["cert"], "key": ours["cert"]}),
            "is no RSA",
        ),
        (
            json!({"cert": ours["cert"], "key": other["key"]}),
            "is not the key of",
        ),
        (leaf, "may not sign"),
    ] {
        let error = real::answer(&signed_by(&wrong)).unwrap_err();
        assert!(error.message.contains(said), "{error}");
    }
}

#[test]
fn a_request_past_a_limit_is_invalid() {
    let text = |length: usize| json!({"randomText": {"length": length}});
    let with = |key: &str, value: Value| {
        let mut request = json!({"name": "a", "days": 1, "dnsNames": ["a"]});
        request[key] = value;
        json!({"certificate": request})
    };
    for (wrong, right) in [
        (text(0), text(1)),
        (
            json!({"randomText": {"length": 8, "alphabet": "aa"}}),
            json!({"randomText": {"length": 8, "alphabet": "ab"}}),
        ),
        (
            json!({"randomBytes": {"length": 4097}}),
            json!({"randomBytes": {"length": 4096}}),
        ),
        (with("usages", json!([])), with("usages", json!(["client"]))),
        (text(4097), text(4096)),
        (with("days", json!(0)), with("days", json!(1))),
        (with("days", json!(36_501)), with("days", json!(36_500))),
        (
            with("dnsNames", json!(["a..svc"])),
            with("dnsNames", json!(["*.a.svc"])),
        ),
        (
            with("dnsNames", json!([])),
            with("dnsNames", json!(["Shop"])),
        ),
        (
            with("dnsNames", json!(vec!["a"; 101])),
            with("dnsNames", json!(vec!["a"; 100])),
        ),
        (
            with("ips", json!(["shop"])),
            with("ips", json!(["10.0.0.1", "::1"])),
        ),
    ] {
        assert!(
            check_effect(&Effect::Local(local(wrong.clone()))).is_err(),
            "{wrong}"
        );
        check_effect(&Effect::Local(local(right.clone()))).unwrap();
        really(&local(right));
    }
}

#[test]
fn a_text_or_a_key_is_secret_from_the_moment_that_it_is_made() {
    let mut redactor = Redactor::default();
    let mut made = |request: Local| {
        let answer = real::answer(&request).unwrap();
        let recorded = json!(redactor.answer(&Effect::Local(request), &answer));
        (json!(answer), recorded)
    };
    let (text, recorded_text) = made(local(json!({"randomText": {"length": 24}})));
    let (pair, recorded_pair) = made(authority());
    assert_eq!(recorded_text, "redacted-secret-000001");
    assert_eq!(
        recorded_pair,
        json!({"cert": pair["cert"], "key": "redacted-secret-000002"})
    );

    let mut logged = format!("{text} {}", pair["key"]);
    redactor.text(&mut logged);
    assert_eq!(
        logged,
        r#""redacted-secret-000001" "redacted-secret-000002""#
    );

    let signing = Effect::Local(signed_by(&pair));
    let recorded = json!(Redactor::default().effect(&signing));
    assert_eq!(
        recorded["local"]["certificate"]["signedBy"]["key"],
        "redacted-secret-000001"
    );
}

#[test]
fn each_character_of_an_alphabet_is_as_likely_as_any_other() {
    // A remainder would draw the first 56 of these twice as often as the rest, and so would their repetition.
    let alphabet: Vec<char> = ('\u{100}'..).take(200).collect();
    let repeating = String::from_iter(alphabet.iter().chain(&alphabet[..56]));
    let request = local(json!({"randomText": {"length": 4096, "alphabet": repeating}}));
    let text = json!(Simulated::default().answer(&request).unwrap());
    let drawn: Vec<char> = text.as_str().unwrap().chars().collect();
    assert_eq!(drawn.len(), 4096);
    assert_eq!(BTreeSet::from_iter(&drawn), BTreeSet::from_iter(&alphabet));
    let early = drawn
        .iter()
        .filter(|it| alphabet[..56].contains(it))
        .count();
    assert!(
        (1030..1260).contains(&early),
        "{early} in place of about 1147"
    );
}

#[test]
fn two_names_differ_even_under_a_fixed_serial() {
    let mut simulated = Simulated::with_fixed_serial(0);
    let mut name = || simulated.answer(&Local::NameSuffix).unwrap();
    assert_ne!(name(), name());
}

#[test]
fn a_certificate_ends_with_its_authority_which_then_signs_no_more() {
    let mut simulated = Simulated::default();
    let ours = json!(simulated.answer(&authority()).unwrap());
    let request = local(json!({"certificate": {
        "name": "shop", "days": 90, "dnsNames": ["a"], "ips": ["10.0.0.1", "::1"], "algorithm": "rsa", "signedBy": ours,
    }}));
    let leaf = json!(simulated.answer(&request).unwrap());
    assert_eq!(
        really(&local(json!({"inspect": {"cert": leaf["cert"]}}))),
        json!({
            "notBefore": "2029-12-31T23:55:00Z", "notAfter": "2030-01-02T00:00:00Z", "dnsNames": ["a"],
            "ips": ["10.0.0.1", "::1"], "subject": "CN=shop", "isAuthority": false, "signedBy": null,
        })
    );
    let mut later = simulated.later_by(Duration::from_secs(24 * 60 * 60));
    let error = later.answer(&request).unwrap_err();
    assert!(error.message.contains("expired at 2030-01-02"), "{error}");
}

#[test]
fn only_the_key_that_has_signed_counts_and_not_its_name() {
    let rsa = json!({"name": "shop", "days": 1, "isAuthority": true, "algorithm": "rsa"});
    let all = [authority(), authority(), local(json!({"certificate": rsa}))].map(|it| really(&it));
    let pem = |pair: &Value| pair["cert"].as_str().unwrap().to_owned();
    let verdict = |leaf: &Value, bundle: String| {
        let request = json!({"inspect": {"cert": leaf["cert"], "authorities": bundle}});
        real::answer(&local(request)).map(|contents| json!(contents)["signedBy"] == true)
    };
    for signer in &all {
        let leaf = really(&signed_by(signer));
        for other in &all {
            assert_eq!(verdict(&leaf, pem(other)), Ok(other == signer));
        }
        assert_eq!(verdict(&leaf, all.iter().map(pem).collect()), Ok(true));
        assert_eq!(verdict(&leaf, String::new()), Ok(false));
        verdict(&leaf, "LS0t".into()).unwrap_err();
    }
}
