use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use proptest::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::scope::Scope;
use windlass_contract::write::{Action, Write};

use crate::outcome::Output;
use crate::record::format::Line;
use crate::redact::placeholder::{Wildcards, stands_for};
use crate::redact::redactor::Redactor;
use crate::testing::seeded;

/// A redactor that has seen a Secret with this value, and that Secret as it would be recorded.
fn after_reading(secret: &str) -> (Redactor, Value) {
    let mut redactor = Redactor::default();
    let get = Effect::Get(Scope::object("secrets", "shop", "db"));
    redactor.effect(&get);
    let read =
        json!({"metadata": {"name": "db"}, "data": {"password": BASE64_STANDARD.encode(secret)}});
    let recorded = json!(redactor.answer(&get, &Answer::Object(read)));
    (redactor, recorded)
}

fn using(name: &str, secret: &str) -> Effect {
    let data = json!({"plain": secret, "url": format!("db://admin:{secret}@host"), "encoded": BASE64_STANDARD.encode(secret)});
    Effect::Write(Write::new(
        Scope::object("configmaps", "shop", name),
        Action::Merge(json!({"data": data})),
    ))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_secret_is_replaced_wherever_it_recurs(secret in "[A-Z]\\PC{7,30}[A-Z]") {
        let (mut redactor, read) = after_reading(&secret);
        let mut line = format!("cannot log in with {secret}, {} or {}", BASE64_STANDARD.encode(&secret), json!(secret));
        redactor.text(&mut line);
        let recorded = json!([read, redactor.effect(&using("a", &secret)), line]).to_string();
        let quoted = json!(secret).to_string();
        for form in [&quoted[1..quoted.len() - 1], &BASE64_STANDARD.encode(&secret)] {
            prop_assert!(!recorded.contains(form), "{recorded}");
        }
    }

    /// This is what lets a redacted recording replay.
    #[test]
    fn a_guest_that_is_given_the_placeholder_asks_for_what_was_recorded(secret in "[A-Z]\\PC{7,30}[A-Z]") {
        let (mut live, read) = after_reading(&secret);
        let placeholder = String::from_utf8(BASE64_STANDARD.decode(read["data"]["password"].as_str().unwrap())?)?;
        let (mut replaying, read_again) = after_reading(&placeholder);
        prop_assert_eq!(read, read_again);
        let (then, now) = (using("a", &secret), using("a", &placeholder));
        prop_assert_eq!(live.effect(&then), replaying.effect(&now));
    }
}

#[test]
fn a_short_secret_leaves_an_innocent_name_alone() {
    let (mut redactor, read) = after_reading("postgres");
    assert_ne!(read["data"]["password"], BASE64_STANDARD.encode("postgres"));
    let recorded = json!(redactor.effect(&using("postgres", "postgres")));
    assert_eq!(recorded["write"]["to"]["name"], "postgres");
    assert_eq!(
        recorded["write"]["action"]["merge"]["data"]["plain"],
        "redacted-secret-000001"
    );
}

#[test]
fn a_secret_that_is_written_is_concealed_in_every_kind_of_write() {
    let body = json!({"stringData": {"k": "hunter2"}});
    let operations = json!([{"op": "add", "path": "/stringData/k", "value": "hunter2"}]);
    for action in [
        Action::Create(body.clone()),
        Action::Merge(body.clone()),
        Action::Apply(body),
        Action::JsonPatch(operations),
    ] {
        let reveals = |resource| {
            let effect = Effect::Write(Write::new(
                Scope::object(resource, "shop", "db"),
                action.clone(),
            ));
            json!(Redactor::default().effect(&effect))
                .to_string()
                .contains("hunter2")
        };
        assert!(!reveals("secrets") && reveals("configmaps"));
    }
}

#[test]
fn a_value_that_a_wait_compares_with_a_secrets_data_is_concealed() {
    for test in [
        json!({"in": {"field": ["data", "k"], "values": ["hunter22"]}}),
        json!({"numbered": {"field": ["data", "k"], "prefix": "hunter22"}}),
    ] {
        let reveals = |resource: &str| {
            let target = json!({"of": {"resource": resource}, "until": {"present": [test]}});
            let wait =
                serde_json::from_value(json!({"wait": {"timeoutMs": 1, "targets": [target]}}))
                    .unwrap();
            json!(Redactor::default().effect(&wait))
                .to_string()
                .contains("hunter22")
        };
        assert!(!reveals("secrets") && reveals("configmaps"));
    }
}

