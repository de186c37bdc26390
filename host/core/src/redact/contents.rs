//! The values within a text: those of a file in a Secret, the password of a URL, the body of a key.

use serde_json::Value;
use windlass_contract::names::is_subdomain;

use crate::redact::credentials::{
    Place, Standing, is_credential, is_switch, looks_random, visit_leaves,
};
use crate::redact::spelling::{Decoded, is_base64};
use crate::text::from_base64;
use crate::yaml::from_yaml;

/// Parsing takes up to twenty times a text's size. A longer one is read line by line.
const PARSED: usize = 256 * 1024;
/// A text in a text, as with a URL in base64 in a file.
const DEPTH: usize = 4;
/// What follows the login in the address of a database as Go spells it: `shop:PASSWORD@tcp(db)/shop`.
const GO_ADDRESS: &str = "@tcp(";
/// A text that has none of these names no credential.
const HINTS: &[&str] = &[
    "pass", "pwd", "token", "secret", "cred", "key", "auth", "://", GO_ADDRESS,
];

pub struct Content {
    pub text: String,
    pub is_credential: bool,
}

/// All that a secret text holds. A text of one line mostly holds itself.
pub fn of_secret(text: &str) -> Vec<Content> {
    let mut reader = Reader::new(true);
    reader.read(text, !text.trim().contains('\n'), 0);
    reader.found
}

/// The credentials in a text that is otherwise open, such as a ConfigMap's file or `--password=…`.
pub fn credentials_in(text: &str) -> Vec<String> {
    if !text.contains([':', '=']) {
        return Vec::new();
    }
    let lower = text.to_ascii_lowercase();
    if !HINTS.iter().any(|hint| lower.contains(hint)) {
        return Vec::new();
    }
    let mut reader = Reader::new(false);
    reader.read(text, false, 0);
    // The lines of a block are indented in the text, so they are found one by one.
    let lines = reader.found.iter().flat_map(|found| found.text.lines());
    let lines = lines.map(str::trim).filter(|it| !it.starts_with("-----"));
    lines.map(str::to_owned).collect()
}

struct Reader {
    /// Whether all of the text is secret, or only its credentials.
    is_secret: bool,
    found: Vec<Content>,
}

impl Reader {
    fn new(is_secret: bool) -> Self {
        Self {
            is_secret,
            found: Vec::new(),
        }
    }

    fn read(&mut self, text: &str, is_credential: bool, depth: usize) {
        let text = text.trim();
        if depth > DEPTH || (is_credential && !self.is_secret) {
            self.add(text, is_credential);
        } else if text.starts_with("-----BEGIN ") {
            self.read_pem(text);
        } else if let Some(documents) = documents(text) {
            // A password may happen to read as YAML.
            if is_credential && !text.contains(['"', '\n']) {
                self.add(text, true);
            }
            for document in &documents {
                self.read_document(document, depth);
            }
            let comments = text.lines().filter_map(|it| it.trim().strip_prefix('#'));
            comments.for_each(|comment| self.read_line(comment, depth));
        } else if text.contains('\n') {
            text.lines().for_each(|line| self.read_line(line, depth));
        } else {
            self.read_value(text, is_credential, depth);
        }
    }

    /// A certificate is shown to every client, so its parts tell nothing.
    fn read_pem(&mut self, text: &str) {
        for block in text.split("-----BEGIN ").skip(1) {
            let (label, rest) = block.split_once("-----").unwrap_or(("", block));
            if !label.starts_with("CERTIFICATE") && !label.ends_with("PUBLIC KEY") {
                let (body, _) = rest.split_once("-----END").unwrap_or((rest, ""));
                self.add(body.trim(), false);
            }
        }
    }

    fn read_document(&mut self, document: &Value, depth: usize) {
        visit_leaves(document, &mut |place, leaf, standing| {
            if standing == Standing::Open && tells_which_object(&place.pointer()) {
                return;
            }
            let mut is_credential = standing != Standing::Open;
            if let Place::Field(_, key) = place {
                // A sentence such as "no token: it has expired" is YAML too.
                is_credential &= !key.contains(' ');
                if looks_random(key) {
                    self.add(key, false);
                }
            }
            match leaf {
                Value::String(text) => self.read(text, is_credential, depth + 1),
                number => self.add(&number.to_string(), is_credential),
            }
        });
    }

    /// A line of an `.env`, INI or properties file, or of any other.
    fn read_line(&mut self, line: &str, depth: usize) {
        let line = line.trim();
        let line = line.strip_prefix("export ").unwrap_or(line);
        match assignment(line) {
            Some((key, value)) => {
                let is_credential = self.is_assigned_credential(key, value);
                self.read(unquoted(value), is_credential, depth + 1);
            }
            None => self.read_value(line, false, depth),
        }
    }

