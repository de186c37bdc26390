//! The secrets that a run has met, and finding them again in text. All of it has a fixed budget.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::redact::contents::{self, Content};
use crate::redact::credentials::{is_credential_word, looks_random};
use crate::redact::parts::{Parts, WINDOW, widened};
use crate::redact::placeholder::{Placeholder, Wildcards, around};
use crate::redact::spelling::{self, Finds, base64_readings, base64_runs, find_in_any};
use crate::redact::wholes::{Reach, SHORTEST, Whole, Wholes};
use crate::text::from_base64;

/// A shorter secret is replaced only as a whole word.
const WORD: usize = 8;
/// A shorter secret may be an innocent name, so it is left alone in names and keys unless it looks
/// random.
pub const NAME: usize = 16;
/// A longer text is never taken for a name.
const LONGEST_NAME: usize = 63;
/// Later names are not noted, so a secret that equals one of them is replaced.
const NAMES: usize = 50_000;

/// What a text is, which decides whether a likeness to a secret can be chance.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Name,
    Data,
    /// For a person to read. No replay depends on it, so in doubt it is scrubbed.
    Message,
}

#[derive(Clone, Default)]
pub struct Secrets {
    wholes: Wholes,
    parts: Parts,
    count: u32,
    /// Hashes of the names that the run has used in the open.
    names: HashSet<u64>,
    hasher: RandomState,
}

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.count == 0 && self.wholes.is_empty()
    }

    /// Whether the budget is used up, so that any text may hold a secret that was not learnt.
    pub fn is_full(&self) -> bool {
        self.wholes.is_full() || self.parts.is_full()
    }

    /// Notes a name that is no secret, even if some Secret turns out to hold the same text.
    pub fn note_name(&mut self, name: &str) {
        if self.names.len() < NAMES {
            self.names.insert(self.hasher.hash_one(name));
        }
    }

    pub fn is_name(&self, text: &str) -> bool {
        self.names.contains(&self.hasher.hash_one(text))
    }

    /// Learns a secret, and returns what stands for it.
    pub fn plain(&mut self, secret: &str) -> String {
        if secret.is_empty() {
            return String::new();
        }
        let known = self.known(secret);
        known.unwrap_or_else(|| self.learn(secret)).text()
    }

    /// Learns a secret in base64, as in a Secret's `data`, and returns what stands for it.
    pub fn encoded(&mut self, secret: &str) -> String {
        if secret.is_empty() {
            return String::new();
        }
        let placeholder = match (self.known(secret), from_base64(secret)) {
            // It was met as a plain value first, and must go on standing for the same.
            (Some(known), Some(decoded)) if !known.is_encoded => {
                self.add_whole(&decoded, known, Reach::Everywhere);
                known
            }
            (Some(known), _) => known,
            (None, Some(decoded)) => {
                let known = self.known(&decoded).filter(|known| !known.is_encoded);
                known.unwrap_or_else(|| self.learn(&decoded)).encoded()
            }
            (None, None) => {
                let placeholder = self.next_placeholder().encoded();
                self.add_whole(secret, placeholder, Reach::Everywhere);
                self.parts.add(secret, true);
                placeholder
            }
        };
        placeholder.text()
    }

    /// Learns the credentials in a text that is otherwise open. Scrubbing then replaces them.
    pub fn learn_within(&mut self, text: &str) {
        for credential in contents::credentials_in(text) {
            if credential.len() >= SHORTEST && !self.is_innocent(&credential) {
                self.plain(&credential);
            }
        }
    }

    /// `text` with every whole secret in it replaced, if it holds any.
    pub fn without_wholes(&self, text: &str, role: Role) -> Option<String> {
        if self.wholes.is_empty() {
            return None;
        }
        replaced(text, find_in_any(text, &|text| self.wholes_in(text, role)))
    }

    /// A text of the guest's, with every secret and every part of one replaced. The cluster may hand
    /// those parts back, so they are secrets of their own from now on.
    pub fn without_parts(&mut self, text: &str, role: Role) -> Option<String> {
        let scrubbed = self.without_wholes(text, role);
        let rest = scrubbed.as_deref().unwrap_or(text);
        let finds = self.parts_between_placeholders(rest, role);
        for (part, _) in &finds {
            self.add_whole(
                &rest[part.clone()],
                Placeholder::UNNUMBERED,
                Reach::Everywhere,
            );
        }
        replaced(rest, finds).or(scrubbed)
    }

    pub fn scrub_message(&self, text: &mut String) {
        if self.is_empty() {
            return;
        }
        let mut replace = |find: &dyn Fn(&str) -> Finds<Placeholder>| {
            if let Some(scrubbed) = replaced(text, find(text)) {
                *text = scrubbed;
            }
        };
        replace(&|text| unnumbered(spelling::shortened_strings(text)));
        replace(&|text| find_in_any(text, &|text| self.wholes_in(text, Role::Message)));
        replace(&|text| self.parts_between_placeholders(text, Role::Message));
    }

    fn wholes_in(&self, text: &str, role: Role) -> Finds<Placeholder> {
        let bytes = text.as_bytes();
        let needed = match role {
            Role::Name | Role::Data => Reach::Everywhere,
            Role::Message => Reach::Messages,
        };
        self.wholes.find(text, |found, reach| {
            let in_word = |neighbour: Option<&u8>| neighbour.is_some_and(u8::is_ascii_alphanumeric);
            let is_word = !in_word(bytes[..found.start].last()) && !in_word(bytes.get(found.end));
            reach >= needed
                && (found.len() >= WORD || is_word)
                && (role != Role::Name || found.len() >= NAME || looks_random(&text[found]))
        })
    }

    fn parts_between_placeholders(&self, text: &str, role: Role) -> Finds<Placeholder> {
        if text.len() < WINDOW || self.is_empty() {
            return Vec::new();
        }
        let search = |text: &str| unnumbered(self.parts_in(text, role));
        let mut finds = Vec::new();
        for Range { start, end } in around(text, Wildcards::All) {
            for (part, placeholder) in find_in_any(&text[start..end], &search) {
                finds.push((start + part.start..start + part.end, placeholder));
            }
        }
        finds
    }

    /// The parts of secrets in a text, and the base64 in it that holds one.
    fn parts_in(&self, text: &str, role: Role) -> Vec<Range<usize>> {
        let in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-.".contains(&byte);
        let mut parts = self.parts_outside_certificates(text);
        parts.retain(|part| {
            let name = &text[widened(text, part.clone(), in_name)];
            looks_random(&text[part.clone()])
                || (role != Role::Name && !self.is_name(name.trim_end_matches('.')))
        });

        let holds_a_secret = |decoded: String| {
            !self.parts_outside_certificates(&decoded).is_empty()
                || !self.wholes_in(&decoded, role).is_empty()
        };
        let may_be_of_a_blob = |run: &str| {
            let has_capitals = run.contains(|c: char| c.is_ascii_uppercase());
            role == Role::Message && self.parts.has_blob() && has_capitals && looks_random(run)
        };
        for run in base64_runs(text) {
            let (encoded, rest) = text[run.start..].split_at(run.len());
            if may_be_of_a_blob(encoded) || base64_readings(encoded).any(holds_a_secret) {
                let padding = rest.len() - rest.trim_start_matches('=').len();
                parts.push(run.start..run.end + padding);
            }
        }
        parts
    }

    /// A private key holds its public key, and so does its certificate, which is no secret for that.
    fn parts_outside_certificates(&self, text: &str) -> Vec<Range<usize>> {
        let mut parts = self.parts.find(text);
        parts.retain(|part| {
            let opening = text[..part.start].rsplit_once("-----BEGIN ");
            !opening.is_some_and(|(_, block)| {
                block.starts_with("CERTIFICATE-----") && !block.contains("-----END")
            })
        });
        parts
    }

    /// A placeholder stands for itself, so redacting twice changes nothing and a replay numbers as
    /// its run did.
    fn known(&mut self, secret: &str) -> Option<Placeholder> {
        if let Some(itself) = Placeholder::parse(secret) {
            self.count = self.count.max(itself.number);
            return Some(itself);
        }
        let known = self.wholes.get(secret)?.placeholder;
        (known.number > 0).then_some(known)
    }

    fn next_placeholder(&mut self) -> Placeholder {
        if self.is_full() {
            return Placeholder::UNNUMBERED;
        }
        self.count += 1;
        Placeholder::plain(self.count)
    }

    fn learn(&mut self, secret: &str) -> Placeholder {
        let placeholder = self.next_placeholder();
        if self.is_full() {
            return placeholder;
        }
        self.add_whole(secret, placeholder, Reach::Everywhere);
        if secret.trim() != secret {
            self.add_whole(secret.trim(), placeholder, Reach::Everywhere);
        }
        let encoded = BASE64_STANDARD.encode(secret);
        self.add_whole(&encoded, placeholder.encoded(), Reach::Everywhere);

        for Content {
            text,
            is_credential,
        } in contents::of_secret(secret)
        {
            if self.is_innocent(&text) {
                continue;
            }
            self.parts.add(&text, is_credential);
            // A file's other values, such as a port, are in many an innocent object.
            let reach = if is_credential {
                Reach::Everywhere
            } else {
                Reach::Messages
            };
            if text.len() >= SHORTEST && text != secret {
                self.add_whole(&text, Placeholder::UNNUMBERED, reach);
            }
        }
        placeholder
    }

    fn add_whole(&mut self, text: &str, placeholder: Placeholder, reach: Reach) {
        let reach = if self.is_innocent(text) {
            Reach::Nowhere
        } else {
            reach
        };
        self.wholes.add(text, Whole { placeholder, reach });
    }

    fn is_innocent(&self, text: &str) -> bool {
        text.len() <= LONGEST_NAME
            && (is_credential_word(text) || (self.is_name(text) && !looks_random(text)))
    }
}

fn unnumbered(ranges: Vec<Range<usize>>) -> Finds<Placeholder> {
    let ranges = ranges.into_iter();
    ranges.map(|it| (it, Placeholder::UNNUMBERED)).collect()
}

/// `None` if nothing was found. Finds that overlap become one placeholder.
fn replaced(text: &str, mut finds: Finds<Placeholder>) -> Option<String> {
    finds.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    let mut out = String::new();
    let mut done = 0;
    for (range, placeholder) in finds {
        if range.start >= done {
            out.extend([&text[done..range.start], &placeholder.text()]);
        }
        done = done.max(range.end);
    }
    (done > 0).then(|| out + &text[done..])
}