#[test]
fn only_the_placeholders_in_a_text_stand_for_anything() {
    let redacted = format!(
        "pg://u:redacted-secret-000001@prod key={}!",
        BASE64_STANDARD.encode("redacted-secret-000002")
    );
    let fits = |given: &str| stands_for(&redacted, &given.into(), Wildcards::All);
    assert!(fits("pg://u:hunter2@prod key=YWJj!"));
    assert!(!fits("pg://u:hunter2@other key=YWJj!") && !fits("pg://u:hunter2@prod key=YWJj?"));
}

const TOKEN: &str = "Kd83hfLq02mZpX71vNbT5wRy9cUe46aSgJ1oMi7BtYn30xQlFs82DkWz5HuPr6Ve";
const PART: &str = "redacted-secret-000000";

fn said(redactor: &Redactor, message: &str) -> String {
    let mut message = message.to_owned();
    redactor.text(&mut message);
    message
}

/// An object as a recording holds it once it has been read.
fn recorded(redactor: &mut Redactor, resource: &str, object: Value) -> Value {
    let get = Effect::Get(Scope::object(resource, "shop", "a"));
    let read = Answer::Object(object);
    let mut line = Line::Answer {
        id: 1,
        ms: 0,
        value: redactor.answer(&get, &read),
        warnings: Vec::new(),
    };
    redactor.withhold_in(&mut line);
    redactor.scrub_line(&mut line);
    json!(line)["answer"]["value"].take()
}

/// Base64 that is the same for the same seed, and shares nothing with that of another.
fn noise(seed: usize, bytes: usize) -> String {
    let blocks = (0..bytes / 32).flat_map(|block| Sha256::digest(format!("{seed} {block}")));
    BASE64_STANDARD.encode(Vec::from_iter(blocks))
}

fn private_key(seed: usize) -> String {
    let body = noise(seed, 1216);
    format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n")
}

#[test]
fn every_slice_of_a_secret_is_replaced_plain_or_in_base64() {
    let (redactor, _) = after_reading(TOKEN);
    for (text, length) in [(TOKEN.to_owned(), 8), (BASE64_STANDARD.encode(TOKEN), 14)] {
        for start in 0..text.len() - length - 2 {
            let message = format!("no key `{}` here", &text[start..start + length]);
            assert_eq!(said(&redactor, &message), format!("no key `{PART}` here"));
        }
    }
}

#[test]
fn a_secret_is_replaced_however_it_is_escaped() {
    let (redactor, _) = after_reading("ü\"a\\b\t😀/c");
    for spelling in [
        r#"\xfc\"a\\b\t\U0001f600/c"#,
        r#"\u00fc\"a\\b\t\ud83d\ude00\/c"#,
        r#"\u{fc}\"a\\b\t\u{1f600}/c"#,
        r#"ü\\\"a\\\\b\\t😀/c"#,
        "%C3%BC%22a%5Cb%09%F0%9F%98%80%2Fc",
    ] {
        let scrubbed = said(&redactor, &format!(r"a\n[{spelling}]"));
        assert_eq!(scrubbed, r"a\n[redacted-secret-000001]", "{spelling}");
    }
}

#[test]
fn base64_that_holds_a_secret_among_other_things_is_replaced_with_its_padding() {
    let header = format!("Basic {}", BASE64_STANDARD.encode("you:hunter2"));
    assert_eq!(
        said(&after_reading("hunter2").0, &header),
        format!("Basic {PART}")
    );
    assert_eq!(said(&after_reading("hunter3").0, &header), header);
}