    fn read_value(&mut self, text: &str, is_credential: bool, depth: usize) {
        if text.bytes().all(|byte| is_base64(byte) || byte == b'=') {
            let is_worth_decoding = self.is_secret && text.len() <= PARSED;
            let decoded = is_worth_decoding.then(|| from_base64(text)).flatten();
            if let Some(decoded) = decoded.filter(|it| is_printable(it)) {
                self.read(&decoded, is_credential, depth + 1);
            }
        }
        if text.contains('=') {
            let words = text.split([' ', ';', '&', '?', ',']);
            for (key, value) in words.filter_map(assignment) {
                if self.is_assigned_credential(key, value) {
                    self.add(unquoted(value), true);
                }
            }
        }
        for after in text.split("Bearer ").skip(1) {
            let token = after.split([' ', '"', '\'']).next().unwrap_or_default();
            self.add(token, looks_random(token));
        }
        if let Some((before, _)) = text.split_once(GO_ADDRESS) {
            self.read_login(before.rsplit([' ', '=', '"']).next().unwrap_or(before));
        }
        // The name of a host is in many an innocent text.
        let is_host = is_subdomain(text) && text.matches('.').count() > 1 && !looks_random(text);
        match text.split_once("://") {
            Some((before, _)) => {
                self.add(before.rsplit_once(' ').unwrap_or_default().0, false);
                text.split("://").skip(1).for_each(|it| self.read_url(it));
            }
            None if is_host && !(is_credential && depth > 0) => {}
            None => self.add(text, is_credential),
        }
    }

    /// Takes what follows the scheme.
    fn read_url(&mut self, url: &str) {
        let (authority, path) = url.split_once(['/', ' ', '"']).unwrap_or((url, ""));
        self.add(path, false);
        // A `:` that no port follows begins a password, and one in base64 may hold a `/`.
        let is_port = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let goes_on = !authority.contains(['@', '['])
            && authority
                .split_once(':')
                .is_some_and(|(_, it)| !is_port(it));
        let authority = match url.split([' ', '"']).next() {
            Some(whole) if goes_on => whole,
            _ => authority,
        };
        if let Some((login, _host)) = authority.rsplit_once('@') {
            self.read_login(login);
        }
    }

    /// Takes `USER` or `USER:PASSWORD`.
    fn read_login(&mut self, login: &str) {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        self.add(user, looks_random(user));
        let decoded = Decoded::from_percents(password);
        let password = decoded.as_ref().map_or(password, |it| &it.text);
        let is_blank_to_fill = password.starts_with(['%', '{', '<']) && !looks_random(password);
        if is_credential("password", password) && !is_blank_to_fill {
            self.add(password, true);
        }
    }

    /// In an open text, `token = read(file)` is a program's.
    fn is_assigned_credential(&self, key: &str, value: &str) -> bool {
        let is_bracket = |c: char| "()[]{}".contains(c);
        let is_bracketed = value.starts_with(is_bracket)
            || value.trim_end_matches([',', ';']).ends_with(is_bracket);
        let is_code = unquoted(value) == value
            && (is_bracketed || value.contains([' ', '"', '\'']))
            && !looks_random(value);
        is_credential(key, unquoted(value)) && (self.is_secret || !is_code)
    }

    fn add(&mut self, text: &str, is_credential: bool) {
        if (self.is_secret || is_credential) && !is_switch(text) {
            self.found.push(Content {
                text: text.to_owned(),
                is_credential,
            });
        }
    }
}

/// The maps and lists that a text is, if it is YAML or JSON.
fn documents(text: &str) -> Option<Vec<Value>> {
    let is_laid_out = text.contains('\n') || text.starts_with(['{', '[']) || text.contains(": ");
    if text.len() > PARSED || !is_laid_out {
        return None;
    }
    let is_collection = |document: &Value| document.is_object() || document.is_array();
    let documents = from_yaml(text, "").ok()?;
    (!documents.is_empty() && documents.iter().all(is_collection)).then_some(documents)
}

/// Messages name kinds and objects all the time.
fn tells_which_object(pointer: &str) -> bool {
    pointer.ends_with("/kind")
        || pointer.ends_with("/apiVersion")
        || pointer.starts_with("/metadata/")
        || pointer == "/type"
}

/// `KEY=VALUE` or `KEY: VALUE`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(['=', ':'])?;
    let key = unquoted(key.trim());
    let is_key = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    // Base64 ends in `=`, and a URL has `://`.
    let is_assignment = key.bytes().all(is_key) && !looks_random(key) && !value.starts_with("//");
    is_assignment.then(|| (key, value.trim()))
}

fn unquoted(text: &str) -> &str {
    let bare = text.trim_end_matches([',', ';']);
    let within = |quote| bare.strip_prefix(quote)?.strip_suffix(quote);
    within('"').or_else(|| within('\'')).unwrap_or(text)
}

fn is_printable(text: &str) -> bool {
    text.chars().all(|c| !c.is_control() || c.is_whitespace())
}
