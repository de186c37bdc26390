//! Telling the values that are named like credentials from those that only refer to one.

use serde_json::{Map, Value};
use windlass_contract::json::child_pointer;
use windlass_contract::names::is_subdomain;

use crate::redact::placeholder::Placeholder;
use crate::text::from_base64;

/// The endings of the keys that name a credential.
const CREDENTIALS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "pass",
    "pwd",
    "token",
    "authorization",
];
/// Words that end as those do.
const LOOKALIKES: &[&str] = &["bypass", "compass", "proxypass", "maxtoken"];
/// What makes a `key` a credential, and not the key of a map.
const KINDS_OF_KEY: &[&str] = &[
    "access",
    "account",
    "api",
    "app",
    "auth",
    "client",
    "encryption",
    "hmac",
    "licence",
    "license",
    "master",
    "private",
    "secret",
    "session",
    "shared",
    "signing",
    "ssh",
];
/// What makes a `secret` a credential, and not the name of a Secret.
const KINDS_OF_SECRET: &[&str] = &[
    "api", "app", "client", "consumer", "cookie", "hmac", "jwt", "key", "session", "shared",
    "signing",
];
/// What may follow a credential's name, as in `passwordHash`. The `b` is that of `b64`.
const FORMS: &[&str] = &[
    "hash",
    "data",
    "value",
    "base",
    "b",
    "pem",
    "old",
    "new",
    "confirmation",
];
/// The endings of the keys that stay open among credentials, as in `password: {secretKeyRef: …}`.
const SETTINGS: &[&str] = &[
    "annotation",
    "audience",
    "description",
    "field",
    "file",
    "from",
    "group",
    "item",
    "key",
    "kind",
    "length",
    "mode",
    "name",
    "namespace",
    "path",
    "policy",
    "port",
    "provider",
    "ref",
    "resource",
    "second",
    "source",
    "ttl",
    "type",
    "url",
    "usage",
    "user",
    "version",
];
/// `-----BEGIN`
const PEM_IN_BASE64: &str = "LS0tLS1CRUdJT";
/// Maps whose keys are not the names of what they hold.
const NEVER_SECRET: &[&str] = &["labels", "matchLabels", "nodeSelector", "openAPIV3Schema"];

/// What a value is, by where it stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Open,
    /// Under a key such as `secret`, which holds a Secret's name as often as a credential.
    Doubtful,
    Credential,
    /// In the `data` of a Secret.
    Encoded,
}

/// The way to a value. It is kept on the stack, since few of them are ever spelt out.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Root,
    Field(&'a Place<'a>, &'a str),
    Item(&'a Place<'a>, usize),
}

impl Place<'_> {
    pub fn pointer(&self) -> String {
        match self {
            Self::Root => String::new(),
            Self::Field(parent, key) => child_pointer(&parent.pointer(), key),
            Self::Item(parent, index) => format!("{}/{index}", parent.pointer()),
        }
    }
}