#[test]
fn a_string_that_an_error_has_shortened_is_dropped_once_there_are_secrets() {
    let message = r#"got dict (repr: {"user": "Kd8<<...>>6Ve", "b": 1})"#;
    assert_eq!(said(&Redactor::default(), message), message);
    let scrubbed = format!(r#"got dict (repr: {{"user": "{PART}", "b": 1}})"#);
    assert_eq!(said(&after_reading(TOKEN).0, message), scrubbed);
}

#[test]
fn a_value_within_a_secret_is_secret_and_its_key_is_not() {
    let login = BASE64_STANDARD.encode("robot:sw0rdfish");
    for file in [
        "database:\n  motto: sw0rdfish\n",
        "database: {motto: \"sw\\u0030rdfish\"} # it is YAML\n",
        r#"{"database": [{"motto": "sw0rdfish"}]}"#,
        "export database='sw0rdfish'\nother=1\n",
        "[database]\nmotto = sw0rdfish\n",
        "database:5432:shop:robot:sw0rdfish",
        "pg://robot:sw%30rdfish@database/shop",
        "host=db.shop.svc password=sw0rdfish",
        &format!(r#"{{"database": {{"auth": "{login}"}}}}"#),
    ] {
        let scrubbed = said(&after_reading(file).0, "database refuses sw0rdfish");
        assert_eq!(scrubbed, format!("database refuses {PART}"), "{file}");
    }
}

#[test]
fn what_an_innocent_text_shares_with_a_secret_stays() {
    for (secret, message) in [
        ("my-password-1", "the key password is missing"),
        ("password", "the key password is missing"),
        (
            "pg://u:hunter22@db.shop.svc.cluster.local/x",
            "web.shop.svc.cluster.local",
        ),
        ("kind: Config\napiVersion: v1\n", "it has no apiVersion"),
        (
            r#"{"kind": "Secret", "metadata": {"name": "login"}}"#,
            "create Secret shop/login",
        ),
        ("secret-000", "redacted-secret-000007"),
    ] {
        assert_eq!(said(&after_reading(secret).0, message), message);
    }
}

#[test]
fn a_part_that_the_guest_writes_is_replaced_also_when_it_comes_back() {
    let (mut redactor, _) = after_reading(TOKEN);
    let hint = |text: &str| json!({"metadata": {"annotations": {"hint": text}}});
    let patch = Action::Merge(hint(&TOKEN[30..42]));
    let write = Effect::Write(Write::new(Scope::object("pods", "shop", "a"), patch));
    assert_eq!(
        json!(redactor.effect(&write))["write"]["action"]["merge"],
        hint(PART)
    );
    assert_eq!(
        recorded(&mut redactor, "pods", hint(&TOKEN[30..42])),
        hint(PART)
    );
}

#[test]
fn a_value_that_is_named_like_a_credential_is_concealed() {
    let keys = "password adminPassword DB_PASS PGPASSWORD passwd passphrase password2 passwordHash \
                token auth-token apiKey API_KEY secretKey secretAccessKey client_secret privateKey \
                client-key-data SECRET_KEY_BASE privateKeyPem passwordOld password_confirmation";
    let mut specs = vec![
        json!({"passwords": {"alice": "hunter"}}),
        json!({"tokens": ["hunter"]}),
        json!({"credentials": {"admin": "hunter"}}),
        json!({"password": {"value": "hunter"}}),
        json!({"secret": "hunter #2!"}),
        json!({"passwords": {"support": "hunter", "appUser": "hunter"}}),
        json!({"credentials": {"key": "hunter"}}),
        json!({"env": [{"name": "DB_PASSWORD_PROD", "value": "hunter-two"}]}),
        json!({"env": [{"name": "WEBHOOK_SECRET", "value": "hunter-two"}]}),
        json!({"settings": [{"key": "DB_PASSWORD", "value": "hunter"}]}),
        json!({"args": ["--password", "hunter"]}),
        json!({"pem": "Bag Attributes\n-----BEGIN PRIVATE KEY-----\nhunter"}),
        json!({"url": "pg://shop:hunter@db/shop"}),
        json!({"args": ["--db-password=hunter"]}),
        json!({"app.yaml": "db:\n  password: hunter # keep\n"}),
        json!({"app.env": "A=1\nDB_PASSWORD=hunter\n"}),
        json!({"app.env": "A=1\nDB_PASSWORD=hunter(two\n"}),
        json!({"app.env": "A=1\nDB_PASSWORD_PROD=hunter-two\n"}),
        json!({"DB_PASSWORD_PROD": "hunter-two", "OAUTH_SECRET": "hunter-three"}),
        json!({"args": ["--password={7hunter8Xq8v"]}),
        json!({"url": "pg://shop:%40hunter@db/shop"}),
        json!({"url": "pg://shop:a/hunter@db/shop"}),
        json!({"dsn": "shop:hunter@tcp(db)/shop"}),
        json!({"args": ["curl -H 'Authorization: Bearer 7hunter8Xq8v' http://db"]}),
        json!({"pem": "-----BEGIN PRIVATE KEY-----\nhunter\n-----END PRIVATE KEY-----"}),
        json!({"objects": [{"kind": "Secret", "stringData": {"k": "hunter"}}]}),
    ];
    for key in keys.split_whitespace() {
        specs.extend([
            json!({key: "hunter"}),
            json!({"env": [{"name": key, "value": "hunter"}]}),
        ]);
    }
    for spec in specs {
        let once = recorded(&mut Redactor::default(), "apps", json!({"spec": spec}));
        assert!(!once.to_string().contains("hunter"), "{once}");
        assert_eq!(
            recorded(&mut Redactor::default(), "apps", once.clone()),
            once
        );
    }
}

#[test]
fn a_field_that_only_refers_to_a_credential_stays() {
    let object = json!({
        "metadata": {
            "labels": {"token": "web-1"},
            "annotations": {"checksum/secret": "9f86d081884c7d65", "inject-from-secret": "shop/web-tls"},
        },
        "spec": {
            "secretName": "web-tls", "existingSecret": "web-login", "passwordSecret": "web-login",
            "secret": "web-login", "imagePullSecrets": [{"name": "registry"}],
            "passwordSecretRef": {"name": "web-login", "key": "admin"},
            "password": {"secretKeyRef": {"name": "web-login", "key": "admin"}},
            "existingSecretKey": "admin", "passwordKey": "admin", "passwordFile": "/etc/login",
            "automountServiceAccountToken": false, "tokenTTL": "24h0m0s", "maxTokens": 4096,
            "volumes": [
                {"secret": {"secretName": "web-tls", "defaultMode": 420, "items": [{"key": "tls.key", "path": "Key.pem"}]}},
                {"serviceAccountToken": {"audience": "https://vault", "expirationSeconds": 3607, "path": "token"}},
            ],
            "tolerations": [{"key": "dedicated", "value": "gpu"}],
            "auth": {"mode": "RBAC", "username": "Administrator"},
            "env": [
                {"name": "ALLOW_EMPTY_PASSWORD", "value": "yes"},
                {"name": "DB_PASSWORD", "value": "$(OTHER)"},
                {"name": "URL", "value": "pg://shop:$(OTHER)@db"},
                {"name": "API_TOKEN", "valueFrom": {"secretKeyRef": {"name": "web-login", "key": "admin"}}},
            ],
            "urls": ["https://example.org:8443/users/a@b", "pg://shop:%s@db", "https://[::1]/a@b"],
            "run.sh": "curl -H 'Authorization: Bearer $TOKEN' http://db",
            "run.py": "import os\ntoken = os.getenv('TOKEN')\n",
            "openAPIV3Schema": {"properties": {"password": {"type": "string", "format": "password"}}},
        },
        "status": {"message": "could not get a token: connection refused"},
    });
    let mut redactor = Redactor::default();
    assert_eq!(recorded(&mut redactor, "apps", object.clone()), object);
    assert!(!redactor.has_secrets());
}

#[test]
fn a_slice_of_a_blob_is_known_by_its_looks() {
    let blob = noise(0, 16 * 1024);
    let message = format!("ConfigMap web-7d9f8c6b5d has {}", &blob[5000..5024]);
    let scrubbed = format!("ConfigMap web-7d9f8c6b5d has {PART}");
    assert_eq!(said(&after_reading(&blob).0, &message), scrubbed);
    assert_eq!(said(&after_reading(TOKEN).0, &message), message);
}

#[test]
fn past_its_budget_the_redactor_withholds_what_it_cannot_check() {
    let mut redactor = Redactor::default();
    let mut seed = 0;
    while !redactor.withholds() {
        if seed == 1000 {
            let message = format!("it has {}", &private_key(999)[501..525]);
            assert!(!said(&redactor, &message).contains(&message[15..23]));
            assert_eq!(said(&redactor, "all is well"), "all is well");
        }
        redactor.learn("secrets", &json!({"stringData": {"k": private_key(seed)}}));
        seed += 1;
    }
    assert!((3000..5000).contains(&seed), "{seed}");

    let secret = json!({"metadata": {"name": "late"}, "stringData": {"k": TOKEN}});
    let concealed = json!({"metadata": {"name": "late"}, "stringData": {"k": PART}});
    assert_eq!(recorded(&mut redactor, "secrets", secret), concealed);
    let copy = recorded(&mut redactor, "pods", json!({"spec": {"k": TOKEN}}));
    assert_eq!(copy["spec"]["k"], PART);
    assert!(
        !json!(redactor.effect(&using("a", TOKEN)))
            .to_string()
            .contains(TOKEN)
    );
    assert!(said(&redactor, TOKEN).starts_with("(withheld"));
    let output = Output::Value(json!({"a": [TOKEN]}));
    assert_eq!(redactor.secret_in(&output).as_deref(), Some("/value/a/0"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_mix_of_escapes_and_wide_characters_can_be_scrubbed(
        secret in "[a-cü😀\\\\%\"=: \n0-2]{0,40}",
        around in r#"([a-cü😀\\%"u{}x0-2 ]|<<\.\.\.>>|%C3|\\ud83d){0,30}"#,
        skipped in 0..20_usize,
    ) {
        let (redactor, _) = after_reading(&secret);
        let slice: String = secret.chars().skip(skipped).collect();
        let once = said(&redactor, &format!("{around}{slice:?}{around}"));
        prop_assert!(!once.contains(secret.trim()) || secret.trim().len() < 8, "{once}");
    }
}