/// Visits each string and number, with a standing that is never doubtful.
pub fn visit_leaves(value: &Value, visit: &mut impl FnMut(Place<'_>, &Value, Standing)) {
    walk(value, Place::Root, Standing::Open, visit);
}

fn walk(
    value: &Value,
    place: Place<'_>,
    standing: Standing,
    visit: &mut impl FnMut(Place<'_>, &Value, Standing),
) {
    match value {
        Value::Null | Value::Bool(_) => {}
        Value::String(text) => visit(place, value, settle(standing, text)),
        // A small number is a count or a switch.
        Value::Number(number) => {
            let is_long = number.as_u64().is_some_and(|number| number >= 1000);
            let is_secret = standing == Standing::Credential && is_long;
            visit(place, value, credential_if(is_secret));
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let follows_flag = index > 0 && is_value_of_flag(&items[index - 1], item);
                let standing = if follows_flag {
                    Standing::Credential
                } else {
                    standing
                };
                walk(item, Place::Item(&place, index), standing, visit);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if !NEVER_SECRET.contains(&key.as_str()) || standing == Standing::Encoded {
                    let standing = match standing {
                        Standing::Credential if is_one_of_many(place, field) => standing,
                        _ => of_field(fields, key, field, standing),
                    };
                    walk(field, Place::Field(&place, key), standing, visit);
                }
            }
        }
    }
}

/// As in `args: [--password, TEXT]`.
fn is_value_of_flag(flag: &Value, value: &Value) -> bool {
    let name = flag.as_str().and_then(|flag| flag.strip_prefix("--"));
    name.is_some_and(|name| {
        !name.contains('=') && Name::of(name).standing() == Standing::Credential
    }) && value.as_str().is_some_and(|value| !value.starts_with('-'))
}

/// The keys of `passwords` are its users, even if one is called like a setting.
fn is_one_of_many(map: Place<'_>, field: &Value) -> bool {
    let Place::Field(_, key) = map else {
        return false;
    };
    let name = Name::of(key);
    field.is_string() && name.is_plural() && name.standing() == Standing::Credential
}

/// A variable's name may go on after the word, as in `DB_PASSWORD_PROD`, and seldom holds a Secret's name.
fn is_credential_variable(name: &str, text: &str) -> bool {
    let mut words = name.split('_');
    words.any(|word| matches!(word, "PASSWORD" | "SECRET" | "TOKEN"))
        && !Name::of(name).ends_in(SETTINGS)
        && text.len() >= 8
        && !text.starts_with('/')
}

fn of_field(
    fields: &Map<String, Value>,
    key: &str,
    field: &Value,
    inherited: Standing,
) -> Standing {
    let sibling = |key| fields.get(key).and_then(Value::as_str);
    let key = match key {
        _ if inherited == Standing::Encoded => return inherited,
        "data" if sibling("kind") == Some("Secret") => return Standing::Encoded,
        "stringData" if sibling("kind") == Some("Secret") => return Standing::Credential,
        // The path of a hook file's mark.
        "value" if field.is_array() && inherited == Standing::Doubtful => return Standing::Open,
        // An item of `env`, or of a list like it.
        "value" => sibling("name").or(sibling("key")).unwrap_or(key),
        // With no name of a Secret beside it, this is no key of one.
        "key" if fields.len() == 1 => return inherited,
        _ => key,
    };
    if field
        .as_str()
        .is_some_and(|text| is_credential_variable(key, text))
    {
        return Standing::Credential;
    }
    let name = Name::of(key);
    match name.standing() {
        Standing::Open if inherited == Standing::Open || name.ends_in(SETTINGS) => Standing::Open,
        Standing::Open => inherited,
        own if !field.is_object() => own,
        // Such a map mostly has the settings of a token or a login, and not a value for each user.
        _ if name.ends_in(&["auth", "authorization"]) => inherited,
        _ if name.ends_in(&["token"]) && !key.ends_with(['s', 'S']) => Standing::Doubtful,
        _ if name.ends_in(&["credential", "cred"]) => Standing::Credential,
        own => own,
    }
}

/// Whether this text under this key is a credential.
pub fn is_credential(key: &str, text: &str) -> bool {
    let standing = if is_credential_variable(key, text) {
        Standing::Credential
    } else {
        Name::of(key).standing()
    };
    settle(standing, text) == Standing::Credential
}

/// Whether a text is only a word such as `password`, which is everywhere.
pub fn is_credential_word(text: &str) -> bool {
    CREDENTIALS.contains(&text) || matches!(text, "secret" | "secrets")
}

fn settle(standing: Standing, text: &str) -> Standing {
    let is_name = || text.len() < 8 || text.split('/').all(is_subdomain) || text.starts_with('/');
    match standing {
        Standing::Encoded => standing,
        Standing::Open if text.starts_with(PEM_IN_BASE64) => match from_base64(text) {
            Some(pem) if holds_private_key(&pem) => Standing::Encoded,
            _ => standing,
        },
        Standing::Open => credential_if(holds_private_key(text)),
        _ if is_switch(text) || is_variable(text) => Standing::Open,
        Standing::Credential => standing,
        Standing::Doubtful => {
            credential_if(!is_name() || looks_random(text) || Placeholder::parse(text).is_some())
        }
    }
}

fn holds_private_key(text: &str) -> bool {
    text.contains("-----BEGIN") && text.contains("PRIVATE KEY")
}

fn credential_if(is_credential: bool) -> Standing {
    if is_credential {
        Standing::Credential
    } else {
        Standing::Open
    }
}

pub fn is_switch(text: &str) -> bool {
    let words = [
        "", "true", "false", "yes", "no", "on", "off", "0", "1", "none", "null", "enabled",
        "disabled",
    ];
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// `$(NAME)`, `${NAME}`, `$NAME` and `{{ name }}` are filled in later.
fn is_variable(text: &str) -> bool {
    let is_enclosed =
        |(open, close): &(&str, &str)| text.starts_with(open) && text.ends_with(close);
    let is_capitals = |name: &str| name.bytes().all(|it| it.is_ascii_uppercase() || it == b'_');
    [("$(", ")"), ("${", "}"), ("{{", "}}")]
        .iter()
        .any(is_enclosed)
        || text.strip_prefix('$').is_some_and(is_capitals)
}

/// Whether some word in a text mixes digits, capitals and small letters as no name does.
pub fn looks_random(text: &str) -> bool {
    let mut words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    words.any(|word| {
        let turns = |test: fn(&u8) -> bool| {
            let pairs = word.windows(2);
            pairs
                .filter(|pair| test(&pair[0]) != test(&pair[1]))
                .count()
        };
        word.len() >= 8
            && (turns(u8::is_ascii_digit) >= 3 || turns(u8::is_ascii_lowercase) * 2 >= word.len())
    })
}

/// The last letters of a key, in lower case, so that `DB_PASSWORD`, `db-password` and `dbPassword`
/// are alike. Every key of every object passes here, so nothing is allocated.
struct Name<'a> {
    key: &'a str,
    letters: [u8; 32],
    start: usize,
}

impl<'a> Name<'a> {
    fn of(key: &'a str) -> Self {
        let mut letters = [0; 32];
        let mut start = letters.len();
        for letter in key
            .bytes()
            .rev()
            .filter(u8::is_ascii_alphabetic)
            .take(start)
        {
            start -= 1;
            letters[start] = letter.to_ascii_lowercase();
        }
        Self {
            key,
            letters,
            start,
        }
    }

    /// The letters, less the `s` of a plural.
    fn singular(&self) -> &[u8] {
        match &self.letters[self.start..] {
            [singular @ .., b's'] if !singular.ends_with(b"s") => singular,
            letters => letters,
        }
    }

    fn is_plural(&self) -> bool {
        self.singular().len() < self.letters[self.start..].len()
    }

    fn ends_in(&self, endings: &[&str]) -> bool {
        before(self.singular(), endings).is_some()
    }

    fn standing(&self) -> Standing {
        let name = before(self.singular(), FORMS).unwrap_or(self.singular());
        let has = |name, endings| before(name, endings).is_some();
        let standing = if let Some(kind) = before(name, &["key"]) {
            credential_if(has(kind, KINDS_OF_KEY))
        } else if let Some(kind) = before(name, &["secret"]) {
            if has(kind, KINDS_OF_SECRET) {
                Standing::Credential
            } else {
                Standing::Doubtful
            }
        } else if has(name, &["credential", "cred", "auth"]) {
            Standing::Doubtful
        } else {
            credential_if(has(name, CREDENTIALS) && !has(name, LOOKALIKES))
        };
        let refers = || {
            self.key == "PWD"
                || self.key.starts_with("existing")
                || self.key.starts_with("checksum")
        };
        if standing != Standing::Open && refers() {
            Standing::Open
        } else {
            standing
        }
    }
}

/// What comes before the first of these endings that a name has.
fn before<'a>(name: &'a [u8], endings: &[&str]) -> Option<&'a [u8]> {
    let mut endings = endings.iter().map(|ending| ending.as_bytes());
    endings.find_map(|ending| (name.last() == ending.last()).then(|| name.strip_suffix(ending))?)
}
